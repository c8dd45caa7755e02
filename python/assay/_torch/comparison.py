"""Pairs a kernel's tensors with their bounds, in the form in which the harness judges them."""

from __future__ import annotations

import torch

from .._bounds.bounds import Bound, Bounds, Verdict
from .._library import Json
from . import wire


def names_of_results(count: int) -> list[str]:
    return ["result"] if count == 1 else [f"result {place}" for place in range(count)]


class Comparison:
    """It must outlive the use of its answer, which points into its memory."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._items: list[tuple[str, Bound, torch.Tensor, str] | None] = []
        self._objections: list[list[str]] = []
        self._verdicts: list[Verdict] = []

    def add(
        self,
        name: str,
        bound: Bound | None,
        got: torch.Tensor,
        original: torch.Tensor | None = None,
        symptom: str = "values",
    ) -> None:
        """`got` is as the harness has it, and `original` as the kernel gave it."""
        if bound is not None and original is not None:
            for kind, given, wanted in (
                ("shape", list(original.shape), list(bound.shape)),
                ("dtype", wire.name_of(original.dtype), wire.name_of(bound.dtype)),
            ):
                if given != wanted:
                    self._objections.append([kind, f"{name} has {kind} {given}, expected {wanted}"])
                    self._items.append(None)
                    return
        self._items.append(None if bound is None else (name, bound, got, symptom))

    def answer(self) -> Json:
        items = [item for item in self._items if item]
        self._verdicts = self._bounds.judge([(bound, got) for _, bound, got, _ in items])
        answers = []
        for (name, bound, _, symptom), verdict in zip(items, self._verdicts, strict=True):
            answers.append(
                {
                    "subject": name,
                    "centres": wire.fields_of(bound.centres),
                    "radii": verdict.radii.data_ptr(),
                    "admits_zeros": bound.admits_zeros(verdict.radii),
                }
            )
            if verdict.mean_error:
                text = (
                    f"the elements of {name} are off by {verdict.mean_error:.1f} times what "
                    "rounding explains, in the root mean square"
                )
                self._objections.append([symptom, text])
        remaining = iter(answers)
        bounds = [next(remaining) if item else None for item in self._items]
        return {"bounds": bounds, "objections": self._objections}
