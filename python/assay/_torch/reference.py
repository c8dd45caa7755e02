"""Answers the harness's questions about a call: what the reference gives, and within what."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch

from .._bounds.bounds import Bounds
from .._bounds.record import Record, record
from .._bounds.replay import DivergenceError
from .._bridge.errors import message_of
from .._description import Description
from .._library import Json
from .._report import Error
from . import wire
from .comparison import Comparison, names_of_results


@dataclass
class Outputs:
    """What a kernel's call gave."""

    results: list[torch.Tensor] = field(default_factory=list)
    appended: list[str] = field(default_factory=list)
    """The written arguments that end `results`, so that they are differentiated too."""
    returned: list[str] = field(default_factory=list)
    """The written arguments that it returned."""

    @staticmethod
    def of_kernel(returned: Any, values: Mapping[str, Any], description: Description) -> Outputs:
        results = wire.results_in(returned, "the kernel")
        written = {name: values[name] for name in description.mutates if values[name] is not None}
        if not results:
            return Outputs(list(written.values()), [], list(written))
        storages = {each.untyped_storage()._cdata for each in results}
        among = [name for name, it in written.items() if it.untyped_storage()._cdata in storages]
        differentiated = description.grad if torch.is_grad_enabled() else []
        appended = [name for name in written if name in differentiated and name not in among]
        return Outputs(results + [written[name] for name in appended], appended, among)


@dataclass
class Expected:
    """What the reference gave. Each is an index into the record's results."""

    record: Record
    results: range
    arguments: dict[str, int]
    gradients: dict[str, int]


class Reference:
    def __init__(self, description: Description, device: torch.device) -> None:
        self._description = description
        self._device = device
        # Each subset of a call's gradients is asked for in turn.
        self._latest: tuple[object, Expected, Bounds] | None = None
        self._question: Json = {}
        self._comparison: Comparison | None = None  # The harness reads its memory.

    def drawn_in(self, question: Json) -> dict[str, Any]:
        """The tensors are contiguous copies, since no layout changes what is right."""
        arguments = [
            self._copy_of(each) if isinstance(each, dict) else each
            for each in question["arguments"]
        ]
        return dict(zip(self._description.drawn, arguments, strict=True))

    def _copy_of(self, fields: Json) -> torch.Tensor:
        tensor = wire.tensor_from(fields)
        return tensor.to(self._device, memory_format=torch.contiguous_format, copy=True)

    def run(self, question: Json, appended: list[str], recorded: bool = True) -> Expected:
        """Raises Error if the reference does."""
        description, drawn = self._description, self.drawn_in(question)
        cotangents = [self._copy_of(each) for each in question["cotangents"]]
        leaves = {
            name: drawn[name].requires_grad_()
            for name in (description.grad if cotangents else [])
            if drawn[name] is not None
        }
        mutated = [name for name in description.mutates if drawn[name] is not None]
        counts = []

        def evaluate() -> list[torch.Tensor]:
            values = description.values_of(drawn)
            values |= {name: values[name].clone() for name in leaves if description.writes(name)}
            assert description.kernel.reference is not None
            returned = description.kernel.reference(*values.values())
            results = wire.results_in(returned, "the reference")
            results = results or [values[name] for name in mutated]
            results += [values[name] for name in appended]
            counts.append(len(results))
            gradients = gradients_of(results, cotangents, list(leaves.values()))
            return results + [values[name] for name in mutated] + gradients

        tensors = [each for each in drawn.values() if isinstance(each, torch.Tensor)]
        try:
            with torch.set_grad_enabled(bool(leaves)):
                made = (
                    record(evaluate, tensors + cotangents)
                    if recorded
                    else Record(results=evaluate())
                )
        except Error:
            raise
        except Exception as error:
            advice = "If the call is not a valid one, rule it out in `args`, `dims` or `where`."
            raise Error(f"the reference raised {message_of(error).decode()}\n{advice}") from error
        if counts == [0]:
            raise Error("the reference returns no tensor; if it writes one, name it in `mutates`")
        places = iter(range(counts[0], len(made.results)))
        arguments = {name: next(places) for name in mutated}
        return Expected(made, range(counts[0]), arguments, {name: next(places) for name in leaves})

    def answer(self, question: Json, outputs: Outputs, allows_infinities: bool) -> Json:
        try:
            return self._answer(question, outputs, allows_infinities)
        except Error as error:
            return {"error": str(error)}
        except DivergenceError:
            return {"is_finite": False}

    def _answer(self, question: Json, outputs: Outputs, allows_infinities: bool) -> Json:
        self._question = question
        key = question["key"], outputs.appended, len(question["cotangents"])
        if self._latest is None or self._latest[0] != key:
            self._latest = self._comparison = None
            expected = self.run(question, outputs.appended)

            def rerun() -> list[torch.Tensor]:
                # A later question has the same operands, but elsewhere in memory.
                return self.run(self._question, outputs.appended, recorded=False).record.results

            self._latest = key, expected, Bounds(expected.record, rerun)
        _, expected, bounds = self._latest
        if not all(bound.is_finite(allows_infinities) for bound in bounds.each):
            return {"is_finite": False}
        if "products" not in question:
            return {}
        self._comparison = comparison = Comparison(bounds)
        products = question["products"]
        count = len(outputs.results)
        if count != len(expected.results):
            text = f"the kernel gives {count} tensors, and the reference {len(expected.results)}"
            return {"bounds": [None] * len(products), "objections": [["shape", text]]}
        names = names_of_results(count - len(outputs.appended)) + outputs.appended
        for place, product in enumerate(products):
            got, name = wire.tensor_from(product["tensor"]), product["argument"]
            if product["kind"] == "result":
                comparison.add(names[place], bounds.each[place], got, outputs.results[place])
            elif product["kind"] == "gradient":
                bound = bounds.each[expected.gradients[name]]
                comparison.add(f"the gradient for {name}", bound, got, symptom="gradient")
            else:
                bound = bounds.each[expected.arguments[name]]
                # A reference may return what the kernel writes in place, and write nothing.
                is_result = name in outputs.returned and not was_written(expected, name)
                comparison.add(name, None if is_result else bound, got)
        return comparison.answer()


def was_written(expected: Expected, argument: str) -> bool:
    place = expected.record.places[expected.arguments[argument]]
    return expected.record.storages[place.storage].initial is not None and any(
        place.storage in step.made for step in expected.record.steps
    )


def gradients_of(
    results: list[torch.Tensor], cotangents: list[torch.Tensor], leaves: list[torch.Tensor]
) -> list[torch.Tensor]:
    """There is a cotangent for each inexact result of the kernel, which may have other ones."""
    inexact = [wire.carried(each) for each in results if wire.is_inexact(each.dtype)]
    pairs = [
        (result, cotangent)
        for result, cotangent in zip(inexact, cotangents, strict=False)
        if result.requires_grad and result.shape == cotangent.shape
    ]
    if not leaves or not pairs:
        return [torch.zeros_like(each) for each in leaves]
    outputs, weights = zip(*pairs, strict=True)
    return list(torch.autograd.grad(outputs, leaves, weights, materialize_grads=True))
