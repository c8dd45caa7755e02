"""Matrix products and the layers of a network."""

import mlx.core as mx
from mlx import nn
from mlx_promotion import Array, Function, Operand, promoted, require_floating
from mlx_reductions import along


def matmul(self: Array, other: Array) -> Array:
    require_floating(self)
    return mx.matmul(self, other)


def addmm(self: Array, left: Array, right: Array, beta: Operand, alpha: Operand) -> Array:
    require_floating(self)
    # With a beta of 0, ATen does not read `self`.
    addend = mx.zeros_like(self) if beta == 0 else self
    return mx.addmm(addend, left, right, float(alpha), float(beta))


def linear(self: Array, weight: Array, bias: Array | None) -> Array:
    product = matmul(self, weight.T)
    return product if bias is None else product + bias


def softmax(function: Function) -> Function:
    def call(self: Array, dim: int, half_to_float: bool) -> Array:
        return along(function)(self.astype(mx.float32) if half_to_float else self, dim)

    return call


def mse_loss(self: Array, target: Array, reduction: int) -> Array:
    def loss(*operands: Array) -> Array:
        how = ["none", "mean", "sum"][reduction]
        return nn.losses.mse_loss(*mx.broadcast_arrays(*operands), how)

    return promoted(loss)(self, target)


OPERATORS: dict[str, Function] = {
    "mm": matmul,
    "bmm": matmul,
    "mv": matmul,
    "dot": matmul,
    "matmul": matmul,
    "addmm": addmm,
    "baddbmm": addmm,
    "linear": linear,
    "_softmax": softmax(lambda self, axis: mx.softmax(self, axis, precise=self.dtype.size == 2)),
    "_log_softmax": softmax(nn.log_softmax),
    "mse_loss": mse_loss,
}
