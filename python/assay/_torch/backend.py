"""The plug-in through which the harness calls kernels over torch tensors."""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .._bridge import abi
from .._bridge.errors import BridgeError
from .._bridge.table import Declaration, State
from . import wire
from .memory import Block, Watch
from .subject import Subject


@dataclass(eq=False)
class Held:
    """A tensor for which the harness has a handle."""

    tensor: torch.Tensor
    start: int = 0  # The bytes of its storage that belong to a guard.
    leaf: torch.Tensor | None = None
    # Its storage as the kernel returned it, so that work which ends later does not count.
    frozen: torch.Tensor | None = None


class Writable(torch.autograd.Function):
    """The same elements as a leaf, but as a tensor that a kernel may write."""

    @staticmethod
    def forward(_context: Any, leaf: torch.Tensor) -> torch.Tensor:
        geometry = leaf.storage_offset(), leaf.shape, leaf.stride()
        return leaf.new_empty(0).set_(leaf.untyped_storage(), *geometry)

    @staticmethod
    def backward(_context: Any, gradient: torch.Tensor) -> torch.Tensor:
        return gradient


class TorchBackend:
    """As _bridge/table.py has it. `observer` is a context for each call into a kernel."""

    def __init__(
        self,
        subjects: Mapping[str, Subject],
        device: torch.device,
        observer: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext,
    ) -> None:
        self._subjects = subjects
        self._device = device
        self._observer = observer
        self._called: Subject | None = None
        self._tensors: weakref.WeakKeyDictionary[Block, weakref.WeakSet[Held]] = (
            weakref.WeakKeyDictionary()
        )
        self._frozen: weakref.WeakSet[Held] = weakref.WeakSet()
        self.declaration = Declaration(
            name="PyTorch",
            version=str(torch.__version__),
            device=str(device),
            capabilities=functools.reduce(
                int.__or__, (each.capabilities for each in subjects.values())
            ),
            max_workers=0 if device.type == "cpu" else 1,
            declares_dtypes=True,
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

    def lookup(self, name: str) -> Subject | None:
        return self._subjects.get(name)

    def supports(self, subject: Subject, dtype: abi.Dtype) -> bool:
        return getattr(torch, dtype.name) in subject.dtypes

    def named(self, tag: abi.Tag, name: str) -> object:
        if tag == abi.Tag.DEVICE:
            return torch.device(name)
        return getattr(torch, name)

    def manual_seed(self, seed: int) -> None:
        torch.manual_seed(seed)

    def require_grad(self, held: Held) -> None:
        held.leaf = held.tensor.requires_grad_()

    def call(self, subject: Subject, arguments: list[Any]) -> list[Any]:
        operands = [it for each in arguments for it in listed(each) if type(it) is Held]
        self._called = subject
        subject.objections = []
        with torch.set_grad_enabled(any(each.tensor.requires_grad for each in operands)):
            for argument, is_written in zip(arguments, subject.written, strict=True):
                for held in listed(argument) if is_written else []:
                    if held is not None and held.tensor is held.leaf:
                        held.tensor = Writable.apply(held.leaf)
            with self._watched(subject) as (watch, hold):
                return [hold(each, operands) for each in subject.call(unwrapped(arguments), watch)]

    def grad(
        self, outputs: list[Held], cotangents: list[Held], inputs: list[Held], create_graph: bool
    ) -> list[Held | None]:
        assert self._called is not None
        if create_graph:
            raise BridgeError("second derivatives are not declared", abi.Status.UNSUPPORTED)
        leaves = [each.tensor if each.leaf is None else each.leaf for each in inputs]
        with self._watched(self._called) as (watch, hold):
            with watch:
                gradients = torch.autograd.grad(
                    unwrapped(outputs),
                    leaves,
                    unwrapped(cotangents),
                    retain_graph=self._called.keeps_graph,
                    allow_unused=True,
                )
            return [hold(self._called.gradient(each), inputs) for each in gradients]

    @contextlib.contextmanager
    def _watched(self, subject: Subject) -> Iterator[tuple[Watch, Callable[..., Any]]]:
        """Gives the watch to run the kernel under, and a function that wraps a result."""
        for held in self._frozen:
            held.frozen = None
        watch = Watch()
        with self._observer():
            yield watch, self._hold
        torch.get_device_module(self._device).synchronize()
        subject.object(watch.objections())

    def _hold(self, result: Any, operands: list[Held]) -> Any:
        if isinstance(result, list):
            return [self._hold(each, operands) for each in result]
        if not isinstance(result, torch.Tensor):
            return result
        storage = result.untyped_storage()
        for operand in operands:
            if operand.tensor.untyped_storage()._cdata == storage._cdata:
                return Held(result, operand.start)
        held = Held(result, frozen=wire.bytes_of(storage).clone())
        self._frozen.add(held)
        return held


def listed(argument: Any) -> Sequence[Any]:
    return argument if type(argument) is list else [argument]


def unwrapped(value: Any) -> Any:
    if type(value) is list:
        return [unwrapped(item) for item in value]
    return value.tensor if type(value) is Held else value
