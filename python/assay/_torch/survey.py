"""What a few small calls say of a reference: what larger ones cost, and where it is finite."""

from __future__ import annotations

import collections
import math

import torch

from .._bounds import rules
from .._bounds.bounds import Bounds
from .._bounds.record import Place, Record
from .._bounds.replay import DivergenceError
from .._library import Json
from .._report import Error
from .reference import Reference

# In the time that a replay takes for one element of a pointwise step.
COST_OF_STEP = 4000
COST_OF_TERM = 1 / 100  # In a product.


def costs_in(record: Record) -> dict[tuple[str, int], float]:
    """For the first, second and so on of each kind of step."""
    costs: dict[tuple[str, int], float] = {("steps", 0): COST_OF_STEP * len(record.steps)}
    seen: collections.Counter[str] = collections.Counter()
    for step in record.steps:
        name = rules.name_of(step.operator)
        places = [each for each in [*step.results, *step.written] if type(each) is Place]
        costs[name, seen[name]] = elements = sum(math.prod(each.shape) for each in places)
        if rules.is_product(name) or name == "convolution":
            costs[f"terms of {name}", seen[name]] = COST_OF_TERM * elements * step.rule.terms
        if name == "convolution":
            # In float64, PyTorch convolves one group after another.
            costs["groups", seen[name]] = COST_OF_STEP * step.arguments["groups"]
        seen[name] += 1
    return costs


class Survey:
    def __init__(self) -> None:
        self.has_infinities = False
        """On ordinary values, as masked scores do. Otherwise an infinity is an overflow."""
        self._needs_positive = False
        self._sizes: list[list[int]] = []
        self._costs: list[dict[tuple[str, int], float]] = []

    def take(self, question: Json, reference: Reference) -> Json:
        try:
            made = reference.run(question, []).record
            bounds = Bounds(made, lambda: made.results).each
        except Error as error:
            return {"error": str(error)}
        except DivergenceError:
            bounds = []
        if any(
            each.own.isfinite().all() and each.centres.isnan().all()
            for each in bounds
            if each.own.numel()
        ):
            return {"error": "the reference must compute its results with PyTorch's operators"}
        if question["positive"]:
            self._sizes.append(question["sizes"])
            self._costs.append(costs_in(made))
            self.has_infinities |= any(each.centres.isinf().any() for each in bounds)
        else:
            self._needs_positive = any(each.centres.isnan().any() for each in bounds)
        return {}

    def to_json(self) -> Json:
        return {"needs_positive": self._needs_positive, "cost": self._cost_terms()}

    def _cost_terms(self) -> list[Json]:
        """Takes each cost for a product of powers of the dimensions, and fits those."""
        if not self._costs:
            return []
        costs = self._costs
        if any(each.keys() != costs[0].keys() for each in costs):
            costs = list(map(by_kind, costs))  # The reference has a loop.
        keys = list({key: None for each in costs for key in each})
        logs = logs_of([[each.get(key, 0) for key in keys] for each in costs])
        sizes = logs_of(self._sizes)
        powers = (
            (torch.linalg.pinv(sizes - sizes[0]) @ (logs - logs[0])).clamp(0, 4).round(decimals=1)
        )
        factors = (logs[0] - sizes[0] @ powers).exp()
        terms: collections.defaultdict[tuple[float, ...], float] = collections.defaultdict(float)
        for factor, column in zip(factors.tolist(), powers.T.tolist(), strict=True):
            terms[tuple(column)] += factor
        # Rounded, so that every machine draws the same cases.
        return [{"factor": float(f"{it:.3g}"), "powers": key} for key, it in terms.items()]


def by_kind(costs: dict[tuple[str, int], float]) -> dict[tuple[str, int], float]:
    sums: dict[tuple[str, int], float] = collections.defaultdict(float)
    for (name, _), cost in costs.items():
        sums[name, 0] += cost
    return sums


def logs_of(rows: list[list[float]] | list[list[int]]) -> torch.Tensor:
    return torch.tensor(rows, dtype=torch.float64, device="cpu").clamp(min=0.01).log()
