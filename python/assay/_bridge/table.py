"""The plug-in's table of functions: handles, tagged values and statuses."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from . import abi
from .abi import Status, Tag
from .errors import BridgeError, encode, message_of, status_of

# The table has these only if the backend has a method of the name.
OPTIONAL = {"kernel", "limits", "served_by"}
WITHOUT_STATUS = {"close", "last_error", "info", "release_buffer", "release_tensor", "supports"}


@dataclass
class Declaration:
    name: str
    version: str
    device: str
    capabilities: int
    declares_dtypes: bool
    max_rank: int = 0
    max_workers: int = 0

    def info(self) -> abi.Info:
        texts = map(encode, (self.name, self.version, self.device))
        size = ctypes.sizeof(abi.Info)
        return abi.Info(size, *texts, self.capabilities, self.max_rank, 0, self.max_workers)


class State(NamedTuple):
    """Of a tensor."""

    dtype: abi.Dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    storage_id: int
    storage_bytes: int
    requires_grad: bool


class Backend(Protocol):
    """The entries of abi.h, with objects of the backend's own in the place of handles."""

    declaration: Declaration

    def allocate(self, size: int, guard: int, /) -> Any: ...
    def upload(self, buffer: Any, offset: int, source: int, size: int, /) -> None: ...
    def download(self, buffer: Any, offset: int, target: int, size: int, /) -> None: ...
    def make_tensor(
        self, buffer: Any, dtype: abi.Dtype, shape: list[int], strides: list[int], offset: int, /
    ) -> Any: ...
    def describe(self, tensor: Any, /) -> State: ...
    def read(self, tensor: Any, offset: int, target: int, size: int, /) -> None: ...
    def lookup(self, name: str, /) -> Any | None: ...
    def supports(self, operator: Any, dtype: abi.Dtype, /) -> bool: ...
    def named(self, tag: Tag, name: str, /) -> object:
        """The argument for a dtype, layout, memory format or device."""

    def call(self, operator: Any, arguments: list[Any], /) -> list[Any]: ...
    def manual_seed(self, seed: int, /) -> None: ...
    def require_grad(self, tensor: Any, /) -> None: ...
    def grad(
        self, outputs: list[Any], cotangents: list[Any], inputs: list[Any], create_graph: bool, /
    ) -> list[Any]: ...


