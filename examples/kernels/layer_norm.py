"""Layer norm that merges the moments of its tiles, against PyTorch's own."""

from __future__ import annotations

from typing import Any

import torch
from tiles import DTYPES, tiles
from torch import Tensor

import assay
from assay import T

FAULTS = ["variance_in_one_pass", "unbiased_variance", "bias_gradient_needs_weight"]
EPS = 1e-5


def reference(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.nn.functional.layer_norm(x, x.shape[-1:], weight, bias, EPS)


def moments(h: Tensor) -> tuple[Tensor, Tensor]:
    mean, squares = torch.zeros_like(h[:, :1]), torch.zeros_like(h[:, :1])
    for part in tiles(h.shape[1]):
        count, own = part.stop - part.start, h[:, part].mean(1, keepdim=True)
        step = own - mean
        squares += (h[:, part] - own).square().sum(1, keepdim=True)
        squares += step * step * (part.start * count / part.stop)
        mean += step * (count / part.stop)
    return mean, squares / h.shape[1]


def described(fault: str = "") -> assay.Kernel:
    class LayerNorm(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
            h = x.float()
            mean, variance = moments(h)
            if fault == "variance_in_one_pass":
                variance = (h.square().mean(1, keepdim=True) - mean * mean).clamp(min=0)
            if fault == "unbiased_variance":
                variance *= h.shape[1] / max(h.shape[1] - 1, 1)
            scale = torch.rsqrt(variance + EPS)
            ctx.save_for_backward(x, weight, mean, scale)
            return ((h - mean) * scale * weight + (0 if bias is None else bias)).to(x.dtype)

        @staticmethod
        def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
            x, weight, mean, scale = ctx.saved_tensors
            normal, dnormal = (x - mean) * scale, dy.float() * weight
            along = (dnormal * normal).mean(1, keepdim=True)
            dx = scale * (dnormal - dnormal.mean(1, keepdim=True) - normal * along)
            _, needs_weight, needs_bias = ctx.needs_input_grad
            if fault == "bias_gradient_needs_weight":
                needs_bias &= needs_weight
            dweight = (dy * normal).sum(0).to(x.dtype) if needs_weight else None
            return dx.to(x.dtype), dweight, dy.float().sum(0).to(x.dtype) if needs_bias else None

    return assay.Kernel(
        LayerNorm.apply,
        reference=reference,
        args={"x": T("M N"), "weight": T("N"), "bias": [None, T("N")]},
        dtypes=DTYPES,
        grad=["x", "weight", "bias"],
    )


layer_norm = described()
