"""The plug-in for a route. Its tensors lie on the host, between guards."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._bridge import abi, schemas
from .._bridge.backend import results_in
from .._bridge.errors import BridgeError, encode, status_of
from .._bridge.hosting import call_program
from .._bridge.schemas import Schema
from .._bridge.table import Table
from .._torch.tensors import Held, TorchTensors, unwrapped
from .route import Call, Route

MESSAGE_LINES = 4  # A compiler's error goes on to list the graph.


def operator_of(schema: Schema) -> Any:
    name, _, overload = schema.name.partition(".")
    return getattr(getattr(torch.ops.aten, name, None), overload or "default", None)


def takes_numbers(schema: Schema) -> bool:
    """In the place of tensors, when it is called from Python."""
    return bool(torch._C._should_allow_numbers_as_tensors(schema.name.partition(".")[0]))


def call_of(schema: Schema, arguments: list[Any]) -> Call:
    pairs = list(zip(schema.parameters, arguments, strict=True))
    has_number = any(it.type == "Tensor" and not torch.is_tensor(value) for it, value in pairs)
    if has_number and not takes_numbers(schema):
        raise NotImplementedError(f"Python cannot pass {schema.name} a number for a tensor")
    return Call(
        operator_of(schema),
        tuple(value for it, value in pairs if not it.keyword_only),
        {it.name: value for it, value in pairs if it.keyword_only},
    )


def in_memory(result: torch.Tensor) -> Held:
    return Held(result.to_dense().resolve_conj().resolve_neg())


class RoutedBackend(TorchTensors):
    """As _bridge/table.py has it."""

    def __init__(self, route: Route, wording: ctypes.CDLL) -> None:
        super().__init__(torch.device("cpu"))
        self.declaration = route.declaration
        self._route = route
        self._wording = wording
        self._schemas = schemas.read_table()

    def lookup(self, name: str) -> Schema | None:
        schema = self._schemas.get(name)
        return schema if schema is not None and operator_of(schema) is not None else None

    def supports(self, schema: Schema, dtype: abi.Dtype) -> bool:
        raise AssertionError("a route declares no dtypes")

    def kernel(self, schema: Schema) -> str:
        return self._route.kernel(schema.name)

    def limits(self, schema: Schema) -> str:
        terms = list(self._route.limits(schema))
        if sum(it.type == "Tensor" for it in schema.parameters) > 1 and not takes_numbers(schema):
            terms.append("!*:number")
        return " ".join(terms)

    def served_by(self) -> str:
        return self._route.served_by

    def call(self, schema: Schema, arguments: list[Any]) -> list[Any]:
        self._route.served_by = ""
        pairs = list(zip(schema.parameters, arguments, strict=True))
        values = [self._value_of(*pair) for pair in pairs]
        with self._sorting_errors():
            returned = self._route.run(call_of(schema, values))
            written = {parameter.type: given for parameter, given in pairs if parameter.written}
            if written and all(result in written for result in schema.results):
                returned = [unwrapped(written[result]) for result in schema.results]
            else:
                returned = results_in(returned, schema)
            return list(pytree.tree_map_only(torch.Tensor, in_memory, returned))

    def grad(
        self, outputs: list[Held], cotangents: list[Held], inputs: list[Held], create_graph: bool
    ) -> list[Held | None]:
        # PyTorch refuses a constant output, whose gradient is simply zero.
        pairs = zip(unwrapped(outputs), unwrapped(cotangents), strict=True)
        varying = [(output, cotangent) for output, cotangent in pairs if output.requires_grad]
        if not varying or not inputs:
            return [None] * len(inputs)
        roots, seeds = zip(*varying, strict=True)
        with self._sorting_errors():
            gradients = torch.autograd.grad(
                roots,
                unwrapped(inputs),
                seeds,
                retain_graph=True,
                create_graph=create_graph,
                allow_unused=True,
            )
            return [None if each is None else in_memory(each) for each in gradients]

    def _value_of(self, parameter: schemas.Parameter, argument: Any) -> Any:
        if parameter.type.startswith("Generator") and argument is not None:
            return torch.Generator(self.declaration.device).manual_seed(argument)
        return unwrapped(argument)

    @contextlib.contextmanager
    def _sorting_errors(self) -> Iterator[None]:
        """As in the adapter: RuntimeError serves every purpose, so the words decide."""
        try:
            yield
        except BridgeError:
            raise
        except Exception as error:
            status = status_of(error)
            if status == abi.Status.INVALID_ARGUMENT or (
                status == abi.Status.FAILED and isinstance(error, RuntimeError)
            ):
                status = abi.Status(self._wording.assay_status_by_wording(encode(str(error))))
            lines = f"{type(error).__name__}: {error}".splitlines()
            raise BridgeError("\n".join(lines[:MESSAGE_LINES]), status) from None


def serve(route: Route, program: list[str]) -> int:
    """Runs the program as hosting.py does. Our libraries lie beside its own."""
    folder = Path(program[0]).parent
    plugin = folder / "libassay_python.so"
    wording = ctypes.CDLL(str(folder / "libassay_wording.so"))
    # The table owns the callbacks, and must outlive the program.
    _table = Table(plugin, lambda _: RoutedBackend(route, wording))
    return call_program(program, plugin)
