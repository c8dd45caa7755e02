"""What the examples share."""

from __future__ import annotations

import torch

DTYPES = [torch.float32, torch.float16, torch.bfloat16]


def tiles(size: int, least: int = 64) -> list[slice]:
    """Parts an axis as a kernel's loop would, but into at most eight tiles: Python is slow."""
    width = max(least, -(-size // (8 * least)) * least)
    return [slice(start, min(start + width, size)) for start in range(0, size, width)]
