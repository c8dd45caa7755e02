"""A float32 `neg` with a fault to record (-o known=NAME), and one that comes later (-o later=NAME)."""

import os
import random
import signal
import struct
import time

DTYPES = ["float32"]
FLIPPED = bytes(byte ^ 0x80 for byte in range(256))
chosen = []


def configure(known="", later="", rank="0"):
    global MAX_RANK
    MAX_RANK = int(rank)
    chosen.extend(FAULTS[name] for name in (known, later) if name)


def fill(data, value, start=0):
    data[4 * start :] = struct.pack("f", value) * (len(data) // 4 - start)


def abort(number, frame):
    os.abort()


def refuse(error):
    raise error


# Each is given the result's bytes, and its number of elements and rank.
FAULTS = {
    "hang_if_empty": lambda data, size, rank: size == 0 and time.sleep(1e6),
    "hang_often": lambda data, size, rank: random.random() < 0.5 and time.sleep(1e6),
    "only_fours": lambda data, size, rank: size % 4 and refuse(NotImplementedError("4 lanes")),
    "lost_device": lambda data, size, rank: size and refuse(RuntimeError("the device is gone")),
    "abort_at_257": lambda data, size, rank: size == 257 and os.abort(),
    "sigfpe_at_257": lambda data, size, rank: size == 257 and signal.raise_signal(signal.SIGFPE),
    "handler": lambda data, size, rank: size == 2 and signal.signal(signal.SIGFPE, abort),
    "segv_at_4096": lambda data, size, rank: size == 4096 and signal.raise_signal(signal.SIGSEGV),
    "wrong_tail": lambda data, size, rank: size % 8 == 7 and fill(data, 42, size - 1),
    "nan_tail": lambda data, size, rank: size % 8 == 7 and fill(data, float("nan"), size - 1),
    "zeros_if_large": lambda data, size, rank: size >= 4096 and fill(data, 0),
    "zeros_if_low_rank": lambda data, size, rank: 1 <= rank <= 3 and fill(data, 0),
    "race": lambda data, size, rank: random.random() < 0.004 and fill(data, 7),
    "frequent_race": lambda data, size, rank: random.random() < 0.3 and fill(data, 7),
}


def neg(x):
    data = bytearray(x.tobytes() if x.nbytes else b"")
    data[3::4] = data[3::4].translate(FLIPPED)
    for fault in chosen:
        fault(data, len(data) // 4, x.ndim)
    return memoryview(data).cast("f", x.shape) if data else x


OPERATORS = {"neg": neg}
