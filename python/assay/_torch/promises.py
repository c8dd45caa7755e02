"""`deterministic` and `batch_invariant`, which compare a kernel's bits with its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import torch

from .._bridge.errors import headline_of
from .._description import Description
from . import wire
from .comparison import names_of_results

REPEATS = 3


def same_bits(left: torch.Tensor, right: torch.Tensor) -> bool:
    first, second = (
        each.new_empty(each.numel()).copy_(each.detach().flatten()).view(torch.uint8)
        for each in (left, right)
    )
    return left.shape == right.shape and bool(torch.equal(first, second))


def tensors_of(
    description: Description, drawn: Mapping[str, Any], with_gradients: bool = False
) -> dict[str, torch.Tensor]:
    """Calls the kernel on copies, and gives what it made or wrote, by name."""
    grad = [name for name in description.grad if with_gradients and drawn[name] is not None]
    leaves = {name: drawn[name].detach().requires_grad_() for name in grad}
    with torch.set_grad_enabled(bool(grad)):
        copies = {
            name: each.clone(memory_format=torch.contiguous_format)
            for name, each in {**drawn, **leaves}.items()
            if isinstance(each, torch.Tensor)
        }
        values = description.values_of({**drawn, **copies})
        results = wire.results_in(description.kernel.kernel(*values.values()), "the kernel")
    made = dict(zip(names_of_results(len(results)), results, strict=True))
    made |= {name: values[name] for name in description.mutates if values[name] is not None}
    tensors = {name: each.detach().clone() for name, each in made.items()}
    if outputs := [each for each in made.values() if each.requires_grad and grad]:
        generator = torch.Generator().manual_seed(0)
        cotangents = [
            torch.randn(it.shape, generator=generator, device="cpu").to(it) for it in outputs
        ]
        found = torch.autograd.grad(outputs, [*leaves.values()], cotangents, materialize_grads=True)
        tensors |= {f"the gradient for {name}": it for name, it in zip(grad, found, strict=True)}
    return tensors


def changes_on_repeating(description: Description, drawn: Mapping[str, Any]) -> Iterator[str]:
    first = tensors_of(description, drawn, with_gradients=True)
    for _ in range(REPEATS):
        again = tensors_of(description, drawn, with_gradients=True)
        for name, tensor in first.items():
            if not same_bits(tensor, again[name]):
                yield f"{name} has other bits when the call is repeated"


def changes_on_slicing(
    description: Description, drawn: Mapping[str, Any], batch: str
) -> Iterator[str]:
    """Takes as few rows as the kernel's limits allow, from the start and from the end."""
    sizes = description.sizes_in(drawn)
    total = sizes[batch]
    counts = (size for size in description.dimensions[batch] if size > 0)
    count = next(
        size
        for size in counts
        if size == total or all(it.holds_at(sizes | {batch: size}) for it in description.relations)
    )
    if count == total:
        return
    together = tensors_of(description, drawn)
    for first in (0, total - count):
        rows: dict[str, Any] = dict(drawn) | ({batch: count} if batch in drawn else {})
        for name, operand in description.operands.items():
            for axis, size in enumerate(operand.axes):
                if size.words == [batch] and rows[name] is not None:
                    rows[name] = rows[name].narrow(axis, first, count)
        for name, alone in tensors_of(description, rows).items():
            part = together[name]
            # One that has no such axis, such as a mean over the batch, promises nothing.
            axes = [axis for axis, size in enumerate(alone.shape) if size != part.shape[axis]]
            for axis in axes:
                each = part.shape[axis] // total
                part = part.narrow(axis, first * each, count * each)
            if axes and not same_bits(part, alone):
                yield f"row {first} of {name} has other bits with {batch} = {total} than {count}"


def broken(description: Description, drawn: Mapping[str, Any]) -> list[list[str]]:
    """The first broken promise, as an objection."""
    kernel = description.kernel
    try:
        changes = [*changes_on_repeating(description, drawn)] if kernel.deterministic else []
        if kernel.batch_invariant and not changes:
            changes += changes_on_slicing(description, drawn, kernel.batch_invariant)
    except Exception as error:
        return [["refused", f"a further call raised {headline_of(error)}"]]
    return [["values", text] for text in changes[:1]]
