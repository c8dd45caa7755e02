"""A fused step of AdamW, which writes three of its arguments and returns nothing."""

from __future__ import annotations

import torch
from tiles import DTYPES
from torch import Tensor

import assay
from assay import T

FAULTS = ["eps_inside_root", "gradient_used_as_scratch", "step_kept_from_first_call"]
RATE, DECAY, EPS, BETA1, BETA2 = 0.1, 0.1, 1e-8, 0.9, 0.999


def reference(weight: Tensor, grad: Tensor, mean: Tensor, square: Tensor, step: int) -> None:
    mean.lerp_(grad.float(), 1 - BETA1)
    square.mul_(BETA2).addcmul_(grad.float(), grad.float(), value=1 - BETA2)
    root = (square / (1 - BETA2**step)).sqrt() + EPS
    weight.copy_(weight.float() * (1 - RATE * DECAY) - RATE * mean / (1 - BETA1**step) / root)


def described(fault: str = "") -> assay.Kernel:
    steps: dict[int, int] = {}

    def adam(weight: Tensor, grad: Tensor, mean: Tensor, square: Tensor, step: int) -> None:
        if fault == "step_kept_from_first_call":
            step = steps.setdefault(len(weight), step)
        wide = grad.float()
        mean.copy_(BETA1 * mean + (1 - BETA1) * wide)
        square.copy_(BETA2 * square + (1 - BETA2) * wide * wide)
        corrected = square * (1 / (1 - BETA2**step))
        root = (corrected + EPS).sqrt() if fault == "eps_inside_root" else corrected.sqrt() + EPS
        weight.copy_(weight - RATE * (mean / root / (1 - BETA1**step) + DECAY * weight.float()))
        if fault == "gradient_used_as_scratch":
            grad[-1:].copy_(root[-1:])

    return assay.Kernel(
        adam,
        reference=reference,
        args={
            "weight": T("N"),
            "grad": T("N"),
            "mean": T("N", dtype=torch.float32),
            "square": T("N", dtype=torch.float32, values=(0, 1e-4)),
            "step": [1, 1000],
        },
        dtypes=DTYPES,
        mutates=["weight", "mean", "square"],
    )


adam = described()
