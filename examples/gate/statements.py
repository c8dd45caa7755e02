"""Pairs of statements that do the same in PyTorch, and should cost about the same.

assay count --python examples/gate/statements.py --settings examples/gate/statements.txt
"""

from collections.abc import Callable

import torch

# The first backward pass imports this. Each case would do that anew, which takes seconds.
import torch.fx.experimental.symbolic_shapes

import assay

Statement = Callable[[], object]


@assay.case("add_/method")
def _() -> Statement:
    x, y = torch.ones(2, 2), torch.ones(2, 2)  # Set-up is not counted.
    return lambda: x.add_(y)


@assay.case("add_/by_name")
def _() -> Statement:
    x, y = torch.ones(2, 2), torch.ones(2, 2)
    return lambda: torch.ops.aten.add_(x, y)


@assay.case("view")
def _() -> Statement:
    x = torch.ones(2, 2)
    return lambda: x.view(4)


@assay.case("reshape")
def _() -> Statement:
    x = torch.ones(2, 2)
    return lambda: x.reshape(4)


@assay.case("view/backward")
def _() -> Statement:
    x, cotangent = torch.ones(2, 2, requires_grad=True), torch.ones(4)
    return lambda: torch.autograd.grad(x.view(4), x, cotangent)


@assay.case("reshape/backward")
def _() -> Statement:
    x, cotangent = torch.ones(2, 2, requires_grad=True), torch.ones(4)
    return lambda: torch.autograd.grad(x.reshape(4), x, cotangent)


@assay.case("foreach_add_/tensor", calls=4)
def _() -> Statement:
    tensors, one = [torch.ones(2, 2) for _ in range(100)], torch.tensor(1.0)
    return lambda: torch._foreach_add_(tensors, one)


@assay.case("foreach_add_/number", calls=4)
def _() -> Statement:
    tensors = [torch.ones(2, 2) for _ in range(100)]
    return lambda: torch._foreach_add_(tensors, 1)
