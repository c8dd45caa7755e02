"""Disturbs a replay's numbers by more than rounding would, in directions that a seed decides."""

from __future__ import annotations

import functools
import math
import random

import torch

from .rules import Rule, is_float8, unit_of

GAIN = 2
"""How much larger the noise is than the worst rounding, so that ties and jumps flip in replays."""

# Far below any rounding, but enough to part equal numbers in float64.
TIE_BREAK = 2.0**-44
LEAST_POOL = 2**12


@functools.cache
def pool_of_signs(size: int) -> torch.Tensor:
    """Near 1 or -1, but not so near that two cancel. A stretch of it costs nothing to draw."""
    pool = torch.empty(size, dtype=torch.float64, device="cpu")
    pool.uniform_(-0.4, 0.4, generator=torch.Generator().manual_seed(0))
    return pool.add_(pool.sign(), alpha=0.8)


def arithmetic_unit(dtype: torch.dtype, terms: float) -> float:
    """Kernels compute in float32 at least. The errors of a sum grow as a random walk does."""
    return 2 * math.sqrt(terms) * min(unit_of(dtype), unit_of(torch.float32))


def drift_of(terms: torch.Tensor, axes: int | list[int] | None, dtype: torch.dtype) -> float:
    """Terms that a running sum cannot tell apart are rounded alike, and their errors add up."""
    axes = [axes] if isinstance(axes, int) else axes or list(range(terms.dim()))
    last = range(-len(axes), 0)
    sizes = terms.abs().movedim(axes, tuple(last)).flatten(last.start)
    totals = sizes.sum(-1, keepdim=True)
    rounding = totals * min(unit_of(dtype), unit_of(torch.float32))
    errors = torch.minimum(sizes[..., 1:], rounding).mul_(sizes.diff().abs_() <= rounding)
    return float((errors.sum(-1, keepdim=True) / totals).nan_to_num(0, 0).max()) / 2


class Noise:
    """Zeros, infinities and NaN stay as they are."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._generator = torch.Generator().manual_seed(seed)
        self._one = torch.ones((), dtype=torch.float64, device="cpu")

    def _signs_like(self, tensor: torch.Tensor) -> torch.Tensor:
        count = tensor.numel()
        size = max(LEAST_POOL, 1 << (count + LEAST_POOL).bit_length())
        start = self._random.randrange(size - count)
        return pool_of_signs(size)[start : start + count].view(tensor.shape)

    def moved(self, tensor: torch.Tensor, unit: float) -> torch.Tensor:
        """A copy in which each element is up or down by GAIN times that share of itself."""
        if tensor.is_complex():
            parts = torch.view_as_real(tensor.resolve_conj())
            return torch.view_as_complex(self.moved(parts, unit))
        return torch.add(self._one, self._signs_like(tensor), alpha=GAIN * unit).mul_(tensor)

    def operand(self, tensor: torch.Tensor, dtype: torch.dtype, rule: Rule) -> torch.Tensor:
        return self.moved(tensor, arithmetic_unit(dtype, rule.terms) + rule.operand_unit)

    def apart(self, tensor: torch.Tensor, centre: torch.Tensor, most: float) -> torch.Tensor:
        """A copy that has its error once more, up to `most`, in a direction of its own. An error
        that two terms share then no longer cancels with them."""
        errors = (tensor - centre).abs().nan_to_num_(0, 0).clamp_(max=most)
        return tensor + errors.mul_(self._signs_like(tensor))

    def result(self, tensor: torch.Tensor, dtype: torch.dtype, rule: Rule) -> torch.Tensor:
        unit = arithmetic_unit(dtype, rule.terms) + rule.result_unit + rule.drift
        if is_float8(dtype):
            return self.moved(tensor, unit) if unit else tensor
        moved = self.moved(tensor, unit + unit_of(dtype))
        if dtype == torch.float16 or rule.result_unit == unit_of(torch.float16):
            # Ordinary values reach the subnormal numbers of this dtype alone.
            spacing = GAIN * unit_of(torch.float16) * torch.finfo(torch.float16).tiny
            moved.addcmul_(tensor.sign(), self._signs_like(tensor), value=spacing)
        if rule.terms or rule.result_unit:
            return moved
        return torch.where(tensor.to(dtype) == tensor, tensor, moved)

    def parted(self, tensor: torch.Tensor) -> torch.Tensor:
        """A copy without ties and without zeros, where a gradient may take either side."""
        shifts = torch.empty_like(tensor).normal_(std=TIE_BREAK, generator=self._generator)
        return torch.where(tensor.isfinite(), tensor + shifts * (tensor.abs() + 1e-30), tensor)

    def order(self, count: int) -> torch.Tensor:
        return torch.randperm(count, generator=self._generator, device="cpu")
