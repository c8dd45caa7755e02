"""Autograd for a library that can only differentiate a function.

Each call on a tensor that requires a gradient is recorded as a step. A gradient replays the steps
as one function, and hands that to the library's `vjp`. Taking a gradient is a step like any other,
so a second derivative is a `vjp` of a `vjp`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .abi import Status
from .errors import BridgeError
from .tensor import Array, Step, Tensor


def record(step: Step, results: Sequence[Tensor | None]) -> None:
    if any(operand.requires_grad for operand in step.operands):
        for index, result in enumerate(results):
            if result is not None and result.elements.dtype.has_gradient:
                result.step, result.index = step, index


def record_write(operands: list[Tensor], targets: list[Tensor]) -> None:
    with_history = any(operand.requires_grad for operand in operands)
    for target in targets:
        target.storage.written = True
        target.storage.written_with_history |= with_history and target.elements.dtype.has_gradient


def forget(tensors: list[Tensor]) -> None:
    for tensor in tensors:
        tensor.is_leaf, tensor.step = False, None


class Graph:
    """The steps that led to some tensors, each after those that it needs, and where they began."""

    def __init__(self, outputs: list[Tensor]) -> None:
        self._outputs = outputs
        self._steps: dict[Step, None] = {}
        self.sources: dict[Tensor, None] = {}
        pending = [(tensor, False) for tensor in outputs]
        while pending:
            tensor, expanded = pending.pop()
            if tensor.storage.written:
                raise BridgeError("`vjp` cannot differentiate through a write", Status.UNSUPPORTED)
            if tensor.step is None:
                self.sources[tensor] = None
            elif expanded:
                self._steps[tensor.step] = None
            elif tensor.step not in self._steps:
                pending.append((tensor, True))
                pending += [(operand, False) for operand in tensor.step.operands]

    def replay(self, sources: dict[Tensor, Array]) -> list[Array]:
        results: dict[Step, Sequence[Array]] = {}

        def array_of(tensor: Tensor) -> Array:
            return sources[tensor] if tensor.step is None else results[tensor.step][tensor.index]

        for step in self._steps:
            results[step] = step.function([array_of(operand) for operand in step.operands])
        return [array_of(output) for output in self._outputs]


def gradient_step(
    vjp: Callable[..., Array], outputs: list[Tensor], cotangents: list[Tensor], inputs: list[Tensor]
) -> tuple[Step, list[Tensor]]:
    """The step that computes gradients, and the inputs that its results belong to."""
    if any(tensor.step is not None for tensor in inputs):
        raise BridgeError("only a leaf has a gradient", Status.UNSUPPORTED)
    graph = Graph(outputs)
    sources = list(graph.sources)
    reached = [tensor for tensor in dict.fromkeys(inputs) if tensor in graph.sources]

    def gradients(arrays: Sequence[Array]) -> Sequence[Array]:
        known = dict(zip(sources, arrays, strict=False))

        def forward(*primals: Array) -> list[Array]:
            return graph.replay(known | dict(zip(reached, primals, strict=True)))

        found = vjp(forward, [known[tensor] for tensor in reached], list(arrays[len(sources) :]))
        if not isinstance(found, list | tuple) or len(found) != len(reached):
            raise BridgeError(
                f"`vjp` must return a list of {len(reached)}: a gradient for each primal"
            )
        return found

    return Step(gradients, sources + cotangents), reached
