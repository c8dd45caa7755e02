"""A kernel as the plug-in sees it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import torch

from .._library import Json
from .memory import Objection, Watch


class Subject(Protocol):
    overload: str
    dtypes: list[torch.dtype]
    capabilities: int
    limits: str
    """The terms that the catalogue's cases must meet."""
    written: list[bool]
    """For each of the harness's arguments, whether a call may write it."""
    keeps_graph: bool
    """Whether the harness may take a call's gradient more than once."""
    objections: list[Objection]

    def to_json(self) -> Json:
        """What the harness needs to know, as conformance/worker/kernel_file.h reads it."""

    def statement(self, arguments: list[Any]) -> Callable[[], Any]:
        """The kernel's call with nothing around it, for counting."""

    def call(self, arguments: list[Any], watch: Watch) -> list[Any]:
        """Runs the kernel under the watch."""

    def gradient(self, gradient: torch.Tensor | None) -> torch.Tensor | None:
        """As the harness is to get it."""

    def object(self, objections: list[Objection]) -> None:
        """Takes what the watch found."""

    def answer(self, question: Json) -> Json:
        """As opinfo/kernels/reference.h has it."""
