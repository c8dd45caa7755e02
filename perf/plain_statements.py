"""Statements that need no PyTorch, for timing `assay count --python` in ci/figures."""

import functools
import json
import re
from collections.abc import Callable
from typing import Any

import assay

WORK: dict[str, Callable[[list[str]], object]] = {
    "sorted": sorted,
    "json": json.dumps,
    "dict": lambda words: {word: len(word) for word in words},
    "regex": lambda words: re.findall(r"\d7", " ".join(words)),
}


def set_up(work: Callable[[list[str]], object], length: int) -> Callable[[], Any]:
    return functools.partial(work, [str(7 * number) for number in range(length)])


for name, work in WORK.items():
    for length in (1, 2, 4, 8, 16, 32):
        assay.case(f"{name}/{length}")(functools.partial(set_up, work, length))
