"""What each entry of `args` stands for: a tensor, a choice, a size or a constant."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import torch

from ._formulas import Formula, axes_of
from ._library import Json
from ._report import Error
from ._shapes import T
from ._torch import wire


@dataclass
class Constant:
    value: Any


class Size:
    """The size of the dimension that has the parameter's name."""


class Choice:
    """One of some values, which ids and findings call by a word."""

    def __init__(self, values: list[Any]) -> None:
        words = [word_for(value) for value in values]
        self.values = {
            word if words.count(word) == 1 else f"{word}.{place}": value
            for place, (word, value) in enumerate(zip(words, values, strict=True))
        }


def word_for(value: object) -> str:
    plain = isinstance(value, int | float | str | tuple | list | torch.dtype | None)
    text = str(value) if plain else getattr(value, "__name__", type(value).__name__)
    # An id spells an absent argument "none".
    word = "_".join(re.findall(r"[A-Za-z0-9_.-]+", text.removeprefix("torch.").replace("e+", "e")))
    return {"": "empty", "none": "none_"}.get(word, word[:40])


class Operand:
    """A tensor."""

    def __init__(self, name: str, given: T, optional: bool, dtypes: list[torch.dtype]) -> None:
        self.name = name
        self.given = given
        self.optional = optional
        self.axes = axes_of(given.shape, f"{name} has the shape")
        self.dtype = torch.int64 if given.dtype is None and given.below is not None else given.dtype
        if self.dtype is not None:
            wire.require_dtype(self.dtype, f"the dtype of {name}")
        self.dtypes = [self.dtype] if self.dtype else dtypes
        self.whole_limits: list[Formula] = []
        self.real_limits: list[float] = []
        self._read_limits()

    @property
    def has_gradient(self) -> bool:
        return any(map(wire.is_inexact, self.dtypes))

    def _read_limits(self) -> None:
        place, below, values = f"the values of {self.name}", self.given.below, self.given.values
        if below is not None:
            end = Formula(below, place)
            self.whole_limits = [Formula(0, place), Formula(f"({end.text}) - 1", place)]
        elif values is None:
            return
        elif not all(map(wire.is_inexact, self.dtypes)):
            self.whole_limits = [Formula(self._within_dtypes(limit), place) for limit in values]
        else:
            self.real_limits = [float(it) for it in values if isinstance(it, int | float)]
            widest = min(torch.finfo(dtype).max for dtype in self.dtypes)
            low, high = self.real_limits if len(self.real_limits) == 2 else (math.nan, math.nan)
            if not -widest <= low <= high <= widest:
                raise Error(f"{place} must be two numbers in order, within ±{widest:g}: {values}")

    def _within_dtypes(self, limit: float | str) -> float | str:
        for dtype in self.dtypes:
            if isinstance(limit, int) and not wire.is_inexact(dtype):
                least, most = wire.range_of(dtype)
                limit = min(max(limit, least), most)
        return limit

    def relations(self) -> list[str]:
        """Those without which there is no such tensor."""
        texts = [
            f"({axis.text}) >= {int(bool(axis.names))}" for axis in self.axes if len(axis.words) > 1
        ]
        if self.whole_limits:
            low, high = (f"({limit.text})" for limit in self.whole_limits)
            texts.append(f"{low} <= {high}")
            most = min(wire.range_of(dtype)[1] for dtype in self.dtypes)
            texts += [f"{high} <= {most}"] if most < 2**31 - 1 else []
            texts += [f"({self.axes[-1].text}) <= {high} + 1"] if self.given.distinct else []
        return texts

    def to_json(self) -> Json:
        return {
            "axes": [axis.words for axis in self.axes],
            "layout": self.given.layout,
            "whole_limits": [limit.words for limit in self.whole_limits],
            "real_limits": self.real_limits,
            "distinct": self.given.distinct,
            "optional": self.optional,
        } | ({"dtype": wire.name_of(wire.carrier_of(self.dtype))} if self.dtype else {})


Parameter = Operand | Choice | Size | Constant


def parameter_of(name: str, value: object, dtypes: list[torch.dtype]) -> Parameter:
    """For an entry of `args` that is not a dimension."""
    if isinstance(value, T):
        return Operand(name, value, False, dtypes)
    if value is T:
        raise Error(f'{name} needs a shape, as in T("M N")')
    items = list(value.values()) if isinstance(value, dict) else value
    tensors = [it for it in items if isinstance(it, T)] if isinstance(items, list | tuple) else []
    if not isinstance(value, list) and not tensors:
        return Constant(value)
    if not isinstance(value, list) or (tensors and [it for it in value if it is not None][1:]):
        raise Error(
            f"{name} must be one T, or [None, T(...)] if it is optional; to pass several tensors "
            "together, name each in `args` and wrap the kernel in a lambda"
        )
    if not value:
        raise Error(f"{name} is an empty list, so there is no value to choose")
    return Operand(name, tensors[0], len(value) > 1, dtypes) if tensors else Choice(value)