class Table:
    """Each public method is the entry of that name in abi.h. The latest table is the plug-in's."""

    def __init__(
        self,
        library: Path,
        make_backend: Callable[[ctypes.CDLL], Backend],
        on_interrupt: Callable[[BaseException], None] = lambda _: None,
    ) -> None:
        self._objects: dict[int, Any] = {}
        self._handles = itertools.count(1)
        self._operator_handles: dict[str, int] = {}
        self._message = self._text = ctypes.create_string_buffer(1)
        self._described: object = None
        self._results: list[object] = []
        self._on_interrupt = on_interrupt
        # The backend is made before the harness is loaded, so that its libraries are the first to
        # ask for a libstdc++. `open` reports how that went.
        self._failure: BaseException | None = None
        left_out = {"sync", "supports", "upload_batch", "download_batch", *OPTIONAL}
        plugin = ctypes.CDLL(str(library))
        try:
            self._backend: Any = make_backend(plugin)
            self._info = self._backend.declaration.info()
            if self._backend.declaration.declares_dtypes:
                left_out.remove("supports")
            left_out -= {name for name in OPTIONAL if hasattr(self._backend, name)}
        except BaseException as error:
            self._failure = error

        self._table = abi.Plugin.in_dll(plugin, "assay_python_table")
        self._table.struct_size = ctypes.sizeof(abi.Plugin)
        self._table.abi_version = abi.VERSION
        for name in abi.ENTRIES.keys() - left_out:
            method = getattr(self, name)
            function = method if name in WITHOUT_STATUS | OPTIONAL else self._guarded(method)
            setattr(self._table, name, abi.ENTRIES[name](function))

    def open(self, _options: int, _count: int, backend: Any) -> None:
        if self._failure is not None:
            raise self._failure
        backend[0] = next(self._handles)

    def close(self, _: int) -> None:
        pass

    def last_error(self, _: int) -> int:
        return ctypes.addressof(self._message)

    def info(self, _: int) -> int:
        return ctypes.addressof(self._info)

    def allocate(self, _: int, size: int, guard: int, _device: int, buffer: Any) -> None:
        buffer[0] = self._handle_for(self._backend.allocate(size, guard))

    def release_buffer(self, _: int, buffer: int) -> None:
        del self._objects[buffer]

    def upload(self, _: int, buffer: int, offset: int, source: int, size: int) -> None:
        self._backend.upload(self._objects[buffer], offset, source, size)

    def download(self, _: int, buffer: int, offset: int, target: int, size: int) -> None:
        self._backend.download(self._objects[buffer], offset, target, size)

    def make_tensor(self, _: int, buffer: int, pointer: Any, tensor: Any) -> None:
        geometry = pointer[0]
        dtype = abi.DTYPE_OF_CODE[geometry.dtype]
        shape, strides = geometry.sizes[: geometry.rank], geometry.strides[: geometry.rank]
        tensor[0] = self._handle_for(
            self._backend.make_tensor(self._objects[buffer], dtype, shape, strides, geometry.offset)
        )

    def release_tensor(self, _: int, tensor: int) -> None:
        del self._objects[tensor]

    def describe(self, _: int, handle: int, pointer: Any) -> None:
        state = self._backend.describe(self._objects[handle])
        info = pointer[0]
        info.dtype = state.dtype.code
        info.rank = len(state.shape)
        self._described = abi.int64_array(state.shape), abi.int64_array(state.strides)
        info.sizes, info.strides = self._described
        info.offset = state.offset
        info.storage_id = state.storage_id
        info.storage_bytes = state.storage_bytes
        info.version = info.device = 0
        info.requires_grad = state.requires_grad

    def read(self, _: int, tensor: int, offset: int, target: int, size: int) -> None:
        self._backend.read(self._objects[tensor], offset, target, size)

    def lookup(self, _: int, text: bytes, operator: Any) -> None:
        name = text.decode()
        if name not in self._operator_handles:
            if (found := self._backend.lookup(name)) is None:
                raise BridgeError(f"the backend has no {name}", Status.UNSUPPORTED)
            self._operator_handles[name] = self._handle_for(found)
        operator[0] = self._operator_handles[name]

    def supports(self, _: int, operator: int, code: int) -> bool:
        return bool(self._backend.supports(self._objects[operator], abi.DTYPE_OF_CODE[code]))

    def kernel(self, _: int, operator: int) -> int:
        return abi.KERNELS.index(self._backend.kernel(self._objects[operator]))

    def limits(self, _: int, operator: int) -> int:
        return self._lend_text(self._backend.limits(self._objects[operator]))

    def served_by(self, _: int) -> int:
        return self._lend_text(self._backend.served_by())

    def call(
        self, _: int, operator: int, values: Any, count: int, out: Any, out_count: Any
    ) -> None:
        arguments = [self._unbox(value) for value in values[:count]]
        results = self._backend.call(self._objects[operator], arguments)
        self._results = []
        out[0] = self._box_all(results)
        out_count[0] = len(results)

    def manual_seed(self, _: int, seed: int) -> None:
        self._backend.manual_seed(seed)

    def require_grad(self, _: int, tensor: int) -> None:
        self._backend.require_grad(self._objects[tensor])

    def grad(
        self,
        _: int,
        outputs: Any,
        cotangents: Any,
        output_count: int,
        inputs: Any,
        input_count: int,
        create_graph: int,
        gradients: Any,
    ) -> None:
        found = self._backend.grad(
            [self._objects[handle] for handle in outputs[:output_count]],
            [self._objects[handle] for handle in cotangents[:output_count]],
            [self._objects[handle] for handle in inputs[:input_count]],
            bool(create_graph),
        )
        for index, gradient in enumerate(found):
            gradients[index] = 0 if gradient is None else self._handle_for(gradient)

    def _guarded(self, method: Callable[..., None]) -> Callable[..., int]:
        def entry(*arguments: Any) -> int:
            try:
                method(*arguments)
            except BaseException as error:
                if not isinstance(error, Exception):
                    self._on_interrupt(error)
                self._message = ctypes.create_string_buffer(message_of(error))
                return status_of(error)
            return Status.OK

        return entry

    def _lend_text(self, text: str) -> int:
        self._text = ctypes.create_string_buffer(encode(text))
        return ctypes.addressof(self._text)

    def _handle_for(self, thing: object) -> int:
        handle = next(self._handles)
        self._objects[handle] = thing
        return handle

    def _unbox(self, value: abi.Value) -> Any:
        match value.tag:
            case Tag.TENSOR:
                return self._objects[value.integer]
            case Tag.NONE:
                return None
            case Tag.INT | Tag.GENERATOR:
                return value.integer
            case Tag.BOOL:
                return bool(value.integer)
            case Tag.FLOAT:
                return value.real
            case Tag.COMPLEX:
                return complex(*value.parts)
            case Tag.STRING:
                return value.string.decode()
            case Tag.INT_LIST:
                return tuple(abi.items_of(value, ctypes.c_int64))
            case Tag.LIST:
                return [self._unbox(item) for item in abi.items_of(value, abi.Value)]
            case Tag.DTYPE:
                return self._backend.named(Tag.DTYPE, abi.DTYPE_OF_CODE[value.integer].name)
            case Tag.LAYOUT:
                return self._backend.named(Tag.LAYOUT, abi.LAYOUTS[value.integer])
            case Tag.MEMORY_FORMAT:
                return self._backend.named(Tag.MEMORY_FORMAT, abi.MEMORY_FORMATS[value.integer])
            case Tag.DEVICE:
                on_host = value.integer == abi.DEVICE_HOST
                device = "cpu" if on_host else self._backend.declaration.device
                return self._backend.named(Tag.DEVICE, device)
        raise BridgeError(f"an argument has the unknown tag {value.tag}", Status.UNSUPPORTED)

    def _box_all(self, results: list[Any]) -> int:
        """The address of an array of values that lasts until the next call."""
        values = abi.array_type(abi.Value, len(results))()
        self._results.append(values)
        for value, result in zip(values, results, strict=True):
            value.struct_size = ctypes.sizeof(abi.Value)
            match result:
                case None:
                    value.tag = Tag.NONE
                case list():
                    value.tag, value.span = Tag.LIST, (self._box_all(result), len(result))
                case bool():
                    value.tag, value.integer = Tag.BOOL, result
                case int():
                    value.tag, value.integer = Tag.INT, result
                case float():
                    value.tag, value.real = Tag.FLOAT, result
                case complex():
                    value.tag, value.parts = Tag.COMPLEX, (result.real, result.imag)
                case _:
                    value.tag, value.integer = Tag.TENSOR, self._handle_for(result)
        return ctypes.addressof(values)
