"""A `tanh` whose backward is right, and then overwrites the tensor that SCRIBBLE names."""

import os

import torch


class Tanh(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return torch.tanh(x, out=torch.empty_like(x))

    @staticmethod
    def backward(context, cotangent):
        (x,) = context.saved_tensors
        gradient = (cotangent / torch.cosh(x.double()).square()).to(x.dtype)
        # NumPy's view keeps the write from PyTorch's version counter, as a kernel's would be.
        {"input": x, "cotangent": cotangent}[os.environ["SCRIBBLE"]].detach().numpy().fill(3)
        return gradient


library = torch.library.Library("aten", "IMPL")
library.impl("tanh", Tanh.apply, "AutogradCPU")
