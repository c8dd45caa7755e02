"""Pointwise operators."""

import mlx.core as mx
from mlx import nn
from mlx_promotion import Array, Function, Operand, cast, floating, promoted


def scaled(array: Array, factor: Operand) -> Array:
    return array if factor == 1 else array * cast(factor, array.dtype)


def add(self: Operand, other: Operand, alpha: Operand) -> Array:
    return promoted(lambda x, y: x + scaled(y, alpha))(self, other)


def sub(self: Operand, other: Operand, alpha: Operand) -> Array:
    return promoted(lambda x, y: x - scaled(y, alpha))(self, other)


def rsub(self: Operand, other: Operand, alpha: Operand) -> Array:
    return sub(other, self, alpha)


def addcmul(self: Array, first: Array, second: Array, value: Operand) -> Array:
    return promoted(lambda x, y, z: x + scaled(y, value) * z)(self, first, second)


def addcdiv(self: Array, first: Array, second: Array, value: Operand) -> Array:
    return floating(lambda x, y, z: x + scaled(y, value) / z)(self, first, second)


def where(condition: Array, self: Operand, other: Operand) -> Array:
    return promoted(lambda x, y: mx.where(condition, x, y))(self, other)


def masked_fill(self: Array, mask: Array, value: Operand) -> Array:
    return mx.where(mask, cast(value, self.dtype), self)


def clamp(self: Array, low: Array | None, high: Array | None) -> Array:
    """At a tie MLX gives the gradient to the second operand, and ATen to `self`."""
    raised = self if low is None else mx.maximum(low, self)
    return raised if high is None else mx.minimum(high, raised)


def leaky_relu(self: Array, slope: Operand) -> Array:
    """mlx.nn defines it as a maximum, which is another function for a slope above 1."""
    return mx.where(self > 0, self, self * slope)


def hardtanh(self: Array, low: Operand, high: Operand) -> Array:
    return mx.clip(self, cast(low, self.dtype), cast(high, self.dtype))


def gelu(self: Array, approximate: str) -> Array:
    return nn.gelu_approx(self) if approximate == "tanh" else nn.gelu(self)


def logical(function: Function) -> Function:
    return promoted(function, lambda *_: mx.bool_)


def overloads(operator: str, suffixes: str, function: Function) -> dict[str, Function]:
    return {f"{operator}.{suffix}": function for suffix in suffixes.split()}


ELEMENTARY = (
    "acos acosh asin asinh atan atan2 atanh cos cosh erf exp expm1 log log10 log1p log2 "
    "reciprocal rsqrt sigmoid sin sinh sqrt tan tanh"
)
COMPARISONS = {
    "eq": mx.equal,
    "ne": mx.not_equal,
    "lt": mx.less,
    "le": mx.less_equal,
    "gt": mx.greater,
    "ge": mx.greater_equal,
}

OPERATORS: dict[str, Function] = {
    **{name: floating(getattr(mx, name)) for name in ELEMENTARY.split()},
    **{name: getattr(mx, name) for name in ["ceil", "floor", "round", "trunc"]},
    "abs": mx.abs,
    "neg": mx.negative,
    "sign": mx.sign,
    "isinf": mx.isinf,
    "isnan": mx.isnan,
    **overloads("add", "Tensor Scalar", add),
    **overloads("sub", "Tensor Scalar", sub),
    **overloads("rsub", "Tensor Scalar", rsub),
    **overloads("mul", "Tensor Scalar", promoted(mx.multiply)),
    **overloads("div", "Tensor Scalar", floating(mx.divide)),
    **overloads("remainder", "Tensor Scalar", promoted(mx.remainder)),
    **overloads("pow", "Tensor_Tensor Tensor_Scalar Scalar", promoted(mx.power)),
    "addcmul": addcmul,
    "addcdiv": addcdiv,
    "maximum": promoted(mx.maximum),
    "minimum": promoted(mx.minimum),
    "clamp": promoted(clamp),
    "clamp_min": lambda self, low: promoted(clamp)(self, low, None),
    "clamp_max": lambda self, high: promoted(clamp)(self, None, high),
    **overloads("where", "self ScalarOther ScalarSelf", where),
    **overloads("masked_fill", "Scalar Tensor", masked_fill),
    **{f"{name}.Tensor": promoted(function) for name, function in COMPARISONS.items()},
    "logical_not": logical(mx.logical_not),
    "logical_and": logical(mx.logical_and),
    "logical_or": logical(mx.logical_or),
    "logical_xor": logical(mx.logical_xor),
    "bitwise_not": mx.bitwise_invert,
    "bitwise_and.Tensor": promoted(mx.bitwise_and),
    "bitwise_or.Tensor": promoted(mx.bitwise_or),
    "bitwise_xor.Tensor": promoted(mx.bitwise_xor),
    "relu": nn.relu,
    "hardtanh": hardtanh,
    "gelu": gelu,
    "silu": nn.silu,
    "hardswish": nn.hardswish,
    "leaky_relu": leaky_relu,
}
