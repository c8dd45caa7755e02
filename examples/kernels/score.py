"""Judges the sound and the faulty versions of the examples under some seeds.

    python score.py [--level LEVEL] [--seeds COUNT] [EXAMPLE]...

It exits with 1 if a sound one fails or a faulty one passes.
"""

from __future__ import annotations

import argparse
import importlib
import sys
import time
from pathlib import Path

import assay

EXAMPLES = sorted({file.stem for file in Path(__file__).parent.glob("*.py")} - {"score", "tiles"})


def report_of(kernel: assay.Kernel, level: str, seed: int) -> assay.Report:
    try:
        return kernel.check(level=level, seed=seed, fail_fast=True)
    except assay.Findings as findings:
        return findings.report


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--level", default="standard")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("examples", nargs="*", default=EXAMPLES)
    options = parser.parse_args()
    mistakes = 0
    for name in options.examples:
        example = importlib.import_module(name)
        for fault in ["", *example.FAULTS]:
            kernel, start = example.described(fault), time.monotonic()
            reports = [report_of(kernel, options.level, seed) for seed in range(options.seeds)]
            wrong = [seed for seed, report in enumerate(reports) if report.ok == bool(fault)]
            seconds = (time.monotonic() - start) / options.seeds
            outcome = f"WRONG under the seeds {wrong}" if wrong else "caught" if fault else "passes"
            print(f"{name} {fault or '(sound)'}: {outcome}, {seconds:.1f} s a seed", flush=True)
            if wrong and not fault:
                print(reports[wrong[0]])
            mistakes += len(wrong)
    return 1 if mistakes else 0


if __name__ == "__main__":
    sys.exit(main())
