"""backend/api/abi.h in ctypes. That header has the contracts."""

from __future__ import annotations

import ctypes
import functools
from ctypes import (
    POINTER,
    Structure,
    Union,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from enum import IntEnum
from typing import Any, NamedTuple

VERSION = 1


class Status(IntEnum):
    OK = 0
    UNSUPPORTED = 1
    INVALID_ARGUMENT = 2
    FAILED = 3


class Tag(IntEnum):
    NONE = 0
    TENSOR = 1
    BOOL = 2
    INT = 3
    FLOAT = 4
    COMPLEX = 5
    DTYPE = 6
    LAYOUT = 7
    MEMORY_FORMAT = 8
    DEVICE = 9
    STRING = 10
    INT_LIST = 11
    LIST = 12
    GENERATOR = 13


class Dtype(NamedTuple):
    name: str
    code: int  # DLPack's DLDataType in one word.
    size: int
    format: str | None  # As the buffer protocol spells it.

    @property
    def has_gradient(self) -> bool:
        return "float" in self.name or "complex" in self.name


DTYPES = {
    dtype.name: dtype
    for dtype in [
        Dtype("bool", 0x10806, 1, "?"),
        Dtype("uint8", 0x10801, 1, "B"),
        Dtype("int8", 0x10800, 1, "b"),
        Dtype("int16", 0x11000, 2, "h"),
        Dtype("int32", 0x12000, 4, "i"),
        Dtype("int64", 0x14000, 8, "l"),
        Dtype("float16", 0x11002, 2, "e"),
        Dtype("bfloat16", 0x11004, 2, None),
        Dtype("float32", 0x12002, 4, "f"),
        Dtype("float64", 0x14002, 8, "d"),
        Dtype("complex64", 0x14005, 8, "Zf"),
        Dtype("complex128", 0x18005, 16, "Zd"),
    ]
}
DTYPE_OF_CODE = {dtype.code: dtype for dtype in DTYPES.values()}

LAYOUTS = ["strided"]
MEMORY_FORMATS = ["contiguous_format", "preserve_format", "channels_last", "channels_last_3d"]
DEVICE_HOST = 1

CAPABILITIES = {
    "strided": 1 << 0,
    "views": 1 << 1,
    "mutate": 1 << 2,
    "validate": 1 << 4,
    "flushes_subnormals": 1 << 7,
    "reduced_matmul": 1 << 8,
    "transformed_convolution": 1 << 10,
    "expensive_shapes": 1 << 11,
}
KERNELS = ("native", "composite", "fallback")
CAN_AUTOGRAD = 1 << 5
CAN_SEED = 1 << 9


class Info(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("version", c_char_p),
        ("device", c_char_p),
        ("capabilities", c_uint64),
        ("max_rank", c_int32),
        ("alignment", c_int32),
        ("max_workers", c_int32),
    )


class Geometry(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("dtype", c_uint32),
        ("rank", c_int32),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("offset", c_int64),
    )


class TensorInfo(Structure):
    _fields_ = (
        *Geometry._fields_,
        ("storage_id", c_uint64),
        ("storage_bytes", c_uint64),
        ("version", c_uint64),
        ("device", c_int32),
        ("requires_grad", c_int32),
    )


class Span(Structure):
    _fields_ = (("items", c_void_p), ("count", c_size_t))


class Payload(Union):
    _fields_ = (
        ("integer", c_int64),
        ("real", c_double),
        ("parts", c_double * 2),
        ("string", c_char_p),
        ("span", Span),
    )


class Value(Structure):
    _anonymous_ = ("payload",)
    _fields_ = (("struct_size", c_uint32), ("tag", c_uint32), ("payload", Payload))


Handle = c_size_t


def entry(result: Any, *arguments: Any) -> Any:
    """The type of a function whose first argument is the backend."""
    return ctypes.CFUNCTYPE(result, Handle, *arguments)


Handles = POINTER(Handle)
Transfer = entry(c_int32, Handle, c_size_t, c_void_p, c_size_t)

ENTRIES = {
    "open": ctypes.CFUNCTYPE(c_int32, c_void_p, c_size_t, Handles),
    "close": entry(None),
    "last_error": entry(c_void_p),
    "info": entry(c_void_p),
    "allocate": entry(c_int32, c_size_t, c_size_t, c_int32, Handles),
    "release_buffer": entry(None, Handle),
    "upload": Transfer,
    "download": Transfer,
    "make_tensor": entry(c_int32, Handle, POINTER(Geometry), Handles),
    "release_tensor": entry(None, Handle),
    "describe": entry(c_int32, Handle, POINTER(TensorInfo)),
    "read": Transfer,
    "lookup": entry(c_int32, c_char_p, Handles),
    "supports": entry(c_int32, Handle, c_uint32),
    "call": entry(c_int32, Handle, POINTER(Value), c_size_t, POINTER(c_void_p), POINTER(c_size_t)),
    "sync": entry(c_int32),
    "require_grad": entry(c_int32, Handle),
    "grad": entry(c_int32, Handles, Handles, c_size_t, Handles, c_size_t, c_int32, Handles),
    "kernel": entry(c_int32, Handle),
    "upload_batch": entry(c_int32, c_void_p, c_size_t),
    "download_batch": entry(c_int32, c_void_p, c_size_t),
    "manual_seed": entry(c_int32, c_uint64),
    "limits": entry(c_void_p, Handle),
    "served_by": entry(c_void_p),
}


class Plugin(Structure):
    _fields_ = (("struct_size", c_size_t), ("abi_version", c_uint32), *ENTRIES.items())


@functools.cache
def array_type(item: Any, length: int) -> Any:
    """ctypes holds such types weakly, and is slow to make one again."""
    return item * length


def int64_array(items: tuple[int, ...]) -> Any:
    return array_type(c_int64, len(items))(*items)


def items_of(value: Value, item_type: Any) -> Any:
    """The items of an INT_LIST or a LIST."""
    return ctypes.cast(value.span.items, POINTER(item_type))[: value.span.count]


def python_function(name: str, result: Any, *arguments: Any) -> Any:
    """A function of Python's C API, with a prototype that no other user of ctypes shares."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))
