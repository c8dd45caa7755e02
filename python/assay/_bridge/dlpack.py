"""Lends and borrows arrays through DLPack."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import POINTER, Structure, c_char_p, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from typing import Any

from .abi import DTYPE_OF_CODE, int64_array, python_function
from .errors import BridgeError
from .memory import Elements, contiguous_strides

CPU = (1, 0)
VERSION = (1, 0)
IS_COPIED = 1 << 1
PLAIN_NAME = b"dltensor"
VERSIONED_NAME = b"dltensor_versioned"

new_capsule = python_function("PyCapsule_New", ctypes.py_object, c_void_p, c_char_p, c_void_p)
capsule_name = python_function("PyCapsule_GetName", c_char_p, ctypes.py_object)
capsule_pointer = python_function("PyCapsule_GetPointer", c_void_p, ctypes.py_object, c_char_p)
add_reference = python_function("Py_IncRef", None, ctypes.py_object)


class DLTensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("dtype", c_uint32),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Plain(Structure):
    _fields_ = (("tensor", DLTensor), ("context", c_void_p), ("deleter", c_void_p))


class Versioned(Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", DLTensor),
    )


class Managed(ctypes.Union):
    _fields_ = (("plain", Plain), ("versioned", Versioned))


class Loan(Structure):
    """Holds a reference to itself, which the deleter in plugin.c finds and gives up."""

    _fields_ = (("itself", c_void_p), ("managed", Managed))


class Lender:
    """Makes capsules, with the destructors that plugin.c exports."""

    def __init__(self, plugin: ctypes.CDLL) -> None:
        self._deleter = ctypes.cast(plugin.assay_dlpack_delete, c_void_p)
        self._destructor = ctypes.cast(plugin.assay_dlpack_destroy_capsule, c_void_p)

    def capsule(self, elements: Elements, versioned: bool, is_copy: bool = False) -> object:
        shape, strides = int64_array(elements.shape), int64_array(elements.strides)
        loan = Loan()
        loan.kept = (elements.owner, shape, strides)
        managed = loan.managed.versioned if versioned else loan.managed.plain
        if versioned:
            managed.version = VERSION
            managed.flags = IS_COPIED if is_copy else 0
        managed.deleter = self._deleter
        managed.tensor = DLTensor(
            elements.address, CPU, len(shape), elements.dtype.code, shape, strides
        )
        loan.itself = id(loan)
        add_reference(loan)
        name = VERSIONED_NAME if versioned else PLAIN_NAME
        return new_capsule(ctypes.addressof(managed), name, self._destructor)


class HostArray:
    """What a backend's `from_dlpack` is given."""

    def __init__(
        self, elements: Elements, lender: Lender, copy_of: Callable[[Elements], Elements]
    ) -> None:
        self._elements = elements
        self._copy_of = copy_of
        self._lender = lender
        # Not `dtype`, by which libraries take an object for one of NumPy's.
        self.dtype_name = elements.dtype.name
        self.shape = elements.shape
        self.strides = elements.strides

    def __dlpack_device__(self) -> tuple[int, int]:
        return CPU

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if tuple(dl_device or CPU) != CPU:
            raise BufferError("Assay lends host memory; move it to the device after the exchange")
        elements = self._copy_of(self._elements) if copy else self._elements
        versioned = max_version is not None and max_version[0] >= 1
        return self._lender.capsule(elements, versioned, is_copy=bool(copy))


def borrow(array: Any) -> Elements:
    """Raises BufferError if the array cannot be had in host memory."""
    try:
        capsule = array.__dlpack__(max_version=VERSION, dl_device=CPU)
    except TypeError:
        capsule = array.__dlpack__()
    name = capsule_name(capsule)
    layout = Versioned if name == VERSIONED_NAME else Plain
    managed = layout.from_address(capsule_pointer(capsule, name))
    if layout is Versioned and managed.version[0] != VERSION[0]:
        raise BufferError(
            f"its capsule has DLPack version {managed.version[0]}, and Assay reads {VERSION[0]}"
        )
    tensor = managed.tensor
    if tensor.device[0] != CPU[0]:
        raise BufferError(f"a result is on a device of DLPack's type {tensor.device[0]}")
    if tensor.dtype not in DTYPE_OF_CODE:
        kind = {0: "int", 1: "uint", 2: "float", 5: "complex"}.get(tensor.dtype & 0xFF, "unknown")
        raise BridgeError(
            f"a result is {kind}{tensor.dtype >> 8 & 0xFF}, which Assay does not take"
        )
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = tuple(tensor.strides[: tensor.ndim]) if tensor.strides else contiguous_strides(shape)
    # The capsule keeps its name, and so frees the array when it goes itself.
    address = (tensor.data or 0) + tensor.byte_offset
    return Elements(DTYPE_OF_CODE[tensor.dtype], shape, strides, address, capsule)
