"""ExecuTorch. Each call is exported, lowered and run as a program of one operator."""

from __future__ import annotations

import importlib
import importlib.metadata
import logging
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._bridge import abi
from .._bridge.errors import BridgeError, headline_of, unknown_name
from .._bridge.hosting import HostError
from .._bridge.schemas import Schema
from .._bridge.table import Declaration
from .route import Call, Route, capabilities, without_generator

PARTITIONERS = {
    "xnnpack": "executorch.backends.xnnpack.partition.xnnpack_partitioner:XnnpackPartitioner",
}
PORTABLE = "the runtime's own kernels"


def partitioner_of(delegate: str) -> Any:
    """The class or function that makes one. Any but ours is named as MODULE:NAME."""
    module, colon, name = PARTITIONERS.get(delegate, delegate).partition(":")
    if not colon:
        known = unknown_name("delegate", delegate, PARTITIONERS)
        raise HostError(f"{known} (name any other by its partitioner, as MODULE:CLASS)")
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise HostError(f"the delegate {delegate}: {error}") from None


class OneCall(torch.nn.Module):
    def __init__(self, call: Call) -> None:
        super().__init__()
        self.call = call

    def forward(self, *tensors: torch.Tensor) -> Any:
        return self.call.on(tensors)()


def lower(call: Call, delegate: str) -> Any:
    exir = importlib.import_module("executorch.exir")
    return exir.to_edge_transform_and_lower(
        torch.export.export(OneCall(call), inputs_of(call)),
        partitioner=[partitioner_of(delegate)()] if delegate else None,
        # The runtime has kernels for some operators outside Core ATen.
        compile_config=exir.EdgeCompileConfig(_check_ir_validity=False),
    ).to_executorch()


class Program:
    def __init__(self, call: Call, delegate: str) -> None:
        lowered = lower(call, delegate)
        self._structure = lowered.exported_program().call_spec.out_spec
        (plan,) = lowered.executorch_program.execution_plan
        servers = [delegate] * bool(plan.delegates) + [PORTABLE] * bool(plan.operators)
        self.served_by = " and ".join(servers) or "no kernel"
        # Loading the runtime starts its threads, so that waits until the worker has been forked.
        runtime = importlib.import_module("executorch.runtime").Runtime.get()
        self._program = runtime.load_program(lowered.buffer)
        self._method = self._program.load_method("forward")

    def __call__(self, call: Call) -> Any:
        return pytree.tree_unflatten(self._method.execute(inputs_of(call)), self._structure)


def program_or_error(call: Call, delegate: str) -> Program | Exception:
    """To fail takes as long as to succeed, so a failure is kept too."""
    try:
        return Program(call, delegate)
    except Exception as error:
        return error


def inputs_of(call: Call) -> tuple[torch.Tensor, ...]:
    return tuple(each.detach() for each in call.tensors())


class ExportedRoute(Route):
    def __init__(self, delegate: str) -> None:
        try:
            importlib.import_module("executorch.exir")
        except ImportError as error:
            raise HostError(f"cannot import ExecuTorch ({error}): pip install executorch") from None
        if delegate:
            partitioner_of(delegate)
        logging.disable(logging.WARNING)
        # The first export takes seconds to set up, which each forked worker would spend anew. Its
        # progress bar must not leave a thread behind, or none is forked.
        importlib.import_module("tqdm").tqdm.monitor_interval = 0
        lower(Call(torch.ops.aten.neg.default, (torch.ones(1),), {}), "")
        self._delegate = delegate
        self._key = ""
        self._program: Program | Exception
        self.declaration = Declaration(
            name="executorch",
            version=importlib.metadata.version("executorch"),
            device="cpu",
            capabilities=capabilities("expensive_shapes"),
            declares_dtypes=False,
        )

    def limits(self, schema: Schema) -> Sequence[str]:
        return without_generator(schema)

    def run(self, call: Call) -> Any:
        try:
            if (key := call.key()) != self._key:
                self._key = key
                self._program = program_or_error(call, self._delegate)
            if isinstance(self._program, Exception):
                raise self._program
            self.served_by = self._program.served_by
            return self._program(call)
        except Exception as error:
            # A kernel that is missing and one that refuses a call give errors alike.
            raise BridgeError(headline_of(error), abi.Status.UNSUPPORTED) from None
