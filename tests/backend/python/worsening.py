"""A float32 `neg` with a fault to record (-o known=NAME) and a later one (-o later=NAME)."""

import itertools
import os
import random
import signal
import struct
import time
from collections.abc import Callable
from typing import Any

DTYPES = ["float32"]
MAX_RANK = 0
FLIPPED = bytes(byte ^ 0x80 for byte in range(256))

Trigger = Callable[[int, int], bool]  # Of the number of elements and the rank.
Effect = Callable[[bytearray], object]  # On the result's bytes.


def filling(value: float, last_only: bool = False) -> Effect:
    def fill(data: bytearray) -> None:
        count = 1 if last_only else len(data) // 4
        data[len(data) - 4 * count :] = struct.pack("f", value) * count

    return fill


def raising(kind: type[Exception], words: str) -> Effect:
    def refuse(_data: bytearray) -> None:
        raise kind(words)

    return refuse


def dying(number: signal.Signals) -> Effect:
    return lambda _: signal.raise_signal(number)


def hang(_data: bytearray) -> None:
    time.sleep(1e6)


def abort_on_sigfpe(_data: bytearray) -> None:
    signal.signal(signal.SIGFPE, lambda *_: os.abort())


def once_in(period: int) -> Trigger:
    """As a rare race strikes, but without the runs in which it happens not to."""
    calls = itertools.count(random.randrange(period))
    return lambda *_: next(calls) % period == 0


FAULTS: dict[str, tuple[Trigger, Effect]] = {
    "hang_if_empty": (lambda size, _: size == 0, hang),
    "hang_often": (lambda *_: random.random() < 0.5, hang),
    "only_fours": (lambda size, _: size % 4 != 0, raising(NotImplementedError, "4 lanes")),
    "lost_device": (lambda size, _: size > 0, raising(RuntimeError, "the device is gone")),
    "abort_at_257": (lambda size, _: size == 257, dying(signal.SIGABRT)),
    "sigfpe_at_257": (lambda size, _: size == 257, dying(signal.SIGFPE)),
    "segv_at_4096": (lambda size, _: size == 4096, dying(signal.SIGSEGV)),
    "handler": (lambda size, _: size == 2, abort_on_sigfpe),
    "wrong_tail": (lambda size, _: size % 8 == 7, filling(42, last_only=True)),
    "nan_tail": (lambda size, _: size % 8 == 7, filling(float("nan"), last_only=True)),
    "zeros_if_large": (lambda size, _: size >= 4096, filling(0)),
    "zeros_if_low_rank": (lambda _, rank: 1 <= rank <= 3, filling(0)),
    "race": (once_in(250), filling(7)),
    "frequent_race": (lambda *_: random.random() < 0.3, filling(7)),
}
chosen: list[tuple[Trigger, Effect]] = []


def configure(known: str = "", later: str = "", rank: str = "0") -> None:
    globals()["MAX_RANK"] = int(rank)
    chosen.extend(FAULTS[name] for name in (known, later) if name)


def neg(x: Any) -> Any:
    data = bytearray(x.tobytes() if x.nbytes else b"")
    data[3::4] = data[3::4].translate(FLIPPED)
    for strikes, effect in chosen:
        if strikes(len(data) // 4, x.ndim):
            effect(data)
    return memoryview(data).cast("f", x.shape) if data else x


OPERATORS = {"neg": neg}
