"""Tensors as they cross between the harness and PyTorch."""

from __future__ import annotations

import ctypes
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._bounds.rules import is_float8, is_inexact
from .._bridge.abi import DTYPES
from .._library import Json
from .._report import Error

__all__ = ["is_inexact"]


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def carrier_of(dtype: torch.dtype) -> torch.dtype:
    """The dtype itself, or if the harness lacks it, one that holds its numbers."""
    if name_of(dtype) in DTYPES:
        return dtype
    if dtype.is_complex:
        return torch.complex64
    return torch.float32 if is_float8(dtype) else torch.int64


def require_dtype(dtype: object, what: str) -> None:
    if not isinstance(dtype, torch.dtype):
        raise Error(f"{what} must be a dtype such as torch.float32, not {dtype!r}")
    try:
        torch.ones(1, device="cpu").to(dtype).to(carrier_of(dtype))
    except RuntimeError:
        raise Error(f"{what} is {dtype}, which PyTorch cannot convert") from None


def range_of(dtype: torch.dtype) -> tuple[int, int]:
    """The whole numbers that it holds without a gap, as far as a formula can have them."""
    if dtype == torch.bool:
        return 0, 1
    if is_inexact(dtype):
        most = int(2 / torch.finfo(dtype).eps)
        return -most, most
    return max(torch.iinfo(dtype).min, -(2**53)), min(torch.iinfo(dtype).max, 2**53)


def bytes_at(address: int, count: int) -> torch.Tensor:
    """The harness's memory, not a copy."""
    if count == 0:
        return torch.empty(0, dtype=torch.uint8, device="cpu")
    return torch.frombuffer((ctypes.c_char * count).from_address(address), dtype=torch.uint8)


def bytes_of(storage: torch.UntypedStorage) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)


def tensor_from(fields: Json) -> torch.Tensor:
    """It lies in the harness's memory, and lasts until the question is answered."""
    dtype = getattr(torch, fields["dtype"])
    if 0 in fields["shape"]:
        return torch.empty(fields["shape"], dtype=dtype, device="cpu")
    flat = bytes_at(fields["address"], fields["extent"] * dtype.itemsize).view(dtype)
    return flat.as_strided(fields["shape"], fields["strides"], fields["offset"])


def fields_of(dense: torch.Tensor) -> Json:
    """For a contiguous tensor on the CPU, which the caller keeps alive."""
    return {"dtype": name_of(dense.dtype), "shape": dense.shape, "address": dense.data_ptr()}


def carried(result: torch.Tensor) -> torch.Tensor:
    """A result as the harness gets it. A complex number travels as its two parts."""
    result = result.resolve_conj().resolve_neg()
    result = torch.view_as_real(result) if result.is_complex() else result
    return result.to(carrier_of(result.dtype))


def results_in(returned: Any, giver: str) -> list[torch.Tensor]:
    """The tensors and numbers, however they are nested. None is no result."""
    results = []
    for item in pytree.tree_leaves(returned):
        if isinstance(item, torch.Tensor):
            results.append(item)
        elif isinstance(item, int | float):
            results.append(torch.tensor(item, device="cpu"))
        elif item is not None:
            raise TypeError(f"{giver} returned {type(item).__name__}, which is no tensor")
    return results
