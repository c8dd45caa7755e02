"""Measures the time and memory that reading a long trace takes.

    trace_reading.py ASSAY TRACE MEGABYTES...

For each size, it writes the events of TRACE over and over into a temporary file, and has Assay
read that without running a case.
"""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO, Any

Event = dict[str, Any]


def write_repeated(events: list[Event], file: IO[str], size: int) -> int:
    """Returns the number of `aten::` events in a trace of at least `size` bytes."""
    start = min(event["ts"] for event in events)
    period = max(event["ts"] + event["dur"] for event in events) - start + 1
    written = 0
    for steps in itertools.count(1):
        shifted = [event | {"ts": event["ts"] + steps * period} for event in events]
        written += file.write(("[" if steps == 1 else ",") + json.dumps(shifted)[1:-1])
        if written >= size:
            break
    file.write("]")
    file.flush()
    return steps * sum(event["name"].startswith("aten::") for event in events)


def read(assay: str, trace: str) -> tuple[float, float]:
    """The CPU seconds and peak megabytes. A child of Python itself would report Python's peak."""
    command = [assay, "run", "--backend", "cpu", "--trace", trace, "--dry-run", "--op", "aten::t"]
    run = subprocess.run(
        ["time", "--format=%U %S %M", *command], capture_output=True, text=True, check=False
    )
    if run.returncode != 0:
        sys.exit(run.stderr)
    user, system, kibibytes = map(float, run.stderr.split()[-3:])
    return user + system, kibibytes * 1024 / 1e6


def main() -> None:
    match sys.argv[1:]:
        case [assay, trace, *sizes] if sizes and all(size.isdigit() for size in sizes):
            recorded = json.loads(Path(trace).read_text())["traceEvents"]
        case _:
            sys.exit(__doc__)
    events = [event for event in recorded if event["ph"] == "X"]
    print("| File | `aten::` events | CPU time | Peak memory |\n|---|---|---|---|")
    for megabytes in map(int, sizes):
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            count = write_repeated(events, file, megabytes * 10**6)
            seconds, peak = read(assay, file.name)
        print(f"| {megabytes:,} MB | {count:,} | {seconds:.1f} s | {peak:.1f} MB |")


if __name__ == "__main__":
    main()
