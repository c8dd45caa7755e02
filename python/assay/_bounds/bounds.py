"""Gathers the replays' deviations, and says whether a kernel's results are within them."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from .._report import Error
from . import rules
from .noise import GAIN, Noise
from .record import Record
from .replay import DivergenceError, Replayer, ReplayError, largest_finite

STAGES = (4, 16, 64)
"""The numbers of replays. Only a result that fails after one goes on to the next."""
FEWEST_FOR_MEAN = 256
LARGEST_SHARE = 4
"""In the mean, one element's error counts as at most so many times its spread."""


def numbers_of(tensor: torch.Tensor) -> torch.Tensor:
    """Contiguous on the CPU, in float64 or int64. A complex number is its two parts."""
    tensor = tensor.detach().cpu()
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    return tensor.to(torch.float64 if tensor.is_floating_point() else torch.int64).contiguous()


@dataclass
class Verdict:
    radii: torch.Tensor
    outliers: bool = False  # An element is outside its radius.
    is_gross: bool = False
    mean_error: float = 0  # If it is too large, as a multiple of what rounding explains.

    @property
    def passes(self) -> bool:
        return not self.outliers and not self.mean_error


class Bound:
    """Of one result."""

    def __init__(
        self, centres: torch.Tensor, own: torch.Tensor, is_gradient: bool, jumps: bool
    ) -> None:
        """`own` is what the reference gave in its own dtypes."""
        self.dtype, self.shape = own.dtype, own.shape
        self.centres = numbers_of(centres)
        self.own = numbers_of(own)
        self._is_gradient = is_gradient
        self._jumps = jumps
        self._is_discrete = not rules.is_inexact(own.dtype) or rules.is_float8(own.dtype)
        self._reach = torch.zeros_like(self.centres, dtype=torch.float64)
        self._squares = torch.zeros_like(self._reach)
        self._count = 0
        # Where all elements share a few roundings, the mean varies from one replay to the next.
        self._largest_mean = 1.0
        self._early_spread: torch.Tensor | None = None

    def is_finite(self, allows_infinities: bool) -> bool:
        """Whether the reference has results that are clear of overflow."""
        if not rules.is_inexact(self.dtype):
            return True
        counted = self.own != self.centres if allows_infinities else None
        return all(
            bool((each.isfinite() if counted is None else each.isfinite() | ~counted).all())
            for each in (self.own, self.centres)
        )

    def _distance(self, numbers: torch.Tensor, origin: torch.Tensor | None = None) -> torch.Tensor:
        """It is 0 between equal infinities or two NaN, and infinite between those and the rest."""
        origin = self.centres if origin is None else origin
        distance = (numbers - origin).double().abs_()
        if math.isnan(distance.sum()):
            is_same = (numbers == origin) | (numbers.isnan() & origin.isnan())
            distance.nan_to_num_(math.inf, math.inf).masked_fill_(is_same, 0)
        return distance

    def add(self, replayed: torch.Tensor) -> None:
        deviation = self._distance(numbers_of(replayed))
        if self._count == STAGES[-2] and not self._is_discrete:
            self._early_spread = self._spread()
        if self._early_spread is not None:
            shares = shares_of(deviation / GAIN, self._early_spread)
            self._largest_mean = max(self._largest_mean, root_mean_square(shares))
        torch.maximum(self._reach, deviation, out=self._reach)
        self._squares.addcmul_(deviation, deviation)
        self._count += 1

    def _rounding(self) -> torch.Tensor:
        """Of the result itself. An element that is exact in every replay has none."""
        is_exact = (self._reach == 0) & (self.own == self.centres)
        sizes = self.centres.abs().nan_to_num_(0, 0)
        return sizes.mul_(rules.unit_of(self.dtype)).masked_fill_(is_exact, 0)

    def _radii(self) -> torch.Tensor:
        radii = self._reach + self._distance(self.own)
        if self.dtype in (torch.int32, torch.int64):
            # An index that rounding can change may be any other.
            return radii.masked_fill_(radii > 0, math.inf)
        if self._is_discrete:
            return radii
        torch.maximum(radii, self._rounding().mul_(GAIN), out=radii)
        if self._is_gradient:
            # A backward pass may round its cancelling terms apart, as flash attention does.
            radii += largest_finite(self._reach)
        # A device may flush a subnormal number on the way, which a later factor then enlarges.
        return radii.add_(2.0**-1000 if rules.unit_of(self.dtype) < 1e-10 else 2.0**-100)

    def _spread(self) -> torch.Tensor:
        spread = (self._squares / self._count).sqrt_().div_(GAIN)
        torch.maximum(spread, self._rounding(), out=spread)
        if self._is_gradient:
            spread.hypot_(spread.nan_to_num(0, 0).mean())
        if self._jumps:
            # More noise makes a jump more frequent, but no larger. Where one can change an element
            # altogether, a kernel may take it every time.
            spread.mul_(math.sqrt(GAIN)).masked_fill_(
                2 * self._reach > self.centres.abs(), math.inf
            )
        return spread

    def _mean_error(self, got: torch.Tensor, errors: torch.Tensor) -> float:
        """It catches an error that is within each radius, but that most elements have."""
        if self._is_discrete or errors.numel() < FEWEST_FOR_MEAN:
            return 0
        spread = self._spread()
        if root_mean_square(shares_of(errors, spread)) <= 1:
            return 0
        # Elements with the same value are likely to have had the same roundings, and count once.
        values, kinds, counts = self.centres.nan_to_num().unique(
            return_inverse=True, return_counts=True
        )
        if len(values) < FEWEST_FOR_MEAN:
            return 0
        weights = (errors.numel() / len(values) / counts[kinds].double()).sqrt_()
        mean = min(
            root_mean_square(shares_of(each, spread) * weights)
            for each in (errors, self._distance(got, self.own))
        )
        return mean if mean > self._largest_mean else 0

    def judge(self, got: torch.Tensor) -> Verdict:
        radii, errors = self._radii(), self._distance(got)
        verdict = Verdict(radii, outliers=bool((errors > radii).any()))
        verdict.is_gross = verdict.outliers and self._is_gross(errors, radii)
        verdict.mean_error = 0 if verdict.is_gross else self._mean_error(got, errors)
        return verdict

    def _is_gross(self, errors: torch.Tensor, radii: torch.Tensor) -> bool:
        """Whether, barring jumps, no further replay could excuse the errors."""
        # One radius can be small by chance, but not the largest, nor many at once.
        factor, share = (10, 4) if self._count == STAGES[0] else (3, 100)
        if errors.max() > factor * radii.max():
            return True
        return bool((errors > factor * radii).sum() > errors.numel() // share + 32)

    def admits_zeros(self, radii: torch.Tensor) -> bool:
        """With a margin for the further replays that zeros would be given."""
        margin = 1 if self._is_discrete else 2
        return not bool((self.centres.double().abs() > margin * radii).any())


def shares_of(errors: torch.Tensor, spread: torch.Tensor) -> torch.Tensor:
    return (errors / spread).nan_to_num_(0).clamp_(max=LARGEST_SHARE)


def root_mean_square(values: torch.Tensor) -> float:
    return float(torch.linalg.vector_norm(values)) / math.sqrt(max(values.numel(), 1))


class Bounds:
    """Of all the results of a record. Raises DivergenceError if those depend on rounding."""

    def __init__(self, record: Record, rerun: Callable[[], Sequence[torch.Tensor]]) -> None:
        """`rerun` gives the results once more, from the operators as PyTorch itself runs them."""
        self.record = record
        self._rerun = functools.cache(rerun)
        self._replay = Replayer(record)
        self._replays = 0
        try:
            centres = self._replay()
        except ReplayError as error:
            raise Error(
                f"the reference cannot be replayed in float64 on the CPU: {error}"
            ) from None
        self.each = [
            Bound(centre, own, record.storages[place.storage].is_gradient, record.jumps)
            for centre, own, place in zip(centres, record.results, record.places, strict=True)
        ]

    def judge(self, pairs: Sequence[tuple[Bound, torch.Tensor]]) -> list[Verdict]:
        """For each of some bounds, and a tensor of its shape."""
        numbers = [(bound, numbers_of(got)) for bound, got in pairs]
        for stage in STAGES:
            if stage < self._replays:
                continue
            while self._replays < stage:
                self._add_replay()
            verdicts = [self._verdict(bound, got) for bound, got in numbers]
            failed = [verdict for verdict in verdicts if not verdict.passes]
            if not failed or (not self.record.jumps and all(each.is_gross for each in failed)):
                break
        return verdicts

    def _verdict(self, bound: Bound, got: torch.Tensor) -> Verdict:
        verdict = bound.judge(got)
        if verdict.passes:
            return verdict
        # PyTorch's own kernel for a norm or for attention can be less precise than its steps are.
        plain = numbers_of(self._rerun()[self.each.index(bound)])
        if plain.shape == got.shape and torch.equal(plain, got):
            return Verdict(verdict.radii + (got - bound.centres).abs().nan_to_num(0))
        return verdict

    def _add_replay(self) -> None:
        try:
            results = self._replay(Noise(self._replays))
        except ReplayError as error:
            raise DivergenceError from error
        self._replays += 1
        for bound, result in zip(self.each, results, strict=True):
            bound.add(result)
