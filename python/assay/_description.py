"""Checks what a user says of a kernel, and writes it as opinfo/kernels/description.h reads it."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import torch

from ._bridge.errors import unknown_name
from ._formulas import Formula
from ._library import Json
from ._parameters import Choice, Constant, Operand, Parameter, Size, parameter_of
from ._report import Error
from ._shapes import Dim, T, is_size
from ._torch import wire

if TYPE_CHECKING:
    from ._kernel import Kernel

Sizes = range | list[int]

MOST_DIMENSIONS, MOST_PARAMETERS = 16, 32


def sizes_in(given: object, name: str) -> Sizes:
    if isinstance(given, Dim):
        return given.sizes
    items: Any = given if isinstance(given, list | tuple | set | range) else [given]
    if not 0 < len(items) <= 2**16 or not all(map(is_size, items)):
        raise Error(f"the dimension {name} must be a size, a list of sizes or a Dim, not {given!r}")
    return sorted(set(items))


def names_in(given: str | Iterable[str], keyword: str, known: Collection[str]) -> list[str]:
    if not isinstance(given, Iterable):
        raise Error(f"`{keyword}` must be a list of names ({', '.join(known)}), not {given!r}")
    names = [given] if isinstance(given, str) else list(given)
    for name in names:
        if name not in known:
            raise Error(f"`{keyword}`: {unknown_name('tensor', name, known)} ({', '.join(known)})")
    return names


def dtypes_in(given: Any) -> list[torch.dtype]:
    if given is None:
        return [torch.get_default_dtype()]
    dtypes = list(given) if isinstance(given, list | tuple | set) else [given]
    if not dtypes:
        raise Error("`dtypes` is empty")
    for dtype in dtypes:
        wire.require_dtype(dtype, "an entry of `dtypes`")
        if wire.carrier_of(dtype) != dtype:
            raise Error(f"`dtypes` cannot have {dtype}; give it to a tensor, as T(..., dtype=...)")
    return list(dict.fromkeys(dtypes))


def table_in(given: object, keyword: str, example: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise Error(f"`{keyword}` must be a dict, such as {example}, not {given!r}")
    for name in given:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise Error(f"`{keyword}` has the key {name!r}, which is no name in ASCII")
    return given


class Description:
    """Of a kernel that has a reference of its own."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.dtypes = dtypes_in(kernel.dtypes)
        args = table_in(kernel.args, "args", '{"x": T("M N")}')
        self.parameters: dict[str, Parameter] = {
            name: parameter_of(name, value, self.dtypes) for name, value in args.items()
        }
        self.operands = {
            name: each for name, each in self.parameters.items() if isinstance(each, Operand)
        }
        self._find_case_dtype()
        where = [kernel.where] if isinstance(kernel.where, str) else kernel.where
        if not isinstance(where, Iterable):
            raise Error(f'`where` must be a list such as ["H % G == 0"], not {where!r}')
        self.relations = [Formula(text, "`where`") for text in where]
        self.dimensions = self._read_dimensions(args)
        self.grad = names_in(kernel.grad, "grad", self.operands)
        self.mutates = names_in(kernel.mutates, "mutates", self.operands)
        self.may_overwrite = names_in(
            kernel.may_overwrite, "may_overwrite", [*self.operands, "cotangent"]
        )
        self._check_roles()
        if len(self.dimensions) > MOST_DIMENSIONS or len(self.drawn) > MOST_PARAMETERS:
            raise Error(
                f"a kernel can have {MOST_DIMENSIONS} dimensions, and {MOST_PARAMETERS} arguments "
                "that are not constants"
            )

    def _find_case_dtype(self) -> None:
        """A case takes its dtype from a tensor: the first one, if each has its own."""
        required = [each for each in self.operands.values() if not each.optional]
        if not required:
            raise Error('`args` needs a tensor that is always there, such as {"x": T("M N")}')
        if all(each.dtype for each in required):
            first = required[0]
            if any(each.dtype is None for each in self.operands.values()):
                raise Error(f"only optional tensors have the case's dtype; give it to {first.name}")
            self.dtypes = [wire.carrier_of(first.dtypes[0])]
            self.leader = first.name
        else:
            self.leader = ""

    def _read_dimensions(self, args: Mapping[str, Any]) -> dict[str, Sizes]:
        dims = table_in(self.kernel.dims or {}, "dims", '{"N": Dim(max=8192)}')
        operands = self.operands.values()
        shaped = [name for each in operands for axis in each.axes for name in axis.names]
        limits = [name for each in operands for it in each.whole_limits for name in it.names]
        related = [name for relation in self.relations for name in relation.names]
        passed = [name for name, value in args.items() if isinstance(value, Dim)]
        known = {*shaped, *dims, *args}
        for place, names in (("`below` or `values`", limits), ("`where`", related)):
            if unknown := [name for name in names if name not in known]:
                raise Error(f"{place}: {unknown_name('dimension', unknown[0], {*shaped, *dims})}")
        used = dict.fromkeys([*shaped, *limits, *related, *passed])
        if unused := [name for name in dims if name not in used]:
            raise Error(f"`dims`: {unknown_name('dimension', unused[0], used)} ({', '.join(used)})")
        for name in used.keys() & args.keys():
            if name in dims or isinstance(args[name], T):
                raise Error(f"{name} names both a dimension and an argument; keep one of them")
            self.parameters[name] = Size()
        return {name: sizes_in(args.get(name, dims.get(name, Dim())), name) for name in used}

    def _check_roles(self) -> None:
        if flat := [name for name in self.grad if not self.operands[name].has_gradient]:
            raise Error(f"`grad` has {flat[0]}, whose dtype has no gradient")
        if any(it.is_complex for name in self.mutates for it in self.operands[name].dtypes):
            raise Error("`mutates` cannot have a complex tensor")
        batch = self.kernel.batch_invariant
        if batch is None:
            return
        if batch not in self.dimensions:
            raise Error(f"`batch_invariant`: {unknown_name('dimension', batch, self.dimensions)}")
        for each in self.operands.values():
            tied = [axis for axis in each.axes if axis.words != [batch]] + each.whole_limits
            if any(batch in formula.names for formula in tied):
                raise Error(f"{each.name} has {batch} in a formula, so no row can be taken alone")

    def place_of(self, dimension: str) -> tuple[str, int] | None:
        """The tensor and axis that show its size. Otherwise a call holds it as a number."""
        for name, each in self.operands.items():
            words = [axis.words for axis in each.axes]
            if [dimension] in words and not each.optional and dimension not in self.parameters:
                return name, words.index([dimension])
        return None

    @functools.cached_property
    def drawn(self) -> list[str]:
        """The parameters of the harness's calls."""
        names = [name for name, each in self.parameters.items() if not isinstance(each, Constant)]
        hidden = [name for name in self.dimensions if not self.place_of(name)]
        return list(dict.fromkeys(names + hidden))

    def writes(self, name: str) -> bool:
        return name in self.mutates or name in self.may_overwrite

    def values_of(self, drawn: Mapping[str, Any]) -> dict[str, Any]:
        """The kernel's arguments, from the harness's."""
        values = {}
        for name, parameter in self.parameters.items():
            value = parameter.value if isinstance(parameter, Constant) else drawn[name]
            if isinstance(parameter, Choice):
                value = parameter.values[value]
            elif isinstance(parameter, Operand) and parameter.dtype and value is not None:
                value = value.to(parameter.dtype)
            values[name] = value
        return values

    def sizes_in(self, drawn: Mapping[str, Any]) -> dict[str, int]:
        places = {name: self.place_of(name) for name in self.dimensions}
        return {
            name: drawn[place[0]].shape[place[1]] if place else drawn[name]
            for name, place in places.items()
        }

    def to_json(self) -> Json:
        implied = [
            Formula(text, name) for name, each in self.operands.items() for text in each.relations()
        ]
        return {
            "dimensions": [limits_of(*each) for each in self.dimensions.items()],
            "dtypes": list(map(wire.name_of, self.dtypes)),
            "parameters": [{"name": name} | self._parameter_json(name) for name in self.drawn],
            "relations": [
                {"text": each.text, "formula": each.words, "implied": each in implied}
                for each in self.relations + implied
            ],
            "validates": bool(self.kernel.validates),
            "overwrites_cotangents": "cotangent" in self.may_overwrite,
            "has_promises": bool(self.kernel.deterministic or self.kernel.batch_invariant),
        }

    def _parameter_json(self, name: str) -> Json:
        parameter = self.parameters.get(name)
        if isinstance(parameter, Choice):
            return {"words": list(parameter.values)}
        if not isinstance(parameter, Operand):
            return {}
        form = parameter.to_json() | {
            "differentiated": name in self.grad,
            "mutated": name in self.mutates,
            "overwritable": name in self.may_overwrite,
        }
        if name == self.leader:
            del form["dtype"]
        return {"tensor": form}


def limits_of(name: str, sizes: Sizes) -> Json:
    step, listed = (sizes.step, []) if isinstance(sizes, range) else (1, sizes)
    return {"name": name, "least": sizes[0], "most": sizes[-1], "step": step, "listed": listed}
