"""Turns tensors into the library's arrays, and its arrays into tensors."""

from __future__ import annotations

import sys

from . import buffers, dlpack
from .abi import DTYPES, Dtype, Status
from .definition import Definition
from .errors import BridgeError, message_of
from .memory import Elements, Storage, may_overlap_itself
from .tensor import Array, Tensor


class Exchange:
    def __init__(self, definition: Definition, lender: dlpack.Lender) -> None:
        self._definition = definition
        self._lender = lender
        # Without these, nobody can tell an alias from a copy, and so neither is wrong.
        self._aliases_matter = bool({"views", "mutate"} & definition.capabilities)
        self.obstacles = {
            dtype.name: obstacle for dtype in DTYPES.values() if (obstacle := self._try(dtype))
        }

    def require(self, dtype: str) -> None:
        if dtype in self.obstacles:
            raise BridgeError(self.obstacles[dtype], Status.UNSUPPORTED)

    def array_of(self, tensor: Tensor) -> Array:
        if tensor.array is None or tensor.uploads_seen != tensor.storage.uploads:
            self.require(tensor.elements.dtype.name)
            tensor.array = self._lend(tensor.elements)
            tensor.uploads_seen = tensor.storage.uploads
        return tensor.array

    def tensor_of(self, array: Array, operands: list[Tensor]) -> Tensor:
        """A result. The ABI has no negative strides, so one that has them is seen as a copy."""
        elements = self._borrow(array)
        backwards = min(elements.strides, default=0) < 0
        if self._aliases_matter and not elements.empty:
            for storage in [operand.storage for operand in operands]:
                if storage.holds(elements):
                    if backwards:
                        raise BridgeError("a result is a view with a negative stride")
                    return Tensor(elements, storage, array, storage.uploads)
        overlaps = may_overlap_itself(elements.shape, elements.strides)
        if backwards or (not self._aliases_matter and overlaps):
            elements = buffers.copy_of(elements)
        storage = Storage(elements.address, elements.extent, elements.owner)
        return Tensor(elements, storage, None if backwards else array)

    def _lend(self, elements: Elements) -> Array:
        if self._definition.from_dlpack:
            return self._definition.from_dlpack(
                dlpack.HostArray(elements, self._lender, buffers.copy_of)
            )
        if elements.dtype.name == "bfloat16" and self._lends_numpy_bfloat16():
            bits = self._lend(elements._replace(dtype=DTYPES["int16"]))
            return bits.view(sys.modules["ml_dtypes"].bfloat16)
        view = buffers.lend(elements)
        return self._definition.from_buffer(view) if self._definition.from_buffer else view

    def _lends_numpy_bfloat16(self) -> bool:
        """NumPy has that dtype from ml_dtypes, and passes it through neither protocol."""
        operators = self._definition.operators.values()
        return (
            "ml_dtypes" in sys.modules
            and self._definition.from_buffer is sys.modules["numpy"].asarray
            and any("bfloat16" in (each.dtypes or ()) for each in operators)
        )

    def _borrow(self, array: Array) -> Elements:
        if self._definition.to_host:
            array = self._definition.to_host(array)
        if hasattr(array, "__array_interface__") and str(getattr(array, "dtype", "")) == "bfloat16":
            return self._read(array.view("int16"))._replace(dtype=DTYPES["bfloat16"])
        return self._read(array)

    def _read(self, array: Array) -> Elements:
        obstacle = "it has neither `__dlpack__` nor the buffer protocol"
        if hasattr(array, "__dlpack__"):
            try:
                return normalized(dlpack.borrow(array))
            except BufferError as error:
                obstacle = str(error)
        try:
            view = memoryview(array)
        except (TypeError, ValueError):
            raise BridgeError(
                f"cannot read a result of type {type(array).__name__}: {obstacle}; "
                "return an array, or define `to_host`"
            ) from None
        return normalized(buffers.borrow(view))

    def _try(self, dtype: Dtype) -> str | None:
        """Why arrays of this dtype cannot reach the library unchanged, if they cannot."""
        storage = Storage.allocate(dtype.size)
        try:
            array = self._lend(Elements(dtype, (1,), (1,), storage.address, storage))
        except Exception as error:
            return f"{dtype.name} does not reach the library: {message_of(error).decode()}"
        try:
            back = self._borrow(array).dtype
        except Exception:
            return None  # Its functions may return another kind of array than they take.
        return None if back == dtype else f"{dtype.name} reaches the library as {back.name}"


def normalized(elements: Elements) -> Elements:
    """Without a negative stride where it makes no difference."""
    if min(elements.strides, default=0) >= 0:
        return elements
    pairs = zip(elements.shape, elements.strides, strict=True)
    strides = [abs(stride) if size == 1 or elements.empty else stride for size, stride in pairs]
    return elements._replace(strides=tuple(strides))
