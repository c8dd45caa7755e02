"""Kernels of Liger-Kernel, with the references that its users would write."""

import interpreted  # noqa: F401
import torch
from liger_kernel import ops
from torch import Tensor
from torch.nn import functional

import assay
from assay import Dim, T

# The interpreter has no bfloat16, and takes milliseconds for each row.
DTYPES = [torch.float32, torch.float16]
ROWS = Dim(max=40)
ONE_BLOCK = Dim(max=65536)


def rms_norm_reference(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    h = x.float()
    return weight * (h * torch.rsqrt(h.square().mean(-1, keepdim=True) + eps)).to(x.dtype)


def rope_reference(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    cos, sin = cos.repeat(1, 1, 2)[:, None], sin.repeat(1, 1, 2)[:, None]
    half = q.shape[-1] // 2
    return [x * cos + torch.cat([-x[..., half:], x[..., :half]], -1) * sin for x in (q, k)]


softmax = assay.Kernel(
    ops.LigerSoftmaxFunction.apply,
    reference=lambda x: x.softmax(-1),
    args={"x": T("M N")},
    dims={"M": ROWS},
    dtypes=DTYPES,
    grad=["x"],
)
swiglu = assay.Kernel(
    ops.LigerSiLUMulFunction.apply,
    reference=lambda gate, up: functional.silu(gate) * up,
    args={"gate": T("M N"), "up": T("M N")},
    dims={"M": ROWS, "N": ONE_BLOCK},
    dtypes=DTYPES,
    grad=["gate", "up"],
)
rms_norm = assay.Kernel(
    ops.LigerRMSNormFunction.apply,
    reference=rms_norm_reference,
    args={"x": T("M N"), "weight": T("N"), "eps": 1e-6},
    dims={"M": ROWS, "N": ONE_BLOCK},
    dtypes=DTYPES,
    grad=["x", "weight"],
    may_overwrite=["cotangent"],
)
layer_norm = assay.Kernel(
    ops.LigerLayerNormFunction.apply,
    reference=lambda x, weight, bias, eps: functional.layer_norm(x, bias.shape, weight, bias, eps),
    args={"x": T("M N"), "weight": T("N"), "bias": T("N"), "eps": 1e-5},
    dims={"M": ROWS, "N": ONE_BLOCK},
    dtypes=DTYPES,
    grad=["x", "weight", "bias"],
)
rope = assay.Kernel(
    lambda q, k, cos, sin: ops.LigerRopeFunction.apply(
        q.clone(), k.clone(), cos.repeat(1, 1, 2), sin.repeat(1, 1, 2)
    ),
    reference=rope_reference,
    args={
        "q": T("B H S 2*D"),
        "k": T("B G S 2*D"),
        "cos": T("1 S D", values=(-1, 1)),
        "sin": T("1 S D", values=(-1, 1)),
    },
    dims={"H": Dim(max=64), "G": Dim(max=64), "D": Dim(max=128)},
    where=["B * S <= 40"],
    dtypes=DTYPES,
    grad=["q", "k"],
    may_overwrite=["cotangent"],
)
cross_entropy = assay.Kernel(
    lambda logits, labels: ops.LigerCrossEntropyFunction.apply(logits, labels, None)[0],
    reference=functional.cross_entropy,
    args={"logits": T("M V"), "labels": T("M", below="V")},
    dims={"M": ROWS},
    dtypes=DTYPES,
    grad=["logits"],
    may_overwrite=["logits"],
)
