"""A backend of torch.compile. Each call is a graph of one operator."""

from __future__ import annotations

import importlib
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch._dynamo

from .._bridge import abi
from .._bridge.errors import BridgeError, unknown_name
from .._bridge.hosting import HostError
from .._bridge.schemas import Schema
from .._bridge.table import Declaration
from .route import Call, Route, capabilities, without_generator


def apply(operator: Any, positional: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, bool]:
    """The call's result, and whether Dynamo traced it."""
    return operator(*positional, **keywords), torch.compiler.is_dynamo_compiling()


class CompiledRoute(Route):
    def __init__(self, name: str) -> None:
        names = torch._dynamo.list_backends(exclude_tags=())
        if name not in names:
            raise HostError(f"compile: {unknown_name('backend', name, names)} ({', '.join(names)})")
        self._compiler = torch._dynamo.lookup_backend(name)
        if name == "inductor":
            # It takes seconds, which each forked worker would spend anew.
            importlib.import_module("torch._inductor.compile_fx")
        self._name = name
        self._key = ""
        # The harness differentiates one graph several times.
        torch._functorch.config.donated_buffer = False
        self.declaration = Declaration(
            name=f"torch.compile({name})",
            version=str(torch.__version__),
            device="cpu",
            capabilities=capabilities("strided", "mutate", "expensive_shapes")
            | abi.CAN_AUTOGRAD
            | abi.CAN_SEED,
            declares_dtypes=False,
        )

    def limits(self, schema: Schema) -> Sequence[str]:
        """What Dynamo does not trace, whatever the backend."""
        outs = [it.name for it in schema.parameters if it.written and it.keyword_only]
        return without_generator(schema) + [f"!{name}:noncontiguous" for name in outs]

    def run(self, call: Call) -> Any:
        # Dynamo would otherwise try each earlier graph, and stop compiling after a few.
        if (key := call.key()) != self._key:
            torch._dynamo.reset()
            self._key = key
        compiled = torch.compile(apply, backend=self._compile, fullgraph=True, dynamic=False)
        try:
            returned, was_traced = compiled(call.operator, call.positional, call.keywords)
        except torch._dynamo.exc.Unsupported as error:
            reason = f"Dynamo cannot trace it: {str(error).splitlines()[0]}"
            details = re.findall("Developer debug context: (.+)", str(error))
            raise BridgeError("\n".join([reason, *details]), abi.Status.UNSUPPORTED) from None
        except torch._dynamo.exc.BackendCompilerFailed as error:
            raise error.inner_exception from None
        if not was_traced:
            raise BridgeError(
                f"the call ran eagerly, and not through {self._name}: is torch.compile turned off, "
                "or are its errors suppressed?"
            )
        self.served_by = self.served_by or "Dynamo, which left no graph to compile"
        return returned

    def _compile(self, graph: torch.fx.GraphModule, inputs: list[Any]) -> Callable[..., Any]:
        compiled = self._compiler(graph, inputs)
        is_eager = compiled is graph or compiled == graph.forward
        server = f"{self._name}, which left the graph to eager PyTorch" if is_eager else self._name

        def noted(*arguments: Any) -> Any:
            self.served_by = server
            return compiled(*arguments)

        return noted
