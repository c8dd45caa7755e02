"""The plug-in through which the harness calls kernels over torch tensors."""

from __future__ import annotations

import contextlib
import functools
import itertools
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch

from .._bridge import abi
from .._bridge.errors import BridgeError
from .._bridge.table import Declaration
from . import wire
from .memory import Watch
from .subject import Subject
from .tensors import Held, TorchTensors, operands_in, unwrapped


class Writable(torch.autograd.Function):
    """The same elements as a leaf, but as a tensor that a kernel may write."""

    @staticmethod
    def forward(_context: Any, leaf: torch.Tensor) -> torch.Tensor:
        geometry = leaf.storage_offset(), leaf.shape, leaf.stride()
        return leaf.new_empty(0).set_(leaf.untyped_storage(), *geometry)

    @staticmethod
    def backward(_context: Any, gradient: torch.Tensor) -> torch.Tensor:
        return gradient


class TorchBackend(TorchTensors):
    """As _bridge/table.py has it.

    `observer` is a context for each call into a kernel, and `on_call` gets its arguments first.
    """

    def __init__(
        self,
        subjects: Mapping[str, Subject],
        device: torch.device,
        observer: Callable[[], contextlib.AbstractContextManager[object]],
        on_call: Callable[[list[Any]], None],
    ) -> None:
        super().__init__(device)
        self._subjects = subjects
        self._observer = observer
        self._on_call = on_call
        self._called: Subject | None = None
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

    def lookup(self, name: str) -> Subject | None:
        return self._subjects.get(name)

    def supports(self, subject: Subject, dtype: abi.Dtype) -> bool:
        return getattr(torch, dtype.name) in subject.dtypes

    def limits(self, subject: Subject) -> str:
        return subject.limits

    def call(self, subject: Subject, arguments: list[Any]) -> list[Any]:
        operands = operands_in(arguments)
        self._on_call(unwrapped(arguments))
        self._called = subject
        subject.objections = []
        with torch.set_grad_enabled(any(each.tensor.requires_grad for each in operands)):
            for held in operands_in(list(itertools.compress(arguments, subject.written))):
                if held.tensor is held.leaf:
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
