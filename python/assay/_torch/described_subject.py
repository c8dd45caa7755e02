"""A kernel that has a reference of its own."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from .._bridge import abi
from .._description import Description
from .._kernel import Kernel
from .._library import Json
from . import promises, wire
from .memory import Objection, Watch
from .reference import Outputs, Reference
from .survey import Survey


class DescribedSubject:
    capabilities = abi.CAPABILITIES["strided"]  # Its description says which checks apply.
    limits = ""
    keeps_graph = False  # A compiled backward pass may give away what it has saved.

    def __init__(self, kernel: Kernel, device: torch.device) -> None:
        self.overload = f"kernel.{kernel.title}"
        self.description = description = Description(kernel)
        self.dtypes = description.dtypes
        self.written = list(map(description.writes, description.drawn))
        self.objections: list[Objection] = []
        self._kernel = kernel
        self._survey = Survey()
        self._reference = Reference(description, device)
        self._outputs = Outputs()

    def to_json(self) -> Json:
        return {"name": self._kernel.title} | self.description.to_json() | self._survey.to_json()

    def statement(self, arguments: list[Any]) -> Callable[[], Any]:
        drawn = dict(zip(self.description.drawn, arguments, strict=True))
        return functools.partial(self._kernel.kernel, *self.description.values_of(drawn).values())

    def call(self, arguments: list[Any], watch: Watch) -> list[Any]:
        drawn = dict(zip(self.description.drawn, arguments, strict=True))
        values = self.description.values_of(drawn)
        # Tensors of a dtype that the harness lacks, with the bits that they had before the call.
        converted = {
            name: values[name].detach().clone()
            for name, each in drawn.items()
            if isinstance(each, torch.Tensor) and values[name] is not each
        }
        self._outputs = Outputs()
        with watch:
            returned = self._kernel.kernel(*values.values())
        for name, before in converted.items():
            if name in self.description.mutates or not promises.same_bits(values[name], before):
                drawn[name].detach().copy_(values[name])
        self._outputs = Outputs.of_kernel(returned, values, self.description)
        return [wire.carried(each) for each in self._outputs.results]

    def gradient(self, gradient: torch.Tensor | None) -> torch.Tensor | None:
        return None if gradient is None else wire.carried(gradient)

    def object(self, objections: list[Objection]) -> None:
        self.objections += objections

    def answer(self, question: Json) -> Json:
        if "sizes" in question:
            return self._survey.take(question, self._reference)
        outputs, self._outputs = self._outputs, Outputs()
        answer = self._reference.answer(question, outputs, self._survey.has_infinities)
        if "bounds" in answer:
            answer["objections"] += [[each.symptom, each.text] for each in self.objections]
            if question["tests_promises"]:
                drawn = self._reference.drawn_in(question)
                answer["objections"] += promises.broken(self.description, drawn)
        return answer
