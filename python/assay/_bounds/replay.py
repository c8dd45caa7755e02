"""Makes a record's calls again, in float64 on the CPU, with or without noise."""

from __future__ import annotations

import math
from typing import Any

import torch

from . import rules
from .noise import Noise, arithmetic_unit, drift_of
from .record import Place, Record, Step, leaves, mapped

CPU = torch.device("cpu")
# In a shorter sum, the noise of a random walk covers any drift.
FEWEST_TERMS_TO_DRIFT = 64
# About so many steps of arithmetic lead to a term of a backward pass.
STEPS_TO_A_TERM = 16
NEAR_OVERFLOW_OF_FLOAT16 = 0.9 * torch.finfo(torch.float16).max


class DivergenceError(Exception):
    """The reference took a branch, made a shape or stayed finite in a way that rounding decides."""


class ReplayError(Exception):
    """An operator raised."""


def wide(dtype: torch.dtype) -> torch.dtype:
    if dtype.is_complex:
        return torch.complex128
    return torch.float64 if dtype.is_floating_point else dtype


def largest_finite(values: torch.Tensor) -> float:
    return float(values.nan_to_num(0, 0).max()) if values.numel() else 0


def reinterpreted(flat: torch.Tensor, source: torch.dtype, target: torch.dtype) -> torch.Tensor:
    """The storage as `Tensor.view(dtype)` sees it. Only a look at the bits rounds the numbers."""
    if rules.is_inexact(source) and source.to_real() == target.to_real():
        return flat.view(wide(target))
    return flat.to(source).view(target).to(wide(target))


class Replayer:
    def __init__(self, record: Record) -> None:
        self.record = record
        # Backwards through the steps: each one that matters, and the storages that die with it.
        live = {place.storage for place in record.places}
        self.steps: list[tuple[Step, set[int]]] = []
        for step in reversed(record.steps):
            if step.made & live or not step.made:
                self.steps.append((step, (step.read | step.made) - live))
                live |= step.read
        self.steps.reverse()
        # The terms that may cancel, as the replay without noise had them, and their largest error.
        self.terms: dict[tuple[int, Place], torch.Tensor] = {}
        self.error_of_terms = 0.0
        self.given = {
            number: storage.initial.to(wide(storage.dtype))
            for number, storage in enumerate(record.storages)
            if number in live and storage.initial is not None
        }

    def __call__(self, noise: Noise | None = None) -> list[torch.Tensor]:
        before = torch.get_default_dtype()
        # It is the dtype of such results as an integer's square root.
        torch.set_default_dtype(torch.float64)
        try:
            with torch.no_grad(), torch.autocast("cpu", enabled=False):
                return Replay(self, noise).run()
        finally:
            torch.set_default_dtype(before)


