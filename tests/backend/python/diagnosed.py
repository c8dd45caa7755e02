"""Faults whose findings must lead to their causes. Choose one with -o fault=NAME."""

from typing import Any

import numpy as np  # type: ignore[import-not-found]

np.seterr(all="ignore")
DTYPES = {"rand": ["float32"], "*": ["float32", "float16"]}
state: dict[str, Any] = {"fault": "", "generator": np.random.default_rng(0)}


def configure(**options: str) -> None:
    state.update(options)


def mm(a: Any, b: Any) -> Any:
    result = (a.astype("f") @ b.astype("f")).astype(a.dtype)
    if state["fault"] == "tail" and result.shape[1] > 128:
        result[:, result.shape[1] // 64 * 64 :] = 12345
    return result


def mm_out(a: Any, b: Any, *, out: Any) -> None:
    out[...] = mm(a, b)


def asinh(x: Any) -> Any:
    result = np.arcsinh(x.astype("d"))
    if state["fault"] == "two":
        result = np.where(np.isfinite(x) & (abs(x) > 80), np.inf, result * (1 + 2e-6))
    return np.asarray(result).astype(x.dtype)


def softmax(x: Any, dim: int, half_to_float: bool) -> Any:
    if half_to_float:
        raise ValueError("half_to_float")
    rows = np.atleast_1d(x).astype("d")
    powers = np.exp(rows - rows.max(dim, keepdims=True, initial=-np.inf))
    factor = {"large": 1.003, "small": 0.997}.get(state["fault"], 1) if x.dtype == "float16" else 1
    share = 1 / powers.sum(dim, keepdims=True)
    if state["fault"] == "shared rounding":
        share = 1 / powers.sum(dim, keepdims=True).astype(x.dtype)
    return (powers * share * factor).astype(x.dtype).reshape(x.shape)


def manual_seed(seed: int) -> None:
    state["generator"] = np.random.default_rng(None if state["fault"] == "unseeded" else seed)


def rand(size: tuple[int, ...], **_: Any) -> Any:
    return state["generator"].random(size, "float32")


OPERATORS = {"mm": mm, "mm.out": mm_out, "asinh": asinh, "_softmax": softmax, "rand": rand}
