"""As much of each overload's schema as it takes to call a Python function by it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .abi import MEMORY_FORMATS
from .errors import unknown_name

SHARED_FOLDER = Path(__file__).resolve().parents[2]  # For the copy that workers import.
REQUIRED = object()
WITHOUT_HISTORY = re.compile(r"detach_?|new_zeros|\w+_like")


class Parameter(NamedTuple):
    name: str
    type: str
    keyword_only: bool
    written: bool
    default: object  # REQUIRED, unless the parameter is keyword-only and has one.


@dataclass
class Schema:
    name: str
    text: str
    parameters: list[Parameter]
    results: list[str]  # Their types.

    @property
    def writes(self) -> bool:
        return any(parameter.written for parameter in self.parameters)

    @property
    def detaches(self) -> bool:
        """Whether its results have no history, whatever its arguments have."""
        return WITHOUT_HISTORY.fullmatch(self.name) is not None


def parameter_of(fields: dict[str, Any]) -> Parameter:
    default = fields.get("default", REQUIRED) if fields["keyword_only"] else REQUIRED
    if fields["type"].startswith("MemoryFormat") and isinstance(default, int):
        default = MEMORY_FORMATS[default]
    return Parameter(**{**fields, "default": default})


def read_table(folder: Path = SHARED_FOLDER) -> dict[str, Schema]:
    """Each overload's schema, by its name. The build has parsed them."""
    return {
        name: Schema(
            name,
            fields["text"].removeprefix("aten::"),
            [parameter_of(parameter) for parameter in fields["parameters"]],
            fields["results"],
        )
        for name, fields in json.loads((folder / "schemas.json").read_text("utf-8")).items()
    }


def unknown_overload(given: object, known: list[str]) -> str:
    operator = str(given).partition(".")[0]
    siblings = [name for name in known if name.partition(".")[0] == operator]
    if siblings:
        return f"unknown overload {given!r}; did you mean {' or '.join(map(repr, siblings))}?"
    return unknown_name("overload", given, known)
