"""What a run gives, or raises."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


class Error(ValueError):
    """Assay could not do the job. The message names the cause."""


@dataclass(frozen=True)
class Finding:
    """One fault. The fields but `repro` are those of a finding in the JSON report."""

    id: str
    overload: str
    check: str
    symptom: str
    message: str
    when: list[str]
    dtypes: list[str]
    cases: int
    repro: str


@dataclass(frozen=True)
class Report:
    """The outcome of a run. `str` gives the text that `assay run` prints."""

    ok: bool
    findings: list[Finding]
    text: str = field(repr=False)
    json: dict[str, Any] = field(repr=False)
    """What `assay run --json` writes."""

    @property
    def summary(self) -> dict[str, Any]:
        """The number of `cases`, and of those `passed`, `failed`, `expected` and `not_run`."""
        return dict(self.json["summary"])

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.text


class Findings(AssertionError):  # noqa: N818
    """The kernel is wrong, or an expectation is stale. `report` has the details."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
