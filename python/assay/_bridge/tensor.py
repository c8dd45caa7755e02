"""The bridge's tensors, and the calls that they came from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .memory import Elements, Storage

Array = Any  # One of the library's.


@dataclass(eq=False)
class Step:
    """A call that can be made again, on other arrays in the place of its operands."""

    function: Callable[[Sequence[Array]], Sequence[Array]]
    operands: list[Tensor]


@dataclass(eq=False)
class Tensor:
    elements: Elements
    storage: Storage
    array: Array = None  # Made when first needed, and again after an upload.
    uploads_seen: int = 0
    is_leaf: bool = False
    step: Step | None = None
    index: int = 0  # Among the step's results.

    @property
    def offset(self) -> int:
        return (self.elements.address - self.storage.address) // self.elements.dtype.size

    @property
    def requires_grad(self) -> bool:
        return self.is_leaf or self.step is not None or self.storage.written_with_history
