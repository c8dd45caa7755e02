"""Finds a declaration whose name is misspelt, and which would otherwise be ignored in silence.

A file's own helpers and variables may well resemble the known names. What sets them apart is that
the file uses them, whereas a declaration is there only for Assay to read.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Mapping

from . import abi
from .errors import BridgeError

# These are everyday names in a script, whether or not it uses them.
ORDINARY_NAMES = {"device", "dtype", "name", "operator", "version", "vhp"}
LETTERS_PER_TYPO = 4
SHORT_NAME = 4


def is_function(value: object) -> bool:
    return callable(value) and not isinstance(value, type)


def is_text(value: object) -> bool:
    return isinstance(value, str)


def is_integer(value: object) -> bool:
    return isinstance(value, int)


def is_table(value: object) -> bool:
    return isinstance(value, Mapping)


def is_names(value: object) -> bool:
    """Whether it is a string, a collection of strings, or a dict of such collections."""
    if isinstance(value, Mapping):
        return all(is_names(each) and not is_text(each) for each in value.values())
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(is_text, value))
    return is_text(value)


# Each name that Assay reads, with a test of whether a value could be meant for it.
KNOWN_NAMES: dict[str, Callable[[object], bool]] = {
    "OPERATORS": is_table,
    "DTYPES": is_names,
    "CAPABILITIES": is_names,
    "LIMITS": is_table,
    "NAME": is_text,
    "VERSION": is_text,
    "DEVICE": is_text,
    "MAX_RANK": is_integer,
    "MAX_WORKERS": is_integer,
    "configure": is_function,
    "from_dlpack": is_function,
    "from_buffer": is_function,
    "to_host": is_function,
    "vjp": is_function,
    "manual_seed": is_function,
}


@functools.cache
def within_typos(left: str, right: str, typos: int) -> bool:
    """A typo adds, drops or changes one letter, or swaps two neighbours."""
    if abs(len(left) - len(right)) > typos:
        return False
    if not left or not right:
        return True
    if left[0] == right[0]:
        return within_typos(left[1:], right[1:], typos)
    mended = [(left[1:], right), (left, right[1:]), (left[1:], right[1:])]
    if left[:2] == right[:2][::-1]:
        mended.append((left[2:], right[2:]))
    return any(within_typos(*pair, typos - 1) for pair in mended)


def resembles(name: str, known: str) -> bool:
    """Case and inner underscores do not count."""
    if name.startswith("_") or name in ORDINARY_NAMES:
        return False
    given, wanted = (each.replace("_", "").lower() for each in (name, known))
    # With another first letter a short name is another word, such as `jvp` or `SAME`.
    if len(wanted) <= SHORT_NAME and given[0] != wanted[0]:
        return False
    return within_typos(given, wanted, max(1, len(wanted) // LETTERS_PER_TYPO))


def updated_in_place(node: ast.AST) -> ast.expr | None:
    """The `x` of `x.append(...)` or `x[key] = ...`, which build `x` up and are no use of it."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend" | "add" | "update"))):
            return target
        case ast.Subscript(target, _, ast.Store()):
            return target
    return None


def unused_names(source: bytes) -> set[str]:
    """The names that the file itself makes up, by assignment, `def` or `as`, and never reads."""
    nodes = list(ast.walk(ast.parse(source)))
    updates = set(map(updated_in_place, nodes))
    defined, read = set(), set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.alias(_, str(name)):
                defined.add(name)
            case ast.Name(name, ast.Load()) if node not in updates:
                read.add(name)
    return defined - read


def is_unmistakable(known: str, value: object) -> bool:
    """Whether the value is meant for `known`, even if the file imports it or uses it too."""
    if known == "CAPABILITIES" and isinstance(value, list | tuple | set | frozenset):
        return not abi.CAPABILITIES.keys().isdisjoint(value)
    return known == "OPERATORS"  # No file works without it.


def refuse_near_misses(namespace: Mapping[str, object], source: bytes) -> None:
    """Raises if the file lacks a known name, and has a near miss of it instead."""
    for known, fits in KNOWN_NAMES.items():
        if known in namespace:
            continue
        for name, value in namespace.items():
            if not resembles(name, known) or not fits(value):
                continue
            if is_unmistakable(known, value) or name in unused_names(source):
                raise BridgeError(
                    f"the file defines `{name}`, which Assay does not read; did you mean "
                    f"`{known}`? If not, begin its name with an underscore"
                )
