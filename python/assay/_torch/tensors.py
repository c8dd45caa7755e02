"""The part of a plug-in that keeps its buffers and tensors in PyTorch."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import Any

import torch

from .._bridge import abi
from .._bridge.table import State
from . import wire
from .memory import Block


@dataclass(eq=False)
class Held:
    """A tensor for which the harness has a handle."""

    tensor: torch.Tensor
    start: int = 0  # The bytes of its storage that belong to a guard.
    leaf: torch.Tensor | None = None
    # Its storage as the kernel returned it, so that work which ends later does not count.
    frozen: torch.Tensor | None = None


class TorchTensors:
    """As _bridge/table.py has it."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._tensors: weakref.WeakKeyDictionary[Block, weakref.WeakSet[Held]] = (
            weakref.WeakKeyDictionary()
        )

    def allocate(self, size: int, guard: int) -> Block:
        block = Block(size, guard, self._device)
        self._tensors[block] = weakref.WeakSet()
        return block

    def upload(self, block: Block, offset: int, source: int, size: int) -> None:
        block.whole[offset : offset + size].copy_(wire.bytes_at(source, size))
        # A cache that watches versions is sound, and must hear of the write.
        torch.autograd.graph.increment_version([each.tensor for each in self._tensors[block]])

    def download(self, block: Block, offset: int, target: int, size: int) -> None:
        wire.bytes_at(target, size).copy_(block.whole[offset : offset + size])

    def make_tensor(
        self, block: Block, dtype: abi.Dtype, shape: list[int], strides: list[int], offset: int
    ) -> Held:
        held = Held(block.lay(getattr(torch, dtype.name), shape, strides, offset), block.start)
        self._tensors[block].add(held)
        return held

    def describe(self, held: Held) -> State:
        tensor, storage = held.tensor, held.tensor.untyped_storage()
        return State(
            abi.DTYPES[wire.name_of(tensor.dtype)],
            tuple(tensor.shape),
            tensor.stride(),
            tensor.storage_offset() - held.start // tensor.element_size(),
            storage._cdata,
            storage.nbytes() - 2 * held.start,
            tensor.requires_grad,
        )

    def read(self, held: Held, offset: int, target: int, size: int) -> None:
        whole = wire.bytes_of(held.tensor.untyped_storage()) if held.frozen is None else held.frozen
        wire.bytes_at(target, size).copy_(whole[held.start + offset :][:size])

    def named(self, tag: abi.Tag, name: str) -> object:
        if tag == abi.Tag.DEVICE:
            return torch.device(name)
        return getattr(torch, name)

    def manual_seed(self, seed: int) -> None:
        torch.manual_seed(seed)

    def require_grad(self, held: Held) -> None:
        held.leaf = held.tensor.requires_grad_()


def operands_in(arguments: list[Any]) -> list[Held]:
    items = [item for each in arguments for item in (each if type(each) is list else [each])]
    return [item for item in items if type(item) is Held]


def unwrapped(value: Any) -> Any:
    if type(value) is list:
        return [unwrapped(item) for item in value]
    return value.tensor if type(value) is Held else value
