"""Cases a second on PyTorch: Assay's smoke `values` check beside PyTorch's own OpInfo samples.

    $ASSAY_PYTHON perf/throughput.py build/bin/assay

Both sides generate, run and compare float32 cases of the same families on one core, with start-up
left out. OpInfo compares with its NumPy reference where it has one, and else with a second call.
It needs the packages numpy and expecttest.
"""

from __future__ import annotations

import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db

ROUNDS = 7
SELECTION = ["--level", "smoke", "--check", "values", "--dtype", "float32"]
# OpInfo names these families differently.
ALIASES = {"relu": "nn.functional.relu"}


@dataclass
class Round:
    cases: int
    seconds: float


def input_size(first: object) -> int:
    """The elements of a sample's first tensor, or 1 if it begins with none, as a factory's does."""
    if isinstance(first, list | tuple) and first:
        return input_size(first[0])
    return int(first.numel()) if isinstance(first, torch.Tensor) else 1


def run_opinfo(entries: list[Any], sizes: list[int]) -> Round:
    cases = 0
    start = time.perf_counter()
    for entry in entries:
        for sample in entry.sample_inputs("cpu", torch.float32):
            got = entry(sample.input, *sample.args, **sample.kwargs)
            if entry.ref is None:
                expected = entry(sample.input, *sample.args, **sample.kwargs)
            else:
                arrays = sample.numpy()
                expected = torch.tensor(
                    entry.ref(arrays.input, *arrays.args, **arrays.kwargs).copy()
                )
            torch.testing.assert_close(got, expected, equal_nan=True, check_dtype=False)
            sizes.append(input_size(sample.input))
            cases += 1
    return Round(cases, time.perf_counter() - start)


def passes(entry: Any) -> bool:
    try:
        run_opinfo([entry], [])
    except Exception:
        return False
    return True


def make_usable(entry: Any) -> bool:
    """Drops a reference that is not written for every sample. False if the entry fails even so."""
    if entry.has_nondeterministic_output or torch.float32 not in entry.supported_dtypes("cpu"):
        return False
    if passes(entry):
        return True
    entry.ref = None
    return passes(entry)


def run_assay(command: list[str]) -> Round:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "run.json")
        run = subprocess.run([*command, "--json", report], check=False, capture_output=True)
        # Another processor's kernels may have findings, which make the status 1.
        if run.returncode not in (0, 1):
            sys.exit(run.stderr.decode(errors="replace"))
        summary = json.loads(report.read_text())["summary"]
    return Round(summary["passed"] + summary["expected"] + summary["failed"], summary["seconds"])


def first_tensor_size(case_id: str) -> int:
    found = re.search(r"=float32(?::([\dx]+))?", case_id)
    return math.prod(map(int, found[1].split("x"))) if found and found[1] else 1


def show(name: str, rounds: list[Round], sizes: list[int]) -> float:
    rate = statistics.median(each.cases / each.seconds for each in rounds)
    median = statistics.median(sizes)
    print(f"{name:<7} {rounds[0].cases:>5} cases, median {median:g} elements: {rate:,.0f} a second")
    return rate


def main(assay: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ.update(ASSAY_PYTHON=sys.executable, OMP_NUM_THREADS="1")
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")

    with tempfile.NamedTemporaryFile() as listing:
        subprocess.run([assay, "list", "--json", listing.name], check=True, capture_output=True)
        families = {
            item["family"] for item in json.loads(Path(listing.name).read_text())["overloads"]
        }
    names = {ALIASES.get(family, family): family for family in families}
    candidates = [entry for entry in op_db if entry.name in names]
    entries = [entry for entry in candidates if make_usable(entry)]
    shared = sorted({names[entry.name] for entry in entries})
    print(f"PyTorch {torch.__version__}, {len(shared)} families: {' '.join(shared)}")
    left_out = sorted({names[entry.name] for entry in candidates} - set(shared))
    print(f"Left out, for lack of float32 or of a repeatable result: {' '.join(left_out)}")

    expectations = Path(__file__).parent.parent / "backend/torch/expectations.txt"
    command = [assay, "run", "--backend", "torch", "--jobs", "1", *SELECTION]
    command += ["--expect", str(expectations), *(f"--op={family}" for family in shared)]
    ids = subprocess.run(
        [*command, "--dry-run"], check=True, capture_output=True, text=True
    ).stdout.split()
    if len(set(ids)) != len(ids):
        sys.exit("Assay's cases are not distinct")

    sizes: list[int] = []
    rounds = [(run_assay(command), run_opinfo(entries, sizes)) for _ in range(ROUNDS)]
    ours = show("Assay", [each[0] for each in rounds], [first_tensor_size(each) for each in ids])
    theirs = show("OpInfo", [each[1] for each in rounds], sizes)
    print(f"ratio   {ours / theirs:.1f}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "build/bin/assay")
