"""A device that has no storage to lay tensors on. Operands move there, and results back."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._bridge import abi
from .._bridge.errors import BridgeError, headline_of
from .._bridge.hosting import HostError
from .._bridge.schemas import Schema
from .._bridge.table import Declaration
from .movers import PlainMover, StridedMover, mover_for
from .route import Call, Route, capabilities

READS_STORAGE = re.compile("as_strided|sym_stride|sym_storage_offset|_reshape_alias")
COMPOSITE_KEYS = (
    "CompositeExplicitAutogradNonFunctional",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)


def succeeds(attempt: Any) -> bool:
    try:
        return bool(attempt())
    except Exception:
        return False


def must_move_tensors(device: str) -> bool:
    """Whether the device works, but not in the way that the adapter lays its tensors."""

    def lays_tensors() -> bool:
        storage = torch.tensor([1, 2], dtype=torch.uint8).to(device).untyped_storage()
        laid = torch.empty(0, dtype=torch.uint8, device=device).set_(storage, 1, (1,), (1,))
        return bool(laid.cpu().tolist() == [2])

    return not succeeds(lays_tensors) and succeeds(lambda: torch.ones(1).to(device).cpu())


class Moved(torch.autograd.Function):
    """Makes a tensor on the device stand for one on the host."""

    @staticmethod
    def forward(_context: Any, _host: torch.Tensor, make: Any) -> torch.Tensor:
        return make()

    @staticmethod
    def backward(_context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return gradient.cpu(), None


class EagerRoute(Route):
    declaration = Declaration(
        name="torch",
        version=str(torch.__version__),
        device="cpu",
        capabilities=capabilities("strided", "mutate", "validate") | abi.CAN_AUTOGRAD,
        declares_dtypes=False,
    )

    def run(self, call: Call) -> Any:
        return call()


class MovedRoute(Route):
    def __init__(self, device: str, onward: Route | None = None) -> None:
        """`onward` runs the call once its tensors are on the device."""
        try:
            self._device = torch.ones(1).to(device).device
        except Exception as error:
            raise HostError(f"PyTorch cannot use device '{device}': {headline_of(error)}") from None
        self._onward = onward or EagerRoute()
        self._takes: dict[torch.dtype, bool] = {}
        self._mover = mover_for(self._device)
        offered = self._onward.declaration.capabilities
        self.declaration = replace(
            self._onward.declaration,
            device=str(self._device),
            capabilities=offered & ~(capabilities("strided") if self._mover is PlainMover else 0),
        )

    def limits(self, schema: Schema) -> Sequence[str]:
        return [*self._onward.limits(schema), *self._mover.limits]

    def _require(self, dtype: torch.dtype) -> None:
        if dtype not in self._takes:
            self._takes[dtype] = succeeds(
                lambda: torch.ones(1, dtype=dtype).to(self._device).dtype == dtype
            )
        if not self._takes[dtype]:
            raise NotImplementedError(f"a tensor of {dtype} cannot be moved to {self._device}")

    def kernel(self, overload: str) -> str:
        """As backend/torch/kernels.h has it."""
        key = torch._C._dispatch_key_for_device(self._device.type)

        def has(*keys: str) -> bool:
            name = f"aten::{overload}"
            return any(torch._C._dispatch_has_kernel_for_dispatch_key(name, each) for each in keys)

        if has(key, f"Autograd{key}"):
            return "native"
        return "composite" if has(*COMPOSITE_KEYS) else "fallback"

    def run(self, call: Call) -> Any:
        schema = call.operator._schema
        if self._mover is not StridedMover and READS_STORAGE.search(schema.name):
            raise NotImplementedError("a moved operand does not keep its place in a storage")
        if schema.is_mutable and any(each.requires_grad for each in call.tensors()):
            raise NotImplementedError("a gradient does not pass through a write on a moved tensor")
        mover = self._mover(self._device)
        operands = {}
        # A tensor that is passed twice stays one tensor.
        for key, tensor in {id(each): each for each in call.tensors()}.items():
            self._require(tensor.dtype)
            make = functools.partial(mover.move, tensor.data)
            operands[key] = Moved.apply(tensor, make) if tensor.requires_grad else make()
        self._onward.served_by = ""
        returned = self._onward.run(call.on(operands[id(each)] for each in call.tensors()))
        self.served_by = self._onward.served_by
        for tensor in call.tensors():
            if (shape := operands[id(tensor)].shape) != tensor.shape:
                raise BridgeError(f"an argument of shape {[*tensor.shape]} became {[*shape]}")
        mover.move_back()
        return pytree.tree_map_only(torch.Tensor, brought_back, returned)


def brought_back(result: torch.Tensor) -> torch.Tensor:
    """With the strides that it has on the device, where those are of a dense tensor."""
    values = result.cpu()
    if (
        values.stride() == result.stride()
        or not torch._prims_common.is_non_overlapping_and_dense_or_false(result)
    ):
        return values
    return torch.empty_strided(result.shape, result.stride(), dtype=values.dtype).copy_(values)
