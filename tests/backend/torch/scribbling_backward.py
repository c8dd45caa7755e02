"""A `tanh` whose backward is right, and then overwrites the tensor that SCRIBBLE names."""

import os
from typing import Any

import torch


class Tanh(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: torch.Tensor) -> torch.Tensor:
        context.save_for_backward(x)
        return torch.tanh(x, out=torch.empty_like(x))

    @staticmethod
    def backward(context: Any, cotangent: torch.Tensor) -> torch.Tensor:
        (x,) = context.saved_tensors
        gradient: torch.Tensor = (cotangent / torch.cosh(x.double()).square()).to(x.dtype)
        # NumPy's view keeps the write from PyTorch's version counter, as a kernel's would be.
        {"input": x, "cotangent": cotangent}[os.environ["SCRIBBLE"]].detach().numpy().fill(3)
        return gradient


library = torch.library.Library("aten", "IMPL")
library.impl("tanh", Tanh.apply, "AutogradCPU")
