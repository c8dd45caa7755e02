"""Rotary embedding that computes its own angles, and turns its input in place."""

from __future__ import annotations

from typing import Any

import torch
from tiles import DTYPES
from torch import Tensor

import assay
from assay import Dim, T

FAULTS = ["positions_in_half", "backward_turns_forward", "last_head_skipped"]


def reference(x: Tensor, positions: Tensor, base: float) -> Tensor:
    width = x.shape[-1]
    rates = 1 / base ** (torch.arange(0, width, 2, device=x.device).float() / width)
    angles = (positions[:, None] * rates).repeat(1, 2)[:, None]
    first, second = x.chunk(2, -1)
    return x * angles.cos().to(x.dtype) + torch.cat([-second, first], -1) * angles.sin().to(x.dtype)


def described(fault: str = "") -> assay.Kernel:
    def turn(x: Tensor, positions: Tensor, base: float, direction: int) -> Tensor:
        half = x.shape[-1] // 2
        rates = torch.pow(base, -torch.arange(half, device=x.device) / half)
        places = positions.to(x.dtype if fault == "positions_in_half" else torch.float32)
        angles = (direction * places[:, None] * rates)[:, None]
        heads = x[:, :-1] if fault == "last_head_skipped" and x.shape[1] > 32 else x
        first, second = heads[..., :half].float(), heads[..., half:].float()
        cos, sin = angles.cos(), angles.sin()
        heads.copy_(torch.cat([first * cos - second * sin, second * cos + first * sin], -1))
        return x

    class Rotary(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, x: Tensor, positions: Tensor, base: float) -> Tensor:
            ctx.mark_dirty(x)
            ctx.positions, ctx.base = positions, base
            return turn(x, positions, base, 1)

        @staticmethod
        def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
            direction = 1 if fault == "backward_turns_forward" else -1
            return turn(dy, ctx.positions, ctx.base, direction), None, None

    return assay.Kernel(
        Rotary.apply,
        reference=reference,
        args={"x": T("S H D"), "positions": T("S", below=8192), "base": [1e4, 5e5]},
        dims={"D": Dim(max=256, multiple_of=2)},
        dtypes=DTYPES,
        grad=["x"],
        mutates=["x"],
        may_overwrite=["cotangent"],
    )


rotary = described()