class Replay:
    def __init__(self, replayer: Replayer, noise: Noise | None) -> None:
        self._replayer = replayer
        self._record = record = replayer.record
        self._noise = noise
        self._memory: dict[int, torch.Tensor] = {}
        self._dtypes = [storage.dtype for storage in record.storages]  # As each was last seen.
        # For a number that the reference took out of a tensor, what it is in this replay.
        self._numbers: dict[float, float] = {}
        for number, values in replayer.given.items():
            if noise and record.jumps and number in record.differentiated:
                self._memory[number] = noise.parted(values)
            else:
                self._memory[number] = (
                    values.clone() if record.storages[number].is_written else values
                )

    def run(self) -> list[torch.Tensor]:
        for step, dying in self._replayer.steps:
            self._take(step)
            for number in dying:
                self._memory.pop(number, None)
        return [self._tensor_at(place) for place in self._record.places]

    def _tensor_at(self, place: Place) -> torch.Tensor:
        flat, dtype = self._memory[place.storage], self._dtypes[place.storage]
        if dtype != place.dtype:
            flat = self._memory[place.storage] = reinterpreted(flat, dtype, place.dtype)
            self._dtypes[place.storage] = place.dtype
        tensor = flat.as_strided(place.shape, place.strides, flat.storage_offset() + place.offset)
        return tensor.conj() if place.is_conj else tensor

    def _operand(self, place: Place, step: Step) -> torch.Tensor:
        moved = tensor = self._tensor_at(place)
        if not step.rule.terms or not rules.is_inexact(place.dtype) or not tensor.numel():
            return tensor
        replayer, key = self._replayer, (id(step), place)
        if not self._noise:
            if step.rule.cancels:
                replayer.terms[key] = tensor.clone()
                error = arithmetic_unit(place.dtype, STEPS_TO_A_TERM) * largest_finite(tensor.abs())
                replayer.error_of_terms = max(replayer.error_of_terms, error)
            return tensor
        if step.rule.cancels:
            moved = self._noise.apart(tensor, replayer.terms[key], replayer.error_of_terms)
        moved = self._noise.operand(moved, place.dtype, step.rule)
        return tensor.copy_(moved) if place in step.written else moved

    def _argument(self, value: Any, step: Step) -> Any:
        if type(value) is Place:
            return self._operand(value, step)
        if isinstance(value, torch.dtype):
            return wide(value)
        if isinstance(value, float):
            return self._numbers.get(value, value)
        return CPU if isinstance(value, torch.device) else value

    def _take(self, step: Step) -> None:
        def argument(value: Any) -> Any:
            return self._argument(value, step)

        arguments = {name: mapped(argument, value) for name, value in step.arguments.items()}
        if not self._noise and step.rule.terms >= FEWEST_TERMS_TO_DRIFT:
            measure_drift(step, arguments)
        try:
            if self._noise and step.rule.orders:
                returned = in_another_order(step, arguments, self._noise)
            else:
                returned = step.operator(**arguments)
        except Exception as error:
            raise ReplayError(f"{step.operator}: {error}") from error
        for place in step.written:
            target = self._tensor_at(place)
            if (rounded := self._rounded(target, place, step)) is not target:
                target.copy_(rounded)
        for recorded, result in zip(step.results, leaves([returned]), strict=True):
            if type(recorded) is Place:
                self._store(recorded, result, step)
            elif isinstance(recorded, float):
                self._numbers[recorded] = result if recorded not in (0, 1, -1) else recorded
            elif isinstance(recorded, int) and recorded != result:
                raise DivergenceError

    def _rounded(self, tensor: torch.Tensor, place: Place, step: Step) -> torch.Tensor:
        rule = step.rule
        if not rules.is_inexact(place.dtype):
            return tensor
        if rule.may_overflow and largest_finite(tensor.abs()) > NEAR_OVERFLOW_OF_FLOAT16:
            raise DivergenceError
        if self._noise and (rule.terms or rule.may_round or rule.result_unit):
            tensor = self._noise.result(tensor, place.dtype, rule)
        # To round to float8 is the reference's purpose, not its error.
        return tensor.to(place.dtype).double() if rules.is_float8(place.dtype) else tensor

    def _store(self, place: Place, result: torch.Tensor, step: Step) -> None:
        if result.shape != place.shape:
            raise DivergenceError
        size = self._record.storages[place.storage].size
        if rules.is_unwritten(rules.name_of(step.operator)):
            result.fill_(math.nan if rules.is_inexact(place.dtype) else 0)
        result = self._rounded(result, place, step).to(wide(place.dtype))
        if result.stride() == place.strides and result.numel() == size and not result.is_conj():
            self._memory[place.storage] = result.as_strided((size,), (1,))
        else:
            self._memory[place.storage] = result.new_zeros(size)
            self._tensor_at(place).copy_(result)


def measure_drift(step: Step, arguments: dict[str, Any]) -> None:
    terms = arguments.get("self")
    if terms is not None and terms.numel() and rules.is_sum(rules.name_of(step.operator)):
        (result,) = step.written or step.results
        step.rule.drift = drift_of(terms.to(wide(result.dtype)), arguments.get("dim"), result.dtype)


def in_another_order(step: Step, arguments: dict[str, Any], noise: Noise) -> Any:
    """Calls an operator such as topk on shuffled lines, so that it breaks ties in another way."""
    lines = arguments["self"]
    if lines.dim() == 0:
        return step.operator(**arguments)
    is_whole = arguments.get("dim") is None and rules.name_of(step.operator).startswith("arg")
    axis = -1 if arguments.get("dim") is None else arguments["dim"]
    order = noise.order(lines.numel() if is_whole else lines.shape[axis])
    shuffled = lines.take(order).view(lines.shape) if is_whole else lines.index_select(axis, order)
    results = list(leaves([step.operator(**arguments | {"self": shuffled})]))
    results[-1].copy_(order[results[-1]])
    return results
