"""Memory on a device, with guards around it, and the watch on what a kernel allocates."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .._bounds import rules
from .._bounds.record import tensors_in
from . import fakes
from .wire import bytes_of

GUARD_BYTES = 512  # It keeps the alignment of any allocator.
GUARD_BYTE = 0x5A
# As a floating-point number of any width, the first is NaN.
POISON_OF_INEXACT, POISON_OF_EXACT = 0xFF, 0xA5

allocates = rules.names("(new_)?(empty|zeros|full)(_like|_strided|_permuted)?")


class Block:
    """A storage, with `guard` more bytes on either side."""

    def __init__(self, size: int, guard: int, device: torch.device) -> None:
        self.guard = guard
        self.whole = torch.empty(size + 2 * guard, dtype=torch.uint8, device=device)
        self.storage = self.whole.untyped_storage()
        # A storage can be a part of another only where a pointer is an address.
        self.start = 0 if device.type in ("cpu", "cuda", "xpu") else guard
        if guard and not self.start:
            self.storage = self.storage[guard : guard + size]

    def lay(self, dtype: torch.dtype, shape: Any, strides: Any, offset: int = 0) -> torch.Tensor:
        tensor = torch.empty(0, dtype=dtype, device=self.whole.device)
        return tensor.set_(self.storage, self.start // dtype.itemsize + offset, shape, strides)


@dataclass
class Objection:
    symptom: str
    text: str


class Watch(TorchDispatchMode):
    """While it is on, new tensors have guards, empty ones are poisoned, and the fake kernels of
    custom operators are checked."""

    # A kernel may use torch.cond and the like.
    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self._guarded: list[tuple[torch.Tensor, torch.Tensor, str]] = []
        self._objections: list[Objection] = []

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Or torch.compile would quietly run a compiled kernel eagerly."""
        return True

    def __torch_dispatch__(
        self, operator: Any, _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if not isinstance(operator, torch._ops.OpOverload):
            return operator(*args, **kwargs)
        if operator.namespace != "aten":
            return self._call_custom(operator, args, kwargs)
        result = operator(*args, **kwargs)
        if allocates(rules.name_of(operator)) and "out" not in kwargs and is_plain(result):
            return self._guard(result, rules.is_unwritten(rules.name_of(operator)))
        return result

    def _call_custom(self, operator: Any, args: Any, kwargs: Any) -> Any:
        operands = tensors_in([*args, *kwargs.values()])
        if not operands or not all(map(is_plain, operands)):
            return operator(*args, **kwargs)
        device = max((each.device.type for each in operands), key="cpu".__ne__)
        key = getattr(torch._C.DispatchKey, torch._C._dispatch_key_for_device(device))
        # An ordinary call would run the operator's own code with this watch turned off.
        with self:
            returned = operator.redispatch(torch._C.DispatchKeySet(key), *args, **kwargs)
        if difference := fakes.difference(operator, args, kwargs, returned):
            self._objections.append(Objection(*difference))
        return returned

    def _guard(self, tensor: torch.Tensor, is_empty: object) -> torch.Tensor:
        size = tensor.untyped_storage().nbytes()
        if size == 0:
            return tensor  # It may yet be resized.
        block = Block(size, GUARD_BYTES, tensor.device)
        before, inside, after = block.whole.split([GUARD_BYTES, size, GUARD_BYTES])
        if is_empty:
            inside.fill_(POISON_OF_INEXACT if rules.is_inexact(tensor.dtype) else POISON_OF_EXACT)
        else:
            inside.copy_(bytes_of(tensor.untyped_storage()))
        name = f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)}"
        self._guarded.append((before.fill_(GUARD_BYTE), after.fill_(GUARD_BYTE), name))
        return block.lay(tensor.dtype, tensor.shape, tensor.stride())

    def objections(self) -> list[Objection]:
        """Once the device is done."""
        for before, after, name in self._guarded:
            for guard, side in ((before, "before the start"), (after, "past the end")):
                if bool((guard != GUARD_BYTE).any()):
                    text = f"the kernel wrote {side} of a {name} that it allocated"
                    return [*self._objections[:1], Objection("memory", text)]
        return self._objections[:1]


def is_plain(tensor: torch.Tensor) -> bool:
    return (
        type(tensor) in (torch.Tensor, torch.nn.Parameter)
        and tensor.layout == torch.strided
        and not tensor.is_meta
        and not (tensor.is_cpu and tensor.is_pinned())
    )
