"""Prints what the dispatch cases cost in the reference backend and in libtorch, side by side.

Run it in a Python that has PyTorch: dispatch_compare.py BUILD_DIR
`cmake --build build --target dispatch_comparison` builds what it needs first, and runs it.
"""

from __future__ import annotations

import importlib
import json
import os
import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SOURCES = [Path(__file__).with_name(name) for name in ("dispatch_cases.cpp", "dispatch_time.cpp")]
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}


@dataclass(frozen=True)
class Cost:
    instructions: int
    nanoseconds: float


def run(*command: str | Path) -> str:
    environment = os.environ | ONE_THREAD
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def build_twin(build: Path) -> Path:
    """Compiles the cases against this Python's libtorch, with the flags of the PyTorch adapter."""
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        sys.exit(f"{sys.executable} has no PyTorch; set ASSAY_PYTHON to a Python that has it")
    host = runpy.run_path(str(build / "share/assay/torch/host.py"))
    compiler, _ = host["find_compiler"]()
    # conda only links to its libraries from the package. They lie beside the C++ runtime they need.
    libraries = Path(torch.__path__[0], "lib/libtorch_cpu.so").resolve().parent
    twin = build / "perf/dispatch_libtorch"
    run(
        *compiler,
        *host["compile_flags"](torch),
        "-DASSAY_LIBTORCH",
        *SOURCES,
        f"-L{libraries}",
        f"-Wl,-rpath,{libraries}",
        *("-lc10", "-ltorch_cpu", "-lbenchmark", "-pthread", "-o", twin),
    )
    return twin


def measure(build: Path, program: Path) -> dict[str, Cost]:
    counts = build / "perf/dispatch_counts.json"
    assay = build / "bin/assay"
    run(assay, "count", "--program", program, "--case", "dispatch/*", "--json", counts)
    report = run(
        program,
        "--benchmark_filter=^dispatch/",
        "--benchmark_format=json",
        "--benchmark_min_time=0.05",
        "--benchmark_repetitions=5",
    )
    medians = {
        row["run_name"]: row["cpu_time"]
        for row in json.loads(report)["benchmarks"]
        if row.get("aggregate_name") == "median"
    }
    return {
        case["name"]: Cost(case["instructions"], medians[case["name"]])
        for case in json.loads(counts.read_text())["cases"]
    }


def compared(ours: float, theirs: float) -> str:
    return f"{ours:,.0f} | {theirs:,.0f} | {theirs / ours:.1f}"


def main() -> None:
    if len(sys.argv[1:]) != 1:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    print("Compiling the cases against libtorch, then counting and timing both", file=sys.stderr)
    libtorch = measure(build, build_twin(build))
    reference = measure(build, build / "bin/dispatch_benchmark")
    print("| Case | Instructions | libtorch | Ratio | Nanoseconds | libtorch | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, ours in reference.items():
        counts = compared(ours.instructions, libtorch[name].instructions)
        times = compared(ours.nanoseconds, libtorch[name].nanoseconds)
        print(f"| `{name.removeprefix('dispatch/')}` | {counts} | {times} |")


if __name__ == "__main__":
    main()
