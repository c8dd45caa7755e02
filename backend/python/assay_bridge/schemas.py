"""As much of each overload's schema as it takes to call a Python function by it."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .abi import MEMORY_FORMATS
from .errors import unknown_name

FOLDER = Path(__file__).resolve().parent.parent / "schemas"
REQUIRED = object()
DTYPE_DEFAULTS = {"4": "int64"}
WITHOUT_HISTORY = re.compile(r"detach_?|new_zeros|\w+_like")


class Parameter(NamedTuple):
    name: str
    type: str
    keyword_only: bool
    default: object  # REQUIRED, unless the parameter is keyword-only and has one.

    @property
    def written(self) -> bool:
        return "!" in self.type


@dataclass
class Schema:
    name: str
    text: str
    parameters: list[Parameter]
    results: list[str]  # Their types.

    @property
    def writes(self) -> bool:
        return "!" in self.text

    @property
    def detaches(self) -> bool:
        """Whether its results have no history, whatever its arguments have."""
        return WITHOUT_HISTORY.fullmatch(self.name) is not None


def items_of(text: str) -> list[str]:
    """Splits at the commas that are not within a default such as [0, 1]."""
    return re.split(r", (?![^\[]*\])", text) if text else []


def default_of(type_name: str, text: str) -> object:
    if text == "None":
        return None
    if type_name.startswith("MemoryFormat"):
        return MEMORY_FORMATS[int(text)]
    return DTYPE_DEFAULTS[text] if type_name.startswith("ScalarType") else ast.literal_eval(text)


def parse(text: str) -> Schema:
    head, _, results = text.rpartition(") -> ")
    name, _, listed = head.partition("(")
    parameters = []
    keyword_only = False
    for item in items_of(listed):
        if item == "*":
            keyword_only = True
            continue
        declared, _, default = item.partition("=")
        type_name, _, parameter = declared.rpartition(" ")
        value = default_of(type_name, default) if keyword_only and default else REQUIRED
        parameters.append(Parameter(parameter, type_name, keyword_only, value))
    results = results[1:-1] if results.startswith("(") else results
    return Schema(name, text, parameters, [item.split(" ")[0] for item in items_of(results)])


def read_texts() -> dict[str, str]:
    """Each overload's schema, by its name."""
    lines = [line for path in FOLDER.glob("*.txt") for line in path.read_text().splitlines()]
    texts = [line.removeprefix("core ") for line in lines if re.match(r"\w", line)]
    return {text.partition("(")[0]: text for text in texts}


def unknown_overload(given: object, known: list[str]) -> str:
    operator = str(given).partition(".")[0]
    siblings = [name for name in known if name.partition(".")[0] == operator]
    if siblings:
        return f"unknown overload {given!r}; did you mean {' or '.join(map(repr, siblings))}?"
    return unknown_name("overload", given, known)
