"""Overrides the CPU kernel of `neg` with one that is wrong for -0 and 0: it subtracts from zero."""

import torch


def negate(tensor: torch.Tensor) -> torch.Tensor:
    return torch.zeros_like(tensor) - tensor


library = torch.library.Library("aten", "IMPL")
library.impl("neg", negate, "CPU")
