"""A dispatch mode that gives itself away: it alters `mul` and raises from most else."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten
ERRORS = [NotImplementedError, ValueError, RuntimeError, KeyError, torch.OutOfMemoryError]


class OddMode(TorchDispatchMode):
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is aten.mul.Tensor:
            return func(*args) + 100
        if func is aten.exp.default:
            raise ERRORS[args[0].numel()]("raised on purpose")
        if func in (aten.relu.default, aten.detach.default, aten._conj.default):
            return func(*args)
        raise AssertionError(f"the mode saw {func}")


OddMode().__enter__()
