"""Host memory, and elements that lie in it."""

from __future__ import annotations

import ctypes
import math
from dataclasses import dataclass
from typing import NamedTuple

from .abi import Dtype
from .errors import BridgeError

# What the strictest library asks of an array that it is to use without copying.
ALIGNMENT = 256


def contiguous_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return tuple(strides)


def may_overlap_itself(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    reach = 0
    for stride, size in sorted(zip(strides, shape, strict=True)):
        if size > 1 and stride <= reach:
            return True
        reach += (size - 1) * stride
    return False


class Elements(NamedTuple):
    """An array as it crosses the border. Its memory is valid for as long as `owner` lives."""

    dtype: Dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements.
    address: int
    owner: object

    @property
    def empty(self) -> bool:
        return 0 in self.shape

    @property
    def total_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.size

    @property
    def extent(self) -> int:
        """The bytes from the first element to the end of the last."""
        last = sum(
            (size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)
        )
        return 0 if self.empty else (last + 1) * self.dtype.size


@dataclass(eq=False)
class Storage:
    """Memory that tensors share, with `guard` more bytes on either side."""

    address: int
    size: int
    owner: object
    guard: int = 0
    uploads: int = 0
    written: bool = False  # By an in-place or out= overload.
    written_with_history: bool = False

    @staticmethod
    def allocate(size: int, guard: int = 0) -> Storage:
        block = bytearray(size + 2 * guard + ALIGNMENT)
        start = ctypes.addressof(ctypes.c_char.from_buffer(block))
        return Storage(start + -start % ALIGNMENT + guard, size, block, guard)

    def at(self, offset: int, size: int) -> int:
        """The address of a range that may reach into the guards."""
        if offset < -self.guard or offset + size > self.size + self.guard:
            raise BridgeError(f"{size} bytes at offset {offset} exceed a storage of {self.size}")
        return self.address + offset

    def holds(self, elements: Elements) -> bool:
        return self.address <= elements.address < self.address + self.size
