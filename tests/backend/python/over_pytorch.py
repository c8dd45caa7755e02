"""All of ATen as a Python backend: what is wrong here and not in `torch` is the bridge's fault."""

from collections.abc import Callable
from typing import Any

import torch

from assay._bridge.schemas import read_table

CAPABILITIES = ["strided", "views", "validate"]
from_dlpack = torch.from_dlpack


def translated(name: str, value: Any) -> Any:
    if value is not None and name == "generator":
        return torch.Generator().manual_seed(value)
    return getattr(torch, value, value) if isinstance(value, str) and name != "device" else value


def function_for(overload: str) -> Callable[..., Any]:
    operator, _, suffix = overload.partition(".")

    def call(*positional: Any, **keywords: Any) -> Any:
        function = getattr(getattr(torch.ops.aten, operator), suffix or "default")
        try:
            return function(*positional, **{k: translated(k, v) for k, v in keywords.items()})
        except NotImplementedError:
            raise
        except RuntimeError as error:
            raise ValueError(error) from error

    return call


def to_host(array: torch.Tensor) -> torch.Tensor:
    return array.detach().resolve_conj()


def vjp(function: Callable[..., Any], primals: list[Any], cotangents: list[Any]) -> Any:
    return torch.func.vjp(function, *primals)[1](cotangents)


OPERATORS = {name: function_for(name) for name in read_table()}
