"""Importing this runs each operator as PyTorch's decomposition of it, as compilers get it."""

from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.utils._python_dispatch import TorchDispatchMode

COUNTS_WRITES = torch._C.DispatchKey.ADInplaceOrView


class Decomposing(TorchDispatchMode):
    def __torch_dispatch__(
        self, operator: Any, _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        # The mode is off in here, so a decomposition's own calls go to the eager kernels. So are
        # version counters, which an operator on lists leaves to those calls.
        with torch._C._SetExcludeDispatchKeyGuard(COUNTS_WRITES, not operator._schema.is_mutable):
            return decomposition_table.get(operator, operator)(*args, **kwargs or {})


Decomposing().__enter__()
