"""Holds a custom operator's fake kernel, which torch.compile trusts, to its real one."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._bridge.errors import headline_of


def difference(operator: Any, args: Any, kwargs: Any, returned: Any) -> tuple[str, str] | None:
    """The symptom and its text. An operator without a fake kernel has none."""
    from torch._library.utils import has_fake_kernel
    from torch._subclasses import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    reals = [each for each in pytree.tree_leaves(returned) if isinstance(each, torch.Tensor)]
    if not reals or operator.namespace == "prims" or not has_fake_kernel(operator):
        return None
    subject = f"the fake kernel of {operator.name()}"
    mode = FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True, allow_fallback_kernels=False)
    args, kwargs = pytree.tree_map_only(torch.Tensor, mode.from_tensor, (args, kwargs))
    try:
        with mode:
            predicted = pytree.tree_leaves(operator(*args, **kwargs))
    except Exception as error:
        return "shape", f"{subject} raised {headline_of(error)}"
    fakes = [each for each in predicted if isinstance(each, torch.Tensor)]
    if len(fakes) != len(reals):
        return "shape", f"{subject} gives {len(fakes)} tensors, and the real one {len(reals)}"
    for place, (fake, real) in enumerate(zip(fakes, reals, strict=True)):
        if found := mismatch(fake, real):
            symptom, said, true = found
            result = "its result" if len(reals) == 1 else f"result {place}"
            return (
                symptom,
                f"{subject} gives {result} the {symptom} {said}, and the real one {true}",
            )
    return None


def mismatch(fake: torch.Tensor, real: torch.Tensor) -> tuple[str, object, object] | None:
    """A size that depends on the data is a symbol, and matches any."""
    if fake.dtype != real.dtype:
        return "dtype", fake.dtype, real.dtype
    if fake.dim() != real.dim() or any(map(differ, fake.shape, real.shape)):
        return "shape", list(fake.shape), list(real.shape)
    # No element is reached by the stride of an axis of size 1.
    strides = zip(fake.stride(), real.stride(), real.shape, strict=True)
    if real.numel() > 0 and any(size > 1 and differ(said, true) for said, true, size in strides):
        return "strides", list(fake.stride()), list(real.stride())
    return None


def differ(said: object, true: int) -> bool:
    return isinstance(said, int) and said != true
