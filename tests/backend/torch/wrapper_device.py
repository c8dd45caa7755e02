"""A device, `box`, whose tensors have no storage: each keeps a tensor of the host in an attribute.

BOX_VIEWS is `strided` if it has `as_strided`, `slices` if it has only other views, or `none`.
Its `neg` ignores strides, and its `abs` writes into its input.
"""

import os
from typing import Any

import torch
from torch.utils._pytree import tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("box")

aten = torch.ops.aten
BOX = torch.device("box", 0)
LACKING = {
    "strided": [aten.set_],
    "slices": [aten.set_, aten.as_strided],
    "none": [aten.set_, aten.as_strided, aten.slice],
}[os.environ["BOX_VIEWS"]]


class Boxed(torch.Tensor):
    inner: torch.Tensor

    @staticmethod
    def of(inner: torch.Tensor) -> "Boxed":
        inner = inner.resolve_conj()
        boxed: Boxed = torch.Tensor._make_wrapper_subclass(
            Boxed,
            inner.shape,
            inner.stride(),
            inner.storage_offset(),
            dtype=inner.dtype,
            device=BOX,
        )
        boxed.inner = inner
        return boxed

    @classmethod
    def __torch_dispatch__(cls, op: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return on_host(op, *args, **kwargs or {})


def unboxed(value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return value.inner if isinstance(value, Boxed) else value


def on_host(op: Any, *args: Any, **kwargs: Any) -> Any:
    if op.overloadpacket in LACKING:
        raise NotImplementedError(f"box has no {op}")
    operands = tree_map(unboxed, args)
    if op is aten.neg.default:
        operands = [operands[0].as_strided(args[0].shape, torch.empty(args[0].shape).stride())]
    result = op(*operands, **tree_map(unboxed, kwargs))
    if op is aten.abs.default and args[0].is_contiguous():
        operands[0].zero_()
    if op._schema.is_mutable:
        return kwargs.get("out", args[0]) if op._schema.returns else None
    if kwargs.get("device") == torch.device("cpu"):
        return result
    return tree_map(lambda it: Boxed.of(it) if isinstance(it, torch.Tensor) else it, result)


fallback = torch.library.Library("_", "IMPL")
fallback.fallback(on_host, "PrivateUse1")
