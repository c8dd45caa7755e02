"""Operators of several steps, as calls of simpler ones. As black boxes they would hide terms that
cancel, such as the 1 + erf of gelu."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import decomposition_table

from . import rules

has_several_steps = rules.names(
    r""" .*(gelu|silu|mish|softplus|softshrink|hardswish|hardsigmoid|log_sigmoid|logit).*
    | (elu|celu|glu|tanh|sigmoid)_backward | elu | celu | glu | lerp | addcmul | addcdiv
    | .*(layer_norm|group_norm|batch_norm|rms_norm|weight_norm).* | .*softmax.* | logsumexp
    | .*(loss|cross_entropy).* | (var|std)(_mean)? | logaddexp2? | xlogy | xlog1py | sinc """
)


def shifted_and_slack(x: torch.Tensor, axis: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The second is zero, but not in a replay. It stands for the rounding of the log-sum-exp, which
    many kernels subtract in one piece."""
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    most = wide.amax(axis, keepdim=True) if x.numel() else wide
    return wide - most, most - most


def softmax(x: torch.Tensor, axis: int, half_to_float: bool) -> torch.Tensor:
    shifted, slack = shifted_and_slack(x, axis)
    weights = shifted.exp()
    result = weights / (weights.sum(axis, keepdim=True) * slack.exp())
    return result.to(torch.float32 if half_to_float else x.dtype).contiguous()


def log_softmax(x: torch.Tensor, axis: int, half_to_float: bool) -> torch.Tensor:
    shifted, slack = shifted_and_slack(x, axis)
    result = shifted - (shifted.exp().sum(axis, keepdim=True).log() + slack)
    return result.to(torch.float32 if half_to_float else x.dtype).contiguous()


def safe_softmax(x: torch.Tensor, axis: int, dtype: torch.dtype | None = None) -> torch.Tensor:
    """A row that is all masked gives zeros."""
    is_masked = x.isneginf().all(axis, keepdim=True)
    return softmax(x.to(dtype or x.dtype), axis, False).masked_fill(is_masked, 0)


OWN: dict[rules.Operator, Callable[..., torch.Tensor]] = {
    torch.ops.aten._softmax.default: softmax,
    torch.ops.aten._log_softmax.default: log_softmax,
    torch.ops.aten._safe_softmax.default: safe_softmax,
}


@functools.cache
def steps_of(operator: rules.Operator) -> Callable[..., Any] | None:
    """A function that does the operator's work, unless it is to be one step."""
    if operator in decomposition_table and has_several_steps(rules.name_of(operator)):
        steps: Callable[..., Any] = OWN.get(operator, decomposition_table[operator])
        return steps
    is_composite = torch._C._dispatch_has_kernel_for_dispatch_key(
        operator.name(), "CompositeImplicitAutograd"
    )
    return operator.decompose if is_composite else None
