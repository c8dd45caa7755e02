"""An out-of-tree device, `toy`, whose memory is the host's.

Its own kernels are `exp`, which is right, `neg`, which is wrong for -0 and 0, and `relu`, at its
autograd key. `sin` is the CPU fallback registered by name. All else is composite or falls back.
"""

from typing import Any

import torch
from torch.utils._pytree import tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("toy")

aten = torch.ops.aten
TOY = torch.device("toy", 0)


def set_storage(tensor: torch.Tensor, storage: Any, *geometry: Any) -> Any:
    """The CPU's kernel only changes metadata, so it serves any device."""
    cpu = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
    return aten.set_.source_Storage_storage_offset.redispatch(cpu, tensor, storage, *geometry)


def alias_on(device: torch.device, tensor: torch.Tensor) -> Any:
    """The same memory as a tensor of another device."""
    memory = tensor.untyped_storage()
    storage = torch._C._construct_storage_from_data_pointer(
        memory.data_ptr(), device, memory.nbytes()
    )
    storage.owner = memory
    if device == TOY:
        alias = torch._C._acc.create_empty_tensor((0,), tensor.dtype)
    else:
        alias = torch.empty(0, dtype=tensor.dtype)
    return set_storage(alias, storage, tensor.storage_offset(), tensor.shape, tensor.stride())


def to_cpu(value: Any) -> Any:
    if isinstance(value, torch.Tensor) and value.device == TOY:
        return alias_on(torch.device("cpu"), value)
    return torch.device("cpu") if isinstance(value, torch.device) else value


def on_cpu(op: Any, *args: Any, **kwargs: Any) -> Any:
    result = op(*tree_map(to_cpu, args), **tree_map(to_cpu, kwargs))
    if op._schema.is_mutable:
        return kwargs.get("out", args[0])
    return alias_on(TOY, result) if isinstance(result, torch.Tensor) else result


def copy(target: torch.Tensor, source: torch.Tensor, non_blocking: bool = False) -> torch.Tensor:
    to_cpu(target).copy_(to_cpu(source))
    return target


fallback = torch.library.Library("_", "IMPL")
fallback.fallback(on_cpu, "PrivateUse1")

kernels = torch.library.Library("aten", "IMPL", "PrivateUse1")
kernels.impl("set_.source_Storage_storage_offset", set_storage)
kernels.impl("copy_", copy)
kernels.impl("exp", lambda x: alias_on(TOY, to_cpu(x).exp()))
kernels.impl("neg", lambda x: alias_on(TOY, 0 - to_cpu(x)))
kernels.impl("sin", lambda x: on_cpu(aten.sin.default, x))
with_autograd = torch.library.Library("aten", "IMPL", "AutogradPrivateUse1")
with_autograd.impl("relu", lambda x: torch.threshold(x, 0, 0))
