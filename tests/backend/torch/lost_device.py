"""An `mm` that validates nothing, and so loses its device when the arguments are invalid."""

import torch

LOST = "level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"


def mm(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    try:
        return torch.mm(left, right, out=left.new_empty(0))
    except RuntimeError:
        raise RuntimeError(LOST) from None


library = torch.library.Library("aten", "IMPL")
library.impl("mm", mm, "CPU")
