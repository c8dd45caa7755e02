"""Times `assay.check` on a norm and an activation, beside the kernel's own time in the same run."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import assay
from assay import T

ROUNDS = 5
DTYPES = [torch.float32, torch.float16, torch.bfloat16]


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    h = x.float()
    return (h * torch.rsqrt(h.square().mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.nn.functional.layer_norm(x, weight.shape, weight, bias)


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    return torch.nn.functional.silu(gate) * up


KERNELS: list[tuple[Callable[..., Tensor], dict[str, T]]] = [
    (rms_norm, {"x": T("M N"), "weight": T("N")}),
    (layer_norm, {"x": T("M N"), "weight": T("N"), "bias": T("N")}),
    (swiglu, {"gate": T("M N"), "up": T("M N")}),
]


def measure(reference: Callable[..., Tensor], args: dict[str, T], level: str) -> list[float]:
    """The cases, the seconds in all, and those of the kernel's forward calls."""
    inside = 0.0

    def kernel(*arguments: Any) -> Tensor:
        nonlocal inside
        entered = time.perf_counter()
        result = reference(*(each.float() for each in arguments)).to(arguments[0].dtype)
        inside += time.perf_counter() - entered
        return result

    start = time.perf_counter()
    report = assay.check(kernel, reference, args=args, dtypes=DTYPES, grad=list(args), level=level)
    return [report.summary["cases"], time.perf_counter() - start, inside]


def main() -> None:
    print(f"The first check of a process takes {measure(*KERNELS[0], 'smoke')[1]:.2f} s.\n")
    print("| Kernel | Level | Cases | Seconds | Of those, in the kernel |\n|---|---|--:|--:|--:|")
    for reference, args in KERNELS:
        for level in ("smoke", "standard"):
            rounds = [measure(reference, args, level) for _ in range(ROUNDS)]
            cases, seconds, inside = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {reference.__name__} | {level} | {cases} | {seconds:.2f} | {inside:.2f} |")


if __name__ == "__main__":
    main()
