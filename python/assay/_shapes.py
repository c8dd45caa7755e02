"""The words with which a user describes a kernel's arguments."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Literal

from ._bridge.errors import unknown_name
from ._report import Error

if TYPE_CHECKING:
    import torch

LAYOUTS = ("any", "last", "contiguous")
LARGEST_SIZE = 2**32


def is_size(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and 0 <= value <= LARGEST_SIZE


@dataclass(frozen=True)
class T:
    """A tensor.

    Attributes:
        shape: The size of each axis, as in "M N", "B S H*D" or "M (N + 1)". "" has no axes.
        dtype: Otherwise it has the case's, or with `below` int64.
        values: The least and the greatest element. Whole ones may be formulas, as in (1, "S").
        below: Makes indices from 0 to just below this number or formula.
        distinct: No index comes twice along the last axis.
        layout: "any", "last" if the last axis is contiguous, or "contiguous".
    """

    shape: str
    _: KW_ONLY
    dtype: torch.dtype | None = None
    values: tuple[float | str, float | str] | None = None
    below: int | str | None = None
    distinct: bool = False
    layout: Literal["any", "last", "contiguous"] = "any"

    def __post_init__(self) -> None:
        if not isinstance(self.shape, str):
            raise Error(f'T takes the shape as text, such as T("M N"), not {self.shape!r}')
        if self.layout not in LAYOUTS:
            raise Error(f"{unknown_name('layout', self.layout, LAYOUTS)} ({', '.join(LAYOUTS)})")
        if self.values is not None and self.below is not None:
            raise Error(f"T({self.shape!r}) has both `values` and `below`; keep one")
        if self.values is not None and not (
            isinstance(self.values, tuple | list) and len(self.values) == 2
        ):
            raise Error(f"`values` must be a pair (low, high), not {self.values!r}")
        if self.distinct and (self.below is None or not self.shape.strip()):
            raise Error(f"T({self.shape!r}) is `distinct`, which needs `below` and an axis")


@dataclass(frozen=True, kw_only=True)
class Dim:
    """The sizes that a dimension may have. Both limits are included."""

    min: int = 1
    max: int | None = None
    multiple_of: int = 1

    def __post_init__(self) -> None:
        if not all(map(is_size, (self.min, self.max or 0, self.multiple_of))):
            raise Error(f"{self} needs whole numbers from 0 to 2**32")
        if self.multiple_of == 0 or not self.sizes:
            raise Error(f"no size satisfies {self}")

    @property
    def sizes(self) -> range:
        most = LARGEST_SIZE if self.max is None else self.max
        return range(self.min + -self.min % self.multiple_of, most + 1, self.multiple_of)
