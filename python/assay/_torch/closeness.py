"""What `assert_close` does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._bounds.bounds import Bounds
from .._bounds.record import record
from .._bounds.replay import DivergenceError
from .._library import request
from .._report import Error
from . import wire
from .comparison import Comparison, names_of_results


def copy_of(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().clone().requires_grad_(tensor.requires_grad)


def differences(got: Any, reference: Callable[..., Any], args: Any, kwargs: Any) -> list[str]:
    if not callable(reference):
        raise Error(
            f"the reference must be a function, not {type(reference).__name__}: the bounds come "
            "from its steps, so write assert_close(got, reference, x) and not reference(x)"
        )
    results = wire.results_in(got, "the kernel")
    dense = [wire.carried(each.detach()).cpu().contiguous() for each in results]

    def copies() -> Any:
        return pytree.tree_map_only(torch.Tensor, copy_of, (args, kwargs))

    def evaluate(positional: Any, keywords: Any) -> list[torch.Tensor]:
        return wire.results_in(reference(*positional, **keywords), "the reference")

    arguments = copies()
    given = [each for each in pytree.tree_leaves(arguments) if isinstance(each, torch.Tensor)]
    made = record(lambda: evaluate(*arguments), given)
    if not made.results:
        raise Error("the reference returns no tensor")
    if len(results) != len(made.results):
        return [f"there are {len(results)} tensors, and the reference gives {len(made.results)}"]
    try:
        bounds = Bounds(made, lambda: evaluate(*copies()))
        comparison = Comparison(bounds)
        names = names_of_results(len(results))
        for item in zip(names, bounds.each, dense, results, strict=True):
            comparison.add(*item)
        answer = comparison.answer()
    except DivergenceError:
        raise Error(
            "on these arguments, rounding decides a branch or a shape in the reference"
        ) from None
    found = [
        describe(tensor, bound)
        for tensor, bound in zip(dense, answer["bounds"], strict=True)
        if bound is not None
    ]
    found = [text for text in found if text] or [text for _, text in answer["objections"]]
    is_blunt = all(bound and bound["admits_zeros"] for bound in answer["bounds"])
    if not found and is_blunt and any(bound.centres.nan_to_num().any() for bound in bounds.each):
        raise Error(
            "the reference is so ill-conditioned on these arguments that zeros would pass: "
            "rounding can move its results by more than their size"
        )
    return found


def describe(tensor: torch.Tensor, bound: dict[str, Any]) -> str:
    return str(request("compare", {"tensor": wire.fields_of(tensor), "bound": bound})["message"])
