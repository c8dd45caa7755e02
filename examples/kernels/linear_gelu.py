"""A product split along K, with a bias and GELU in its epilogue."""

from __future__ import annotations

import torch
from tiles import DTYPES, tiles
from torch import Tensor

import assay
from assay import T

FAULTS = ["tail_of_k_dropped", "partial_sums_in_half", "tanh_approximation"]


def reference(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.nn.functional.gelu(torch.nn.functional.linear(x, weight, bias))


def described(fault: str = "") -> assay.Kernel:
    def linear_gelu(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        depth = x.shape[1]
        if fault == "tail_of_k_dropped" and min(*x.shape, len(weight)) > 64:
            depth -= depth % 32
        x, weight, h, dtype = x.float(), weight.float(), bias.float(), x.dtype
        for part in tiles(depth):
            h = h + x[:, part] @ weight[:, part].T
            h = h.to(dtype).float() if fault == "partial_sums_in_half" else h
        if fault == "tanh_approximation":
            return torch.nn.functional.gelu(h, approximate="tanh").to(dtype)
        return (h * 0.5 * (1 + torch.erf(h * 0.5**0.5))).to(dtype)

    return assay.Kernel(
        linear_gelu,
        reference=reference,
        args={"x": T("M K"), "weight": T("N K"), "bias": T("N")},
        dtypes=DTYPES,
        grad=["x", "weight", "bias"],
    )


linear_gelu = described()
