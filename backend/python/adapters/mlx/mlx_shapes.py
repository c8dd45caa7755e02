"""Operators that move elements.

No write to one of MLX's arrays shows in another, so a view is just a value. MLX's integer arguments
have 32 bits, so ATen's are first brought into the range where they make a difference.
"""

import itertools

import mlx.core as mx
from mlx_promotion import Array, Function, Operand, cast, common_dtype, dtype_named

Ints = tuple[int, ...]


def at(self: Array, dim: int, index: int | slice) -> tuple[int | slice, ...]:
    return (*[slice(None)] * (dim % self.ndim), index)


def sliced(self: Array, dim: int, start: int | None, end: int | None, step: int) -> Array:
    first, last, _ = slice(start, end).indices(self.shape[dim])
    return self[at(self, dim, slice(first, max(first, last), min(step, self.shape[dim] + 1)))]


def narrow(self: Array, dim: int, start: int, length: int) -> Array:
    start += self.shape[dim] if start < 0 else 0
    return sliced(self, dim, start, start + length, 1)


def expand(self: Array, size: Ints) -> Array:
    own = (1,) * (len(size) - self.ndim) + self.shape
    return mx.broadcast_to(self, [a if b == -1 else b for a, b in zip(own, size, strict=True)])


def squeeze(self: Array, dims: Ints) -> Array:
    return self.squeeze([dim for dim in dims if self.ndim and self.shape[dim] == 1])


def split(self: Array, sizes: Ints, dim: int) -> list[Array]:
    return list(mx.split(self, list(itertools.accumulate(sizes))[:-1], dim)) if sizes else []


def joining(function: Function) -> Function:
    def call(tensors: list[Array], dim: int) -> Array:
        dtype = common_dtype(*map(mx.atleast_1d, tensors))
        return function([each.astype(dtype) for each in tensors], dim)

    return call


def concatenate(tensors: list[Array], dim: int) -> Array:
    """ATen skips a tensor of the shape [0], whatever the others' shape."""
    kept = [each for each in tensors if each.shape != (0,)]
    return mx.concatenate(kept, dim) if kept else tensors[0]


def roll(self: Array, shifts: Ints, dims: Ints) -> Array:
    sizes = [self.shape[dim] for dim in dims] or [self.size]
    reduced = [shift % max(size, 1) for shift, size in zip(shifts, sizes, strict=True)]
    return mx.roll(self, reduced, dims) if dims else mx.roll(self, reduced[0])


def triangle(function: Function) -> Function:
    def call(self: Array, diagonal: int) -> Array:
        return function(self, max(-self.shape[-2], min(diagonal, self.shape[-1])))

    return call


def pad(self: Array, amounts: Ints, value: Operand) -> Array:
    """The pairs of amounts begin at the last dimension, and a negative one cuts."""
    pairs = list(zip(amounts[::2], amounts[1::2], strict=True))[::-1]
    pairs = [(0, 0)] * (self.ndim - len(pairs)) + pairs
    if not pairs:
        return self
    growth = [(max(before, 0), max(after, 0)) for before, after in pairs]
    padded = mx.pad(self, growth, constant_values=cast(value, self.dtype))
    kept = [
        slice(max(-before, 0), size + min(after, 0))
        for (before, after), size in zip(pairs, padded.shape, strict=True)
    ]
    return padded[tuple(kept)]


def index_select(self: Array, dim: int, index: Array) -> Array:
    return mx.take(self, index.reshape(-1), dim) if self.ndim else self


def gather(self: Array, dim: int, index: Array, sparse_grad: bool) -> Array:
    """ATen's index may be smaller than `self` in any dimension, and is never broadcast."""
    if index.size == 0:
        return mx.zeros(index.shape, self.dtype)
    source, places = mx.atleast_1d(self), mx.atleast_1d(index)
    kept = [slice(size) for size in places.shape]
    kept[dim] = slice(None)
    return mx.take_along_axis(source[tuple(kept)], places, dim).reshape(index.shape)


def to_copy(self: Array, dtype: str | None, **_placement: object) -> Array:
    return self.astype(dtype_named(dtype)) if dtype else self


OPERATORS: dict[str, Function] = {
    "clone": lambda self, memory_format: mx.array(self),
    "_to_copy": to_copy,
    **dict.fromkeys(["view", "reshape"], mx.reshape),
    "flatten.using_ints": mx.flatten,
    "permute": mx.transpose,
    "t": lambda self: self.T,
    "transpose.int": lambda self, one, other: mx.swapaxes(self, one, other) if self.ndim else self,
    "unsqueeze": mx.expand_dims,
    "squeeze": mx.squeeze,
    "squeeze.dims": squeeze,
    "expand": lambda self, size, implicit: expand(self, size),
    "select.int": lambda self, dim, index: self[at(self, dim, index)],
    "slice.Tensor": sliced,
    "narrow": narrow,
    "diagonal": mx.diagonal,
    "split_with_sizes": split,
    "unbind.int": lambda self, dim: mx.unstack(self, axis=dim),
    "cat": joining(concatenate),
    "stack": joining(mx.stack),
    "flip": lambda self, dims: mx.flip(self, dims) if self.ndim else self,
    "roll": roll,
    "repeat": mx.tile,
    "tril": triangle(mx.tril),
    "triu": triangle(mx.triu),
    "constant_pad_nd": pad,
    "index_select": index_select,
    "gather": gather,
}
