"""SwiGLU as a custom operator, with a fake kernel and a derivative."""

from __future__ import annotations

from typing import Any

import torch
from tiles import DTYPES, tiles
from torch import Tensor

import assay
from assay import T

FAULTS = ["tail_unwritten", "strides_ignored", "fake_keeps_strides", "backward_overwrites_input"]


def reference(gate: Tensor, up: Tensor) -> Tensor:
    return torch.nn.functional.silu(gate) * up


def described(fault: str = "") -> assay.Kernel:
    def forward(gate: Tensor, up: Tensor) -> Tensor:
        result = gate.new_empty(gate.shape)
        if fault == "strides_ignored" and up.T.is_contiguous():
            up = up.as_strided(up.shape, result.stride())
        parts = tiles(gate.shape[1])
        if fault == "tail_unwritten" and len(parts) > 1 and gate.shape[1] % 64:
            parts.pop()
        for part in parts:
            wide = gate[:, part].float()
            result[:, part] = wide / (1 + torch.exp(-wide)) * up[:, part]
        return result

    def fake(gate: Tensor, up: Tensor) -> Tensor:
        return torch.empty_like(gate) if fault == "fake_keeps_strides" else up.new_empty(up.shape)

    def save(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
        ctx.save_for_backward(*inputs)

    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor]:
        gate, up = ctx.saved_tensors
        sigmoid = gate.float().sigmoid()
        dgate = (sigmoid * (1 + gate * (1 - sigmoid)) * up * dy).to(gate.dtype)
        dup = (sigmoid * gate * dy).to(up.dtype)
        if fault == "backward_overwrites_input" and up.is_contiguous():
            dup = up.detach().copy_(dup)
        return dgate, dup

    swiglu = torch.library.custom_op(f"examples::swiglu_{fault}", forward, mutates_args=())
    swiglu.register_fake(fake)
    swiglu.register_autograd(backward, setup_context=save)
    return assay.Kernel(
        swiglu,
        reference=reference,
        args={"gate": T("M N"), "up": T("M N")},
        dtypes=DTYPES,
        grad=["gate", "up"],
    )


swiglu = described()
