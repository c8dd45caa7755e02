"""The harness, loaded as a library. python/library/requests.h says what it can be asked."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ._report import Error

Json = dict[str, Any]
Callback = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)

# The library has one registry of kernels, so requests take turns.
lock = threading.RLock()


@functools.cache
def prefix() -> Path:
    """The folder with Assay's command, libraries and headers, for CMake's `Assay_ROOT`."""
    for folder in Path(__file__).resolve().parents:
        if (folder / "lib/assay/libassay_library.so").exists():
            return folder
    raise Error(f"{Path(__file__).parent} is Assay's source, which is not built: pip install it")


def path_of(library: str) -> Path:
    return prefix() / f"lib/assay/libassay_{library}.so"


@functools.cache
def harness() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(path_of("library")))
    loaded.assay_request.argtypes = (ctypes.c_char_p, Callback)
    loaded.assay_request.restype = ctypes.c_char_p
    return loaded


@contextlib.contextmanager
def python_of_workers(python: str | None = None) -> Iterator[None]:
    """Workers use this Python, unless `python` or else ASSAY_PYTHON names another."""
    before = os.environ.get("ASSAY_PYTHON")
    os.environ["ASSAY_PYTHON"] = python or before or sys.executable
    try:
        yield
    finally:
        del os.environ["ASSAY_PYTHON"]
        if before is not None:
            os.environ["ASSAY_PYTHON"] = before


class Answerer:
    """Hands the harness's questions to a function, and keeps what that raises from crossing C."""

    def __init__(self, function: Callable[[Json], Json] | None = None) -> None:
        self.failure: BaseException | None = None
        self.callback = Callback(self._answer)
        self._function = function
        self._text = ctypes.create_string_buffer(1)

    def stop(self, failure: BaseException) -> None:
        """Ends the request, which then raises `failure`."""
        self.failure = self.failure or failure
        harness().assay_interrupt()

    def _answer(self, question: bytes) -> int | None:
        try:
            assert self._function is not None
            answer = json.dumps(self._function(json.loads(question)))
        except BaseException as error:
            self.stop(error)
            return None
        self._text = ctypes.create_string_buffer(answer.encode())
        return ctypes.addressof(self._text)


under_way: list[str] = []


def request(name: str, fields: Json, answerer: Answerer | None = None) -> Json:
    answerer = answerer or Answerer()
    text = json.dumps({"request": name, "root": prefix(), **fields}, default=os.fspath)
    with lock:
        if under_way and name != "compare":
            raise Error("Assay cannot be started from inside a kernel or reference that it judges")
        under_way.append(name)
        try:
            answer: Json = json.loads(harness().assay_request(text.encode(), answerer.callback))
        finally:
            under_way.pop()
    if answerer.failure is not None:
        raise answerer.failure
    if answer and "error" in answer:
        raise KeyboardInterrupt if answer["interrupted"] else Error(answer["error"])
    return answer
