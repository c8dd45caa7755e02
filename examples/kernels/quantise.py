"""Quantisation to float8, with a scale for each group of 32 elements."""

from __future__ import annotations

import torch
from tiles import DTYPES
from torch import Tensor

import assay
from assay import T

FAULTS = ["rounds_toward_zero", "largest_without_sign", "divides_by_zero"]
LARGEST = 448


def reference(x: Tensor) -> tuple[Tensor, Tensor]:
    groups = x.float().unflatten(1, (-1, 32))
    scales = groups.abs().amax(-1, keepdim=True).clamp(min=1e-8) / LARGEST
    codes = (groups / scales).clamp(-LARGEST, LARGEST).to(torch.float8_e4m3fn)
    return codes.flatten(1), scales.squeeze(-1)


def described(fault: str = "") -> assay.Kernel:
    def quantise(x: Tensor) -> tuple[Tensor, Tensor]:
        groups = x.reshape(-1, 32).float()
        most = (groups if fault == "largest_without_sign" else groups.abs()).amax(1, keepdim=True)
        most = most if fault == "divides_by_zero" else most.clamp(min=1e-8)
        scaled = (groups * (LARGEST / most)).clamp(-LARGEST, LARGEST)
        if fault == "rounds_toward_zero":
            scaled = (scaled.view(torch.int32) & -(1 << 20)).view(torch.float32)
        scales = most * (1 / LARGEST)
        return scaled.to(torch.float8_e4m3fn).reshape(x.shape), scales.reshape(len(x), -1)

    return assay.Kernel(quantise, reference=reference, args={"x": T("M 32*G")}, dtypes=DTYPES)


quantise = described()
