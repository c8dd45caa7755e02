"""Importing this runs each operator as PyTorch's decomposition of it, as compilers get it."""

from typing import Any

from torch._decomp import decomposition_table
from torch.utils._python_dispatch import TorchDispatchMode


class Decomposing(TorchDispatchMode):
    def __torch_dispatch__(
        self, operator: Any, _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        # The mode is off in here, so a decomposition's own calls go to the eager kernels.
        return decomposition_table.get(operator, operator)(*args, **kwargs or {})


Decomposing().__enter__()
