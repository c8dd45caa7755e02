"""Reductions and scans. ATen lets a 0-dim tensor have the dimension 0 or -1."""

import mlx.core as mx
from mlx_promotion import FLOATING, Array, Function, category, dtype_named, floating

Dims = int | tuple[int, ...] | None


def axes_of(self: Array, dim: Dims) -> Dims:
    """No dimensions mean all of them."""
    return None if self.ndim == 0 or dim == () else dim


def reduction(function: Function) -> Function:
    def reduce(self: Array, dim: Dims = None, keepdim: bool = False) -> Array:
        return function(self, axes_of(self, dim), keepdim)

    return reduce


def along(function: Function) -> Function:
    """For a function that keeps its operand's shape."""

    def call(self: Array, dim: int) -> Array:
        return function(mx.atleast_1d(self), axis=dim).reshape(self.shape)

    return call


def accumulating(function: Function) -> Function:
    """Converts the operand to `dtype`, which for integers is int64 unless it is given."""

    def call(self: Array, *arguments: object, dtype: str | None) -> Array:
        default = self.dtype if category(self.dtype) == FLOATING else mx.int64
        wanted = dtype_named(dtype) if dtype else default
        return function(self.astype(wanted), *arguments).astype(wanted)

    return call


def position(function: Function) -> Function:
    return reduction(lambda *arguments: mx.stop_gradient(function(*arguments)).astype(mx.int64))


def taken(self: Array, indices: Array, dim: int) -> Array:
    return mx.take_along_axis(self, indices, dim) if self.ndim else self


def extreme(function: Function) -> Function:
    def call(self: Array, dim: int, keepdim: bool) -> tuple[Array, Array]:
        indices = position(function)(self, dim, True)
        values = taken(self, indices, dim)
        if keepdim or self.ndim == 0:
            return values, indices
        return values.squeeze(dim), indices.squeeze(dim)

    return call


def spread(function: Function) -> Function:
    def call(self: Array, dim: Dims, unbiased: bool, keepdim: bool) -> Array:
        return function(self, axes_of(self, dim), keepdim, ddof=int(unbiased))

    return call


def logsumexp(self: Array, dim: Dims, keepdim: bool) -> Array:
    return floating(lambda x: reduction(mx.logsumexp)(x, dim, keepdim))(self)


OPERATORS: dict[str, Function] = {
    **dict.fromkeys(["sum", "sum.dim_IntList"], accumulating(reduction(mx.sum))),
    **dict.fromkeys(["prod", "prod.dim_int"], accumulating(reduction(mx.prod))),
    **dict.fromkeys(["mean", "mean.dim"], accumulating(reduction(mx.mean))),
    **dict.fromkeys(["max", "amax"], reduction(mx.max)),
    **dict.fromkeys(["min", "amin"], reduction(mx.min)),
    "max.dim": extreme(mx.argmax),
    "min.dim": extreme(mx.argmin),
    "argmax": position(mx.argmax),
    "argmin": position(mx.argmin),
    "var.dim": spread(mx.var),
    "std.dim": spread(mx.std),
    "logsumexp": logsumexp,
    "cumsum": accumulating(along(mx.cumsum)),
    "cumprod": accumulating(along(mx.cumprod)),
}
