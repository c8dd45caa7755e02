"""MLX as a backend: ATen's promotion, scalars and dimensions, translated to MLX's operators.

The arithmetic is MLX's own throughout. Where that differs from ATen's, expectations.txt says so.
"""

from collections.abc import Callable
from typing import Any

import mlx.core as mx
import mlx_layers
import mlx_pointwise
import mlx_reductions
import mlx_shapes
from mlx_promotion import Array, dtype_named

NAME = "mlx"
VERSION = mx.__version__
CAPABILITIES = ["strided"]
OPERATORS = (
    mlx_pointwise.OPERATORS | mlx_reductions.OPERATORS | mlx_shapes.OPERATORS | mlx_layers.OPERATORS
)

mx.set_default_device(mx.cpu)
# mlx.nn would run a C++ compiler for each activation, dtype and rank.
mx.disable_compile()


def from_dlpack(array: Any) -> Array:
    """Told the dtype, MLX keeps float64."""
    return mx.asarray(array, dtype=dtype_named(array.dtype_name))


def vjp(function: Callable[..., Any], primals: list[Array], cotangents: list[Array]) -> Any:
    try:
        return mx.vjp(function, primals, cotangents)[1]
    except (ValueError, RuntimeError) as error:
        if "not implemented" in str(error).lower():
            raise NotImplementedError(str(error)) from error
        raise
