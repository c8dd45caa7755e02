"""RMSNorm of a sum with the residual, as an autograd.Function that returns both."""

from __future__ import annotations

from typing import Any

import torch
from tiles import DTYPES, tiles
from torch import Tensor

import assay
from assay import T

FAULTS = ["eps_outside_root", "tail_left_out", "two_percent_in_bfloat16", "gradient_lacks_residual"]


def reference(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    total = x + residual
    h = total.float()
    return (h * torch.rsqrt(h.square().mean(-1, keepdim=True) + eps)).to(x.dtype) * weight, total


class AddRmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, residual: Tensor, weight: Tensor, eps: float, fault: str
    ) -> tuple[Tensor, Tensor]:
        h, width = x.float() + residual.float(), x.shape[1]
        parts = tiles(width)
        if fault == "tail_left_out" and width > 128 and width % 64:
            parts[-1] = slice(parts[-1].start, width - 1)
        mean = sum(h[:, part].square().sum(1, keepdim=True) for part in parts) / width
        scale = 1 / (
            torch.sqrt(mean) + eps if fault == "eps_outside_root" else torch.sqrt(mean + eps)
        )
        error = 1.02 if fault == "two_percent_in_bfloat16" and x.dtype == torch.bfloat16 else 1
        total = h.to(x.dtype)
        ctx.save_for_backward(total, weight, scale)
        ctx.fault = fault
        return (h * scale * weight * error).to(x.dtype), total

    @staticmethod
    def backward(ctx: Any, dy: Tensor, dtotal: Tensor) -> tuple[Tensor | None, ...]:
        total, weight, scale = ctx.saved_tensors
        normal, dnormal = total.float() * scale, dy.float() * weight
        dh = scale * (dnormal - normal * (dnormal * normal).mean(1, keepdim=True))
        dh = (dh if ctx.fault == "gradient_lacks_residual" else dh + dtotal).to(total.dtype)
        return dh, dh, (dy * normal).sum(0).to(weight.dtype), None, None


def described(fault: str = "") -> assay.Kernel:
    return assay.Kernel(
        AddRmsNorm.apply,
        reference=lambda x, residual, weight, eps, _: reference(x, residual, weight, eps),
        args={
            "x": T("M N"),
            "residual": T("M N"),
            "weight": T("N"),
            "eps": [1e-6, 1e-5],
            "fault": fault,
        },
        dtypes=DTYPES,
        grad=["x", "residual", "weight"],
    )


add_rms_norm = described()
