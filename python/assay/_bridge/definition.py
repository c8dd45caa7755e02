"""Imports the user's file, and checks what it declares. docs/python.md describes the names."""

from __future__ import annotations

import fnmatch
import inspect
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from . import abi, schemas
from .errors import BridgeError, unknown_name
from .spelling import refuse_near_misses

Function = Callable[..., Any]
Setting = TypeVar("Setting", str, int)

# Not the file's own name, which may well be that of the library that it imports.
MODULE_NAME = "assay_backend"


@dataclass
class Operator:
    schema: schemas.Schema
    function: Function
    unnamed: set[str]  # The keywords with a default that the function does not list.
    dtypes: set[str] | None  # None leaves them to be found out by trying.
    limits: str = ""


@dataclass
class Definition:
    name: str
    version: str
    device: str
    max_rank: int
    max_workers: int
    capabilities: set[str]
    operators: dict[str, Operator]
    from_dlpack: Function | None
    from_buffer: Function | None
    to_host: Function | None
    vjp: Function | None
    manual_seed: Function | None


def import_file(path: Path, source: bytes) -> ModuleType:
    """Runs the file as Python runs a script, but for its `__name__`."""
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    module.__file__ = str(path)
    sys.path[0] = str(path.parent)
    sys.argv = [str(path)]
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def hook(module: ModuleType, name: str) -> Function | None:
    found = getattr(module, name, None)
    if found is not None and not callable(found):
        raise BridgeError(f"`{name}` must be a function, not {type(found).__name__}")
    return found


def setting(module: ModuleType, name: str, default: Setting) -> Setting:
    value = getattr(module, name, default)
    if not isinstance(value, type(default)):
        raise BridgeError(f"{name} must be {type(default).__name__}, not {type(value).__name__}")
    return value


def names_in(declared: object, where: str, kind: str, known: Collection[str]) -> set[str]:
    if isinstance(declared, str) or not isinstance(declared, Iterable):
        raise BridgeError(f"{where} must be a list of names, not {type(declared).__name__}")
    names = list(declared)
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise BridgeError(f"{where}: {unknown_name(kind, name, known)} ({', '.join(known)})")
    return set(names)


def configure(function: Function, options: dict[str, str]) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(**options)
    except TypeError as error:
        raise BridgeError(f"the options do not fit configure{signature}: {error}") from None
    function(**options)


def unnamed_keywords(schema: schemas.Schema, function: Function, title: str) -> set[str]:
    """Also refuses a function that no call of the overload could reach."""
    keywords = [each for each in schema.parameters if each.keyword_only]
    optional = {each.name for each in keywords if each.default is not schemas.REQUIRED}
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):
        return optional
    takes_all = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    unnamed = set() if takes_all else optional - signature.parameters.keys()
    try:
        signature.bind(
            *[None] * (len(schema.parameters) - len(keywords)),
            **{each.name: None for each in keywords if each.name not in unnamed},
        )
    except TypeError as error:
        raise BridgeError(
            f"{title} takes {signature}, which does not fit {schema.text}: {error}"
        ) from None
    return unnamed


def dtypes_by_overload(module: ModuleType, overloads: list[str]) -> dict[str, set[str]]:
    declared = getattr(module, "DTYPES", None)
    if declared is None:
        return {}
    chosen: dict[str, set[str]] = {}
    for pattern, names in (declared if isinstance(declared, Mapping) else {"*": declared}).items():
        dtypes = names_in(names, "DTYPES", "dtype", abi.DTYPES)
        matches = fnmatch.filter(overloads, str(pattern))
        if not matches:
            raise BridgeError(f"DTYPES: {pattern!r} matches nothing in OPERATORS")
        chosen = dict.fromkeys(matches, dtypes) | chosen
    if missing := [name for name in overloads if name not in chosen]:
        raise BridgeError(f"DTYPES has no entry for {missing[0]!r}; end it with one for '*'")
    return chosen


def limits_by_overload(module: ModuleType, overloads: list[str]) -> dict[str, str]:
    """The terms of every key that matches. The harness checks them."""
    declared = getattr(module, "LIMITS", {})
    if not isinstance(declared, Mapping):
        raise BridgeError("LIMITS must be a dict, such as {'mm': 'K%16=0'}")
    limits = dict.fromkeys(overloads, "")
    for pattern, given in declared.items():
        terms = given if isinstance(given, list | tuple) else [given]
        if not all(isinstance(term, str) for term in terms):
            raise BridgeError(f"LIMITS[{pattern!r}] must be a string of terms, such as 'K%16=0'")
        matches = fnmatch.filter(overloads, str(pattern))
        if not matches:
            raise BridgeError(f"LIMITS: {pattern!r} matches nothing in OPERATORS")
        for name in matches:
            limits[name] = " ".join([limits[name], *terms])
    return limits


def operators_of(module: ModuleType) -> dict[str, Operator]:
    functions = getattr(module, "OPERATORS", None)
    if not isinstance(functions, Mapping) or not functions:
        raise BridgeError(
            "the file must define OPERATORS, a dict from overload names to functions, "
            "such as {'exp': numpy.exp}"
        )
    table = schemas.read_table()
    for name, function in functions.items():
        if name not in table:
            raise BridgeError(f"OPERATORS: {schemas.unknown_overload(name, sorted(table))}")
        if not callable(function):
            raise BridgeError(f"OPERATORS[{name!r}] is {type(function).__name__}, not a function")
    dtypes = dtypes_by_overload(module, list(functions))
    limits = limits_by_overload(module, list(functions))
    operators = {}
    for name, function in functions.items():
        schema = table[name]
        unnamed = unnamed_keywords(schema, function, f"OPERATORS[{name!r}]")
        operators[name] = Operator(schema, function, unnamed, dtypes.get(name), limits[name])
    return operators


def load(path: Path, options: dict[str, str]) -> Definition:
    source = path.read_bytes()
    module = import_file(path, source)
    if configure_hook := hook(module, "configure"):
        configure(configure_hook, options)
    refuse_near_misses(vars(module), source)
    if options and not configure_hook:
        raise BridgeError(f"unknown option {min(options)!r}: the file defines no `configure`")
    operators = operators_of(module)
    declared = getattr(module, "CAPABILITIES", [])
    capabilities = names_in(declared, "CAPABILITIES", "capability", abi.CAPABILITIES)
    if any(operator.schema.writes for operator in operators.values()):
        capabilities.add("mutate")
    from_dlpack, from_buffer = hook(module, "from_dlpack"), hook(module, "from_buffer")
    if from_dlpack and from_buffer:
        raise BridgeError("the file defines both `from_dlpack` and `from_buffer`; keep one")
    if not from_dlpack and not from_buffer and "numpy" in sys.modules:
        from_buffer = sys.modules["numpy"].asarray
    return Definition(
        name=setting(module, "NAME", path.stem),
        version=setting(module, "VERSION", ""),
        device=setting(module, "DEVICE", "cpu"),
        max_rank=setting(module, "MAX_RANK", 0),
        max_workers=setting(module, "MAX_WORKERS", 0),
        capabilities=capabilities,
        operators=operators,
        from_dlpack=from_dlpack,
        from_buffer=from_buffer,
        to_host=hook(module, "to_host"),
        vjp=hook(module, "vjp"),
        # A file may well keep a number under this name.
        manual_seed=seeder if callable(seeder := getattr(module, "manual_seed", None)) else None,
    )
