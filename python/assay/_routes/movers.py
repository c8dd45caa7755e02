"""Ways to copy the operands of one call to a device, in their layouts, and to copy them back."""

from __future__ import annotations

import contextlib
import itertools
import math

import torch

from .._bridge.memory import may_overlap_itself


def is_plain(tensor: torch.Tensor) -> bool:
    return bool(tensor.numel() == 0 or (tensor.is_contiguous() and tensor.storage_offset() == 0))


def geometry_of(tensor: torch.Tensor) -> tuple[torch.Size, tuple[int, ...], int]:
    return tensor.shape, tensor.stride(), tensor.storage_offset()


class PlainMover:
    """For a device without views, which gets only contiguous operands."""

    limits: tuple[str, ...] = ("!*:shared",)

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._copies: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def move(self, tensor: torch.Tensor) -> torch.Tensor:
        return self._copy(tensor, tensor)

    def move_back(self) -> None:
        """Inputs too, so that a write to one shows."""
        for host, copy in self._copies.values():
            host.copy_(copy.detach().cpu())

    def _copy(self, tensor: torch.Tensor, host: torch.Tensor) -> torch.Tensor:
        storage = tensor.untyped_storage()._cdata
        if storage in self._copies:
            raise NotImplementedError("operands cannot share memory on this device")
        self._copies[storage] = host, host.to(self._device)
        return self._copies[storage][1]


class StridedMover(PlainMover):
    """Copies each storage whole, and lays the operands on it with `as_strided`."""

    limits = ()

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self._operands: list[torch.Tensor] = []

    def move_back(self) -> None:
        for storage, (host, copy) in self._copies.items():
            back = copy.detach().cpu()
            if host.dtype != torch.bool:
                host.copy_(back)
                continue
            # The poison in a gap is neither 0 nor 1, and a copy of it need only be true.
            is_gap = torch.ones_like(host)
            for each in self._operands:
                if each.untyped_storage()._cdata == storage:
                    is_gap.as_strided(*geometry_of(each)).fill_(False)
            before, after = host.view(torch.uint8), back.view(torch.uint8)
            before.copy_(torch.where(is_gap & (before != 0) & (after != 0), before, after))

    def move(self, tensor: torch.Tensor) -> torch.Tensor:
        self._operands.append(tensor)
        storage = tensor.untyped_storage()
        if storage._cdata not in self._copies:
            self._copy(tensor, tensor.new_empty(0).set_(storage))
        whole = self._copies[storage._cdata][1]
        if whole.dtype != tensor.dtype:
            raise NotImplementedError("operands of two dtypes cannot share memory on this device")
        return whole.as_strided(*geometry_of(tensor))


class Slicing:
    """A layout as slices of a dense block. It has the tensor's order of dimensions, offset and
    broadcasting. Its gaps are the same, or wider where one stride does not divide another."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._shape, strides = tensor.shape, tensor.stride()
        real = [axis for axis, size in enumerate(self._shape) if size > 1 and strides[axis] > 0]
        self._order = sorted(real, key=lambda axis: -strides[axis])
        steps = [strides[axis] for axis in self._order]
        self._block = [self._shape[axis] for axis in self._order[:1]]
        self._block += [-(-outer // inner) for outer, inner in itertools.pairwise([*steps, 1])]
        self._offset = tensor.storage_offset()
        self.count = self._offset + math.prod(self._block)

    def stored(self, flat: torch.Tensor) -> torch.Tensor:
        """Each element once: a broadcast dimension has size 1."""
        view = flat[self._offset :].view(self._block or [1])
        for place, axis in enumerate(self._order):
            view = view.narrow(place, 0, self._shape[axis])
        view = view.select(-1, 0)
        view = view.permute([self._order.index(axis) for axis in sorted(self._order)])
        for axis in range(len(self._shape)):
            view = view if axis in self._order else view.unsqueeze(axis)
        return view


class SlicingMover(PlainMover):
    """For a device that has views, but not `as_strided`."""

    limits = ("!*:shared", "!*:self-overlap")

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self._places: list[tuple[torch.Tensor, torch.Tensor]] = []

    def move(self, tensor: torch.Tensor) -> torch.Tensor:
        if is_plain(tensor):
            return super().move(tensor)
        slicing = Slicing(tensor)
        stored = tensor[tuple(slice(None if stride else 1) for stride in tensor.stride())]
        if may_overlap_itself(stored.shape, stored.stride()):
            raise NotImplementedError("an operand cannot overlap itself on this device")
        flat = tensor.new_zeros(slicing.count)
        self._places.append((stored, slicing.stored(flat).copy_(stored)))
        view = slicing.stored(self._copy(tensor, flat))
        return view if view.shape == tensor.shape else view.expand(tensor.shape)

    def move_back(self) -> None:
        super().move_back()
        for stored, moved in self._places:
            stored.copy_(moved)


def mover_for(device: torch.device) -> type[PlainMover]:
    """The first that keeps a sample's values and strides."""
    sample = torch.arange(40.0).as_strided((3, 2, 2), (2, 0, 12), 1)
    for mover in (StridedMover, SlicingMover):
        with contextlib.suppress(Exception):
            moved = mover(device).move(sample)
            if moved.stride() == sample.stride() and moved.cpu().equal(sample):
                return mover
    return PlainMover
