"""Flash attention, which rounds its probabilities and recomputes them in backward."""

from __future__ import annotations

from typing import Any

import torch
from tiles import DTYPES, tiles
from torch import Tensor

import assay
from assay import T

FAULTS = ["sum_not_rescaled", "mask_starts_anew_in_each_tile", "key_gradient_unscaled"]


def reference(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)


def described(fault: str = "") -> assay.Kernel:
    def scores_of(q: Tensor, k: Tensor, part: slice, causal: bool) -> Tensor:
        scores = q.float() @ k[:, part].float().mT * q.shape[-1] ** -0.5
        start = 0 if fault == "mask_starts_anew_in_each_tile" else part.start
        is_seen = torch.ones_like(scores[0], dtype=torch.bool).tril(-start)
        return scores.masked_fill(~is_seen, -torch.inf) if causal else scores

    class Flash(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
            most = torch.full_like(q[..., :1], -torch.inf, dtype=torch.float32)
            total, weighted = torch.zeros_like(most), torch.zeros_like(q, dtype=torch.float32)
            for part in tiles(k.shape[1]):
                scores = scores_of(q, k, part, causal)
                raised = torch.maximum(most, scores.amax(-1, keepdim=True))
                shift = raised.nan_to_num(neginf=0)
                weights, decay = (scores - shift).exp(), (most - shift).exp()
                total = total * (1 if fault == "sum_not_rescaled" else decay) + weights.sum(
                    -1, True
                )
                weighted = weighted * decay + weights.to(v.dtype).float() @ v[:, part].float()
                most = raised
            result = (weighted / total).to(q.dtype)
            ctx.save_for_backward(q, k, v, result, most + total.log())
            ctx.causal = causal
            return result

        @staticmethod
        def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
            q, k, v, result, normaliser = ctx.saved_tensors
            weights = (scores_of(q, k, slice(0, None), ctx.causal) - normaliser).exp()
            along = (dy.float() * result).sum(-1, keepdim=True)
            dscores = (weights * (dy.float() @ v.float().mT - along)).to(q.dtype).float()
            scale = q.shape[-1] ** -0.5
            dq = dscores @ k.float() * scale
            dk = dscores.mT @ q.float() * (1 if fault == "key_gradient_unscaled" else scale)
            dv = weights.to(v.dtype).float().mT @ dy.float()
            return dq.to(q.dtype), dk.to(k.dtype), dv.to(v.dtype), None

    return assay.Kernel(
        Flash.apply,
        reference=reference,
        args={"q": T("H L D"), "k": T("H S D"), "v": T("H S D"), "causal": [False, True]},
        dims={"D": [16, 64, 128]},
        dtypes=DTYPES,
        grad=["q", "k", "v"],
    )


flash_attention = described()
