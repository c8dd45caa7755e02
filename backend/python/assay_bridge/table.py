"""The plug-in's table of functions: handles, tagged values and statuses."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import abi, definition, dlpack
from .abi import Status, Tag
from .backend import Backend
from .errors import BridgeError, encode, message_of, status_of
from .hosting import HostError, call_program, options_of
from .memory import Elements, Storage
from .tensor import Tensor

WITHOUT_STATUS = {"close", "last_error", "info", "release_buffer", "release_tensor", "supports"}


def info_of(declared: definition.Definition) -> abi.Info:
    capabilities = sum(abi.CAPABILITIES[name] for name in declared.capabilities)
    capabilities |= abi.CAN_AUTOGRAD if declared.vjp else 0
    capabilities |= abi.CAN_SEED if declared.manual_seed else 0
    return abi.Info(
        struct_size=ctypes.sizeof(abi.Info),
        name=encode(declared.name),
        version=encode(declared.version),
        device=encode(declared.device),
        capabilities=capabilities,
        max_rank=declared.max_rank,
        max_workers=declared.max_workers,
    )


class Table:
    """Each public method is the entry of that name in abi.h. A process has only one backend."""

    def __init__(self, plugin: ctypes.CDLL, file: Path, options: dict[str, str]) -> None:
        self._objects: dict[int, Any] = {}
        self._handles = itertools.count(1)
        self._operator_handles: dict[str, int] = {}
        self._message = ctypes.create_string_buffer(1)
        self._described: object = None
        self._results: list[object] = []
        # The file is imported before the harness is loaded, so that its libraries are the first
        # to ask for a libstdc++. `open` reports how that went.
        self._failure: BaseException | None = None
        left_out = {"sync", "supports", "kernel", "upload_batch", "download_batch"}
        try:
            self._backend = Backend(definition.load(file, options), dlpack.Lender(plugin))
            self._info = info_of(self._backend.definition)
            if any(each.dtypes is not None for each in self._backend.definition.operators.values()):
                left_out.remove("supports")
        except BaseException as error:
            self._failure = error

        self._table = abi.Plugin.in_dll(plugin, "assay_python_table")
        self._table.struct_size = ctypes.sizeof(abi.Plugin)
        self._table.abi_version = abi.VERSION
        for name in abi.ENTRIES.keys() - left_out:
            method = getattr(self, name)
            function = method if name in WITHOUT_STATUS else self._guarded(method)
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
        buffer[0] = self._handle_for(Storage.allocate(size, guard))

    def release_buffer(self, _: int, buffer: int) -> None:
        del self._objects[buffer]

    def upload(self, _: int, buffer: int, offset: int, source: int, size: int) -> None:
        storage: Storage = self._objects[buffer]
        ctypes.memmove(storage.at(offset - storage.guard, size), source, size)
        storage.uploads += 1

    def download(self, _: int, buffer: int, offset: int, target: int, size: int) -> None:
        storage: Storage = self._objects[buffer]
        ctypes.memmove(target, storage.at(offset - storage.guard, size), size)

    def make_tensor(self, _: int, buffer: int, pointer: Any, tensor: Any) -> None:
        storage: Storage = self._objects[buffer]
        geometry = pointer[0]
        dtype = abi.DTYPE_OF_CODE[geometry.dtype]
        shape, strides = geometry.sizes[: geometry.rank], geometry.strides[: geometry.rank]
        address = storage.address + geometry.offset * dtype.size
        elements = Elements(dtype, tuple(shape), tuple(strides), address, storage)
        tensor[0] = self._handle_for(Tensor(elements, storage))

    def release_tensor(self, _: int, tensor: int) -> None:
        del self._objects[tensor]

    def describe(self, _: int, handle: int, pointer: Any) -> None:
        tensor: Tensor = self._objects[handle]
        elements = tensor.elements
        info = pointer[0]
        info.dtype = elements.dtype.code
        info.rank = len(elements.shape)
        self._described = abi.int64_array(elements.shape), abi.int64_array(elements.strides)
        info.sizes, info.strides = self._described
        info.offset = tensor.offset
        info.storage_id = id(tensor.storage)
        info.storage_bytes = tensor.storage.size
        info.version = info.device = 0
        info.requires_grad = tensor.requires_grad

    def read(self, _: int, tensor: int, offset: int, target: int, size: int) -> None:
        ctypes.memmove(target, self._objects[tensor].storage.at(offset, size), size)

    def lookup(self, _: int, text: bytes, operator: Any) -> None:
        name = text.decode()
        if name not in self._operator_handles:
            if name not in self._backend.definition.operators:
                raise BridgeError(f"OPERATORS has no {name}", Status.UNSUPPORTED)
            found = self._backend.definition.operators[name]
            self._operator_handles[name] = self._handle_for(found)
        operator[0] = self._operator_handles[name]

    def supports(self, _: int, operator: int, code: int) -> bool:
        return abi.DTYPE_OF_CODE[code].name in self._objects[operator].dtypes

    def call(
        self, _: int, operator: int, values: Any, count: int, out: Any, out_count: Any
    ) -> None:
        arguments = [self._unbox(value) for value in values[:count]]
        results = self._backend.call(self._objects[operator], arguments)
        self._results = []
        out[0] = self._box_all(results)
        out_count[0] = len(results)

    def manual_seed(self, _: int, seed: int) -> None:
        if self._backend.definition.manual_seed:
            self._backend.definition.manual_seed(seed)

    def require_grad(self, _: int, tensor: int) -> None:
        self._objects[tensor].is_leaf = True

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
                self._message = ctypes.create_string_buffer(message_of(error))
                return status_of(error)
            return Status.OK

        return entry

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
                name = abi.DTYPE_OF_CODE[value.integer].name
                self._backend.exchange.require(name)
                return name
            case Tag.LAYOUT:
                return abi.LAYOUTS[value.integer]
            case Tag.MEMORY_FORMAT:
                return abi.MEMORY_FORMATS[value.integer]
            case Tag.DEVICE:
                on_host = value.integer == abi.DEVICE_HOST
                return "cpu" if on_host else self._backend.definition.device
        raise BridgeError(f"an argument has the unknown tag {value.tag}", Status.UNSUPPORTED)

    def _box_all(self, results: list[Any]) -> int:
        """The address of an array of values that lasts until the next call."""
        values = abi.array_type(abi.Value, len(results))()
        self._results.append(values)
        for value, result in zip(values, results, strict=True):
            value.struct_size = ctypes.sizeof(abi.Value)
            match result:
                case Tensor():
                    value.tag, value.integer = Tag.TENSOR, self._handle_for(result)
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
        return ctypes.addressof(values)


def main(arguments: list[str]) -> int:
    if len(arguments) < 4:
        raise HostError("usage: host_file.py PLUGIN FILE LIBRARY ENTRY [ARG]...")
    plugin, file, *program = arguments
    # The table owns the callbacks, and must outlive the program.
    _table = Table(ctypes.CDLL(plugin), Path(file), dict(options_of(program)))
    return call_program(program, Path(plugin))
