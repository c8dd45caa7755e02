"""The way by which a call on the host's tensors reaches a backend."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._bridge import abi
from .._bridge.schemas import Schema
from .._bridge.table import Declaration


@dataclass
class Call:
    operator: Any
    positional: tuple[Any, ...]
    keywords: dict[str, Any]

    def __call__(self) -> Any:
        return self.operator(*self.positional, **self.keywords)

    def leaves(self) -> list[Any]:
        return list(pytree.tree_leaves((self.positional, self.keywords)))

    def tensors(self) -> list[torch.Tensor]:
        return [leaf for leaf in self.leaves() if isinstance(leaf, torch.Tensor)]

    def on(self, tensors: Iterable[torch.Tensor]) -> Call:
        """With these in the place of its own."""
        remaining = iter(tensors)
        arguments = (self.positional, self.keywords)
        replaced = pytree.tree_map_only(torch.Tensor, lambda _: next(remaining), arguments)
        return Call(self.operator, *replaced)

    def key(self) -> str:
        """Equal for two calls that differ only in the elements of their tensors."""

        def shown(tensor: torch.Tensor) -> object:
            return tensor.dtype, tensor.shape, tensor.stride(), tensor.requires_grad

        return repr((self.operator, self.on(map(shown, self.tensors()))))


class Route:
    declaration: Declaration
    served_by = ""
    """Of the latest call, if there are several ways."""

    def run(self, call: Call) -> Any:
        """Gives results on the host, and leaves in the call's tensors what was written to them."""
        raise NotImplementedError

    def kernel(self, overload: str) -> str:
        return "native"

    def limits(self, schema: Schema) -> Sequence[str]:
        return []


def capabilities(*names: str) -> int:
    return sum(abi.CAPABILITIES[name] for name in names)


def without_generator(schema: Schema) -> list[str]:
    """No graph can hold one."""
    return [f"!{it.name}:given" for it in schema.parameters if it.type.startswith("Generator")]
