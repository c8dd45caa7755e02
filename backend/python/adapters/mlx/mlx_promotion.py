"""ATen's type promotion, which differs from MLX's for 0-dim arrays and integer input."""

import functools
from collections.abc import Callable
from typing import Any

import mlx.core as mx

Array = Any
Dtype = Any
Operand = Any  # An array, a Python number or None.
Function = Callable[..., Any]

BOOLEAN, INTEGER, FLOATING = range(3)
NUMBER_DTYPES = {bool: mx.bool_, int: mx.int64, float: mx.float32}


def dtype_named(name: str) -> Dtype:
    if "complex" in name:
        raise NotImplementedError("this adapter leaves complex numbers out")
    return mx.bool_ if name == "bool" else getattr(mx, name)


def category(dtype: Dtype) -> int:
    if dtype == mx.bool_:
        return BOOLEAN
    return FLOATING if mx.issubdtype(dtype, mx.floating) else INTEGER


def common_dtype(*operands: Operand) -> Dtype:
    """0-dim arrays, and after them numbers, count only if they are of a higher category."""
    arrays = [each for each in operands if isinstance(each, mx.array)]
    tiers = [
        [each.dtype for each in arrays if each.ndim > 0],
        [each.dtype for each in arrays if each.ndim == 0],
        [NUMBER_DTYPES[type(each)] for each in operands if type(each) in NUMBER_DTYPES],
    ]
    return max((functools.reduce(mx.result_type, tier) for tier in tiers if tier), key=category)


def floating_dtype(*operands: Operand) -> Dtype:
    dtype = common_dtype(*operands)
    return dtype if category(dtype) == FLOATING else mx.float32


def cast(operand: Operand, dtype: Dtype) -> Array:
    if operand is None:
        return None
    if not isinstance(operand, mx.array):
        widest = {float: mx.float64, complex: mx.complex64}.get(type(operand), mx.int64)
        operand = mx.array(operand, widest)
    return operand.astype(dtype)


def promoted(function: Function, rule: Function = common_dtype) -> Function:
    """The function, on operands that are cast to the dtype that the rule gives."""

    def call(*operands: Operand) -> Array:
        dtype = rule(*operands)
        return function(*(cast(each, dtype) for each in operands))

    return call


def floating(function: Function) -> Function:
    """The function, on operands that are promoted and, if integers, made float32."""
    return promoted(function, floating_dtype)


def require_floating(array: Array) -> None:
    if category(array.dtype) != FLOATING:
        raise NotImplementedError(f"MLX has this operator for floats only, not {array.dtype}")
