"""Runs a reference once, and writes down the calls of operators that it makes.

A tensor is noted as a place in a numbered storage. Views therefore need no step of their own, and
a write shows through every view, in a replay as it did in the run.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode

from .._report import Error
from . import rules
from .decompositions import steps_of
from .rules import Operator, Rule


@dataclass(frozen=True, slots=True)
class Place:
    storage: int
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    is_conj: bool


@dataclass
class Storage:
    dtype: torch.dtype
    size: int  # In elements.
    initial: torch.Tensor | None = None  # If the reference was given it, and did not make it.
    is_written: bool = False
    is_gradient: bool = False  # A backward pass wrote it last.


@dataclass
class Step:
    operator: Operator
    arguments: dict[str, Any]  # With a Place for each tensor.
    results: list[Any]  # A Place for each new tensor, None for an old one, or a number.
    written: list[Place]
    rule: Rule

    @functools.cached_property
    def read(self) -> set[int]:
        return {each.storage for each in leaves(self.arguments.values()) if type(each) is Place}

    @functools.cached_property
    def made(self) -> set[int]:
        return {each.storage for each in [*self.results, *self.written] if type(each) is Place}


@dataclass
class Record:
    storages: list[Storage] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)  # Of the results.
    results: list[torch.Tensor] = field(default_factory=list)  # As the run gave them.
    differentiated: set[int] = field(default_factory=set)  # Storages that it was given.

    @functools.cached_property
    def jumps(self) -> bool:
        return any(step.rule.jumps or step.rule.orders for step in self.steps)


def leaves(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from value
        else:
            yield value


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    return list(map(function, value)) if isinstance(value, list | tuple) else function(value)


def tensors_in(values: Any) -> list[torch.Tensor]:
    return [each for each in leaves(values) if isinstance(each, torch.Tensor)]


@functools.cache
def parameters_of(operator: Operator) -> tuple[list[str], list[str]]:
    """The names of all, and of those that it writes."""
    every = operator._schema.arguments
    written = [each.name for each in every if each.alias_info and each.alias_info.is_write]
    return [each.name for each in every], written


class Recorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.record = Record()
        self._numbers: dict[tuple[StorageWeakRef, int], int] = {}
        self._coarsest_unit = 0.0  # Among the dtypes of the tensors that the reference was given.

    def __torch_dispatch__(
        self, operator: Operator, _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if torch.Tag.nondeterministic_seeded in operator.tags and not steps_of(operator):
            raise Error(
                f"the reference draws random numbers in {operator}; make them an argument, or put "
                "its module in eval mode"
            )
        if steps := steps_of(operator):
            return self._record_in_steps(operator, steps, args, kwargs)
        if torch.Tag.inplace_view in operator.tags:
            return operator(*args, **kwargs)
        names, written = parameters_of(operator)
        arguments = dict(zip(names, args, strict=False)) | kwargs
        places = {name: mapped(self._place_or_value, value) for name, value in arguments.items()}
        returned = operator(*args, **kwargs)
        results = list(leaves([returned]))
        targets = tensors_in(arguments.get(name) for name in written)
        rule = rules.rule_of(
            operator, arguments, tensors_in(arguments.values()), tensors_in(results) or targets
        )
        old_targets = [self.place_of(each) for each in targets if self._is_known(each)]
        self._add(Step(operator, places, list(map(self._new_place, results)), old_targets, rule))
        return returned

    def _record_in_steps(
        self, operator: Operator, steps: Callable[..., Any], args: Any, kwargs: Any
    ) -> Any:
        first, name = len(self.record.steps), rules.name_of(operator)
        with self:
            returned = steps(*args, **kwargs)
        # Flash attention rounds its probabilities to its inputs' dtype. In backward, it takes each
        # row's sum from its rounded result, and rounds the gradient of the scores.
        if name == "_safe_softmax":
            self.record.steps[-1].rule.result_unit = self._coarsest_unit
        for step in self.record.steps[first:] if name == "_softmax_backward_data" else []:
            if rules.is_sum(rules.name_of(step.operator)):
                step.rule.result_unit = self._coarsest_unit
            step.rule.may_overflow = self._coarsest_unit == rules.unit_of(torch.float16)
        return returned

    def _add(self, step: Step) -> None:
        if not step.written and all(each is None for each in step.results):
            return  # It makes a view.
        in_backward = torch._C._current_graph_task_id() != -1
        if in_backward and rules.name_of(step.operator) in ("add", "sub"):
            # A fused backward pass computes the terms that cancel here apart, from rounded results.
            step.rule.operand_unit = max(step.rule.operand_unit, self._coarsest_unit)
            step.rule.cancels = True
        for number in step.made:
            self.record.storages[number].is_written = True
            self.record.storages[number].is_gradient = in_backward
        self.record.steps.append(step)

    def _key_of(self, tensor: torch.Tensor) -> tuple[StorageWeakRef, int]:
        """A storage that has been resized counts as a new one."""
        storage = tensor.untyped_storage()
        return StorageWeakRef(storage), storage.nbytes()

    def _is_known(self, tensor: torch.Tensor) -> bool:
        return self._key_of(tensor) in self._numbers

    def _new_place(self, result: Any) -> Any:
        if not isinstance(result, torch.Tensor):
            return result
        return None if self._is_known(result) else self.place_of(result, is_given=False)

    def _place_or_value(self, value: Any) -> Any:
        return self.place_of(value) if isinstance(value, torch.Tensor) else value

    def place_of(self, tensor: torch.Tensor, is_given: bool = True) -> Place:
        key = self._key_of(tensor)
        if key not in self._numbers:
            self._numbers[key] = len(self.record.storages)
            storage = Storage(tensor.dtype, key[1] // tensor.element_size())
            self.record.storages.append(storage)
            if is_given:
                self._keep_values(tensor, storage)
        geometry = tuple(tensor.shape), tensor.stride(), tensor.storage_offset()
        return Place(self._numbers[key], tensor.dtype, *geometry, tensor.is_conj())

    def _keep_values(self, tensor: torch.Tensor, storage: Storage) -> None:
        whole = tensor.new_empty(0).set_(tensor.untyped_storage(), 0, (storage.size,), (1,))
        storage.initial = whole.to("cpu", copy=True)
        if tensor.requires_grad:
            self.record.differentiated.add(len(self.record.storages) - 1)
        if rules.is_inexact(tensor.dtype) and not rules.is_float8(tensor.dtype):
            self._coarsest_unit = max(self._coarsest_unit, rules.unit_of(tensor.dtype))


def record(
    reference: Callable[[], Sequence[torch.Tensor]], given: Sequence[torch.Tensor]
) -> Record:
    """`given` are the tensors that the reference works on."""
    recorder = Recorder()
    for tensor in given:
        recorder.place_of(tensor)
    # Of the ways to compute attention, only this one is made of other operators.
    with sdpa_kernel(SDPBackend.MATH), recorder:
        results = reference()
    made = recorder.record
    made.results = [each.detach() for each in results]
    made.places = [recorder.place_of(each) for each in made.results]
    if (
        given
        and not any(step.read for step in made.steps)
        and any(
            place.storage >= len(given) and made.storages[place.storage].initial is not None
            for place in made.places
        )
    ):
        raise Error("the reference must compute its results with PyTorch's operators")
    return made
