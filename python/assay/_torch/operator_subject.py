"""A kernel for an overload of the catalogue, which has its own samples and oracle."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from .._bridge import abi, definition, schemas
from .._bridge.backend import bind, results_in
from .._bridge.errors import BridgeError, message_of
from .._description import dtypes_in, sizes_in, table_in
from .._kernel import Kernel
from .._library import Json, prefix
from .._report import Error
from .._shapes import Dim
from .memory import Objection, Watch

NOT_WITH_OP = ("args", "where", "mutates", "may_overwrite", "batch_invariant")


def with_torch_default(parameter: schemas.Parameter) -> schemas.Parameter:
    if parameter.type.startswith("MemoryFormat") and isinstance(parameter.default, str):
        return parameter._replace(default=getattr(torch, parameter.default))
    return parameter


def terms_of(name: str, sizes: object) -> str:
    """An entry of `dims`, as the harness takes a backend's limits."""
    if not isinstance(sizes, Dim):
        return "|".join(f"{name}={size}" for size in sizes_in(sizes, name))
    terms = [f"{name}>={sizes.min}"] * (sizes.min > 0)
    terms += [f"{name}<={sizes.max}"] * (sizes.max is not None)
    return " ".join(terms + [f"{name}%{sizes.multiple_of}=0"] * (sizes.multiple_of > 1))


class OperatorSubject:
    keeps_graph = True

    def __init__(self, kernel: Kernel, device: torch.device) -> None:
        if given := [name for name in (*NOT_WITH_OP, "deterministic") if getattr(kernel, name)]:
            raise Error(f"`{given[0]}` needs `reference`; with `op`, the catalogue has the cases")
        self.overload = str(kernel.op).removeprefix("aten::").removesuffix(".default")
        table = schemas.read_table(prefix() / "share/assay/python")
        if self.overload not in table:
            raise Error(f"`op`: {schemas.unknown_overload(self.overload, sorted(table))}")
        schema = table[self.overload]
        schema.parameters = list(map(with_torch_default, schema.parameters))
        try:
            unnamed = definition.unnamed_keywords(schema, kernel.kernel, "the kernel")
        except BridgeError as error:
            raise Error(str(error)) from None
        self._operator = definition.Operator(schema, kernel.kernel, unnamed, None)
        self._device = device
        self._validates = kernel.validates
        dims = table_in(kernel.dims or {}, "dims", '{"K": Dim(multiple_of=16)}')
        self.limits = " ".join(terms_of(*entry) for entry in dims.items())
        self.dtypes = dtypes_in(kernel.dtypes)
        self.written = [parameter.written for parameter in schema.parameters]
        self.objections: list[Objection] = []
        self.capabilities = (
            abi.CAPABILITIES["strided"]
            | abi.CAN_SEED
            | (abi.CAPABILITIES["mutate"] if schema.writes else 0)
            | (abi.CAPABILITIES["validate"] if kernel.validates else 0)
            | (abi.CAN_AUTOGRAD if kernel.grad else 0)
        )

    def to_json(self) -> Json:
        return {"op": self.overload}

    def statement(self, arguments: list[Any]) -> Callable[[], Any]:
        pairs = zip(self._operator.schema.parameters, arguments, strict=True)
        return bind(self._operator, [self._value_of(*pair) for pair in pairs], [])

    def call(self, arguments: list[Any], watch: Watch) -> list[Any]:
        schema = self._operator.schema
        pairs = list(zip(schema.parameters, arguments, strict=True))
        statement = self.statement(arguments)
        try:
            with watch:
                returned = statement()
        except (RuntimeError, AssertionError) as error:
            if not self._validates:
                raise
            # These are how a launcher, or PyTorch beneath it, refuses a call.
            raise BridgeError(message_of(error).decode(), abi.Status.INVALID_ARGUMENT) from error
        written = {parameter.type: argument for parameter, argument in pairs if parameter.written}
        if written and all(result in written for result in schema.results):
            return [written[result] for result in schema.results]
        return results_in(returned, schema)

    def _value_of(self, parameter: schemas.Parameter, argument: Any) -> Any:
        if parameter.type.startswith("Generator") and argument is not None:
            return torch.Generator(self._device).manual_seed(argument)
        return argument

    def gradient(self, gradient: torch.Tensor | None) -> torch.Tensor | None:
        return gradient

    def object(self, objections: list[Objection]) -> None:
        if objections:
            raise BridgeError(objections[0].text)

    def answer(self, question: Json) -> Json:
        raise AssertionError("the oracle answers for the catalogue")
