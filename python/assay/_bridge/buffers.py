"""Lends and borrows arrays through the buffer protocol."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, Structure, c_char_p, c_int, c_int64, c_ssize_t, c_void_p, py_object
from typing import Any

from .abi import DTYPES, int64_array, python_function
from .dlpack import add_reference
from .errors import BridgeError
from .memory import Elements, Storage, contiguous_strides

GET_BUFFER_SLOT = 1  # Py_bf_getbuffer
BASE_TYPE = 1 << 10  # Py_TPFLAGS_BASETYPE
ANY_LAYOUT = 0x11C  # PyBUF_FULL_RO

DTYPE_OF_FORMAT = {(dtype.format, dtype.size): dtype for dtype in DTYPES.values()} | {
    ("q", 8): DTYPES["int64"],
    ("l", 4): DTYPES["int32"],
    ("F", 8): DTYPES["complex64"],
    ("D", 16): DTYPES["complex128"],
}


class View(Structure):
    """Py_buffer."""

    _fields_ = (
        ("address", c_void_p),
        ("exporter", c_void_p),
        ("length", c_ssize_t),
        ("itemsize", c_ssize_t),
        ("readonly", c_int),
        ("ndim", c_int),
        ("format", c_char_p),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("suboffsets", c_void_p),
        ("internal", c_void_p),
    )


GetBuffer = ctypes.PYFUNCTYPE(c_int, py_object, POINTER(View), c_int)


class Slot(Structure):
    _fields_ = (("number", c_int), ("function", GetBuffer))


class TypeSpec(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("basicsize", c_int),
        ("itemsize", c_int),
        ("flags", ctypes.c_uint),
        ("slots", POINTER(Slot)),
    )


get_buffer = python_function("PyObject_GetBuffer", c_int, py_object, POINTER(View), c_int)
release_buffer = python_function("PyBuffer_Release", None, POINTER(View))
type_from_spec = python_function("PyType_FromSpec", py_object, POINTER(TypeSpec))


def fill_view(exporter: Exporter, view: Any, _flags: int) -> int:
    """Only memoryview asks, and it takes any layout."""
    view[0] = exporter.view
    add_reference(exporter)
    return 0


# A class can have `__buffer__` only from Python 3.12 on.
SPEC = TypeSpec(
    b"assay.Buffer", 0, 0, BASE_TYPE, (Slot * 2)(Slot(GET_BUFFER_SLOT, GetBuffer(fill_view)))
)
Buffer: Any = type_from_spec(SPEC)


class Exporter(Buffer):
    def __init__(self, elements: Elements, spelling: str) -> None:
        size = elements.dtype.size
        self.owner = elements.owner
        self.view = View(
            address=elements.address,
            exporter=id(self),
            length=elements.total_bytes,
            itemsize=size,
            ndim=len(elements.shape),
            format=spelling.encode(),
            shape=int64_array(elements.shape),
            strides=int64_array(tuple(stride * size for stride in elements.strides)),
        )


def lend(elements: Elements) -> memoryview:
    if elements.dtype.format is None:
        raise NotImplementedError(f"{elements.dtype.name} can cross only through `from_dlpack`")
    return memoryview(Exporter(elements, elements.dtype.format))


def borrow(view: memoryview) -> Elements:
    dtype = DTYPE_OF_FORMAT.get((view.format.lstrip("@=<"), view.itemsize))
    if dtype is None:
        raise BridgeError(
            f"a result has {view.itemsize}-byte elements of format {view.format!r}, "
            "which Assay does not take"
        )
    shape, byte_strides = view.shape or (), view.strides or ()
    if view.suboffsets or any(stride % dtype.size for stride in byte_strides):
        return copy_of(Elements(dtype, shape, (), 0, None), view)
    raw = View()
    get_buffer(view, raw, ANY_LAYOUT)
    address = raw.address or 0
    release_buffer(raw)
    strides = tuple(stride // dtype.size for stride in byte_strides)
    return Elements(dtype, shape, strides, address, view)


def copy_of(elements: Elements, view: memoryview | None = None) -> Elements:
    """A contiguous copy of the elements, which are read from `view` if that is given."""
    if view is None:
        view = memoryview(Exporter(elements, f"{elements.dtype.size}s"))
    storage = Storage.allocate(view.nbytes)
    ctypes.memmove(storage.address, view.tobytes(), view.nbytes)
    strides = contiguous_strides(elements.shape)
    return elements._replace(strides=strides, address=storage.address, owner=storage)
