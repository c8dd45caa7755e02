"""The router of a mixture of experts. It breaks ties in another way than its reference."""

from __future__ import annotations

import torch
from tiles import DTYPES
from torch import Tensor

import assay
from assay import Dim, T

FAULTS = ["experts_past_128_unseen", "chosen_expert_set_to_zero"]


def reference(logits: Tensor, K: int) -> tuple[Tensor, Tensor]:  # noqa: N803
    best, experts = logits.float().topk(K)
    return best.softmax(-1), experts.int()


def described(fault: str = "") -> assay.Kernel:
    def route(logits: Tensor, count: int) -> tuple[Tensor, Tensor]:
        seen = logits[:, :128] if fault == "experts_past_128_unseen" else logits
        # Backwards, so that the last of equal logits wins.
        left, found = seen.float().flip(1).clamp(min=-1e30), []
        for _ in range(count):
            found.append(left.argmax(1, keepdim=True))
            left = left.scatter(
                1, found[-1], 0 if fault == "chosen_expert_set_to_zero" else -torch.inf
            )
        experts = seen.shape[1] - 1 - torch.cat(found, 1)
        weights = (logits.gather(1, experts).float() - logits.amax(1, keepdim=True)).exp()
        return weights / weights.sum(1, keepdim=True), experts.int()

    return assay.Kernel(
        route,
        reference=reference,
        args={"logits": T("M E"), "K": [1, 2, 8]},
        dims={"E": Dim(max=512)},
        where=["K <= E"],
        dtypes=DTYPES,
    )


router = described()
