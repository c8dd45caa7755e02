"""Lets Liger-Kernel run on the CPU, under Triton's interpreter. Import it first."""

import os

os.environ["TRITON_INTERPRET"] = "1"

import numpy
import triton.language as tl
from triton.language.extra import libdevice
from triton.runtime import interpreter

# The interpreter replaces this function at each launch, so it is looked up late.
libdevice.rsqrt = lambda x: tl.math.rsqrt(x)  # noqa: PLW0108
convert = interpreter._implicit_cvt


def as_a_launcher_converts(argument: object) -> object:
    if not isinstance(argument, float):
        return convert(argument)
    handle = interpreter.TensorHandle(numpy.array([argument], dtype=numpy.float32), tl.float32)
    return tl.tensor(handle, tl.float32)


interpreter._implicit_cvt = as_a_launcher_converts
