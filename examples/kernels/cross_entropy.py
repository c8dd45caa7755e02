"""Cross-entropy with an online softmax. The label -1 is ignored."""

from __future__ import annotations

from typing import Any

import torch
from tiles import DTYPES, tiles
from torch import Tensor

import assay
from assay import T

FAULTS = ["nan_after_masked_tile", "ignored_rows_have_gradient", "last_logits_dropped"]


def reference(logits: Tensor, labels: Tensor) -> Tensor:
    cross_entropy = torch.nn.functional.cross_entropy
    return cross_entropy(logits.float(), labels, ignore_index=-1, reduction="none")


def described(fault: str = "") -> assay.Kernel:
    def log_sum_exp(logits: Tensor) -> Tensor:
        most = torch.full_like(logits[:, :1], -torch.inf, dtype=torch.float32)
        total, width = torch.zeros_like(most), logits.shape[1]
        for part in tiles(width - 16 if fault == "last_logits_dropped" and width > 1024 else width):
            raised = torch.maximum(most, logits[:, part].amax(1, keepdim=True))
            shift = raised if fault == "nan_after_masked_tile" else raised.nan_to_num(neginf=0)
            total = total * (most - shift).exp() + (logits[:, part] - shift).exp().sum(1, True)
            most = raised
        return most + total.log()

    class CrossEntropy(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, logits: Tensor, labels: Tensor) -> Tensor:
            normaliser = log_sum_exp(logits)
            ctx.save_for_backward(logits, labels, normaliser)
            losses = normaliser - logits.gather(1, labels.clamp(min=0)[:, None])
            return torch.where(labels >= 0, losses[:, 0], 0)

        @staticmethod
        def backward(ctx: Any, dloss: Tensor) -> tuple[Tensor, None]:
            logits, labels, normaliser = ctx.saved_tensors
            is_label = torch.arange(logits.shape[1], device=logits.device) == labels[:, None]
            dlogits = ((logits - normaliser).exp() - is_label.float()) * dloss[:, None]
            if fault != "ignored_rows_have_gradient":
                dlogits = torch.where(labels[:, None] >= 0, dlogits, 0)
            return dlogits.to(logits.dtype), None

    return assay.Kernel(
        CrossEntropy.apply,
        reference=reference,
        args={"logits": T("M V"), "labels": T("M", dtype=torch.int64, values=(-1, "V - 1"))},
        dtypes=DTYPES,
        grad=["logits"],
    )


cross_entropy = described()
