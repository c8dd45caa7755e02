"""Where each of PyTorch's operators may round, and how many terms it adds up."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch

Operator = Any  # An overload, such as torch.ops.aten.add.Tensor.


def names(text: str) -> Callable[[str], object]:
    return re.compile(text, re.VERBOSE).fullmatch


is_cast = names("_to_copy | copy | convert_element_type | copy_to")
# These move, choose or make elements, and compute none.
is_selection = names(
    r""" clone | cat | stack | where | .*_copy | copy_.* | .*_scatter | scatter | gather | take
    | index | index_select | index_fill | _?index_put(_impl)? | _unsafe_index(_put)? | embedding
    | masked_(fill|select) | (slice|select|diagonal|threshold|hardtanh)_backward | flip | rev | roll
    | repeat(_interleave)? | tri[lu] | diag_embed | .*_pad(_nd|\dd) | im2col | pixel_(un)?shuffle
    | neg | sign | copysign | relu | threshold | hardtanh | clamp(_min|_max)? | nan_to_num
    | f?(max|min)(imum)? | amax | amin | aminmax | cummax | cummin | topk | sort | kthvalue | median
    | max_pool\dd_with_indices | complex | _?conj(_physical)? | fill | zero | scalar_tensor | arange
    | iota | eye | (new_)?(full|zeros|ones|empty)(_like|_strided|_permuted)? """
)
is_unwritten = names("(new_)?empty(_like|_strided|_permuted)?")
is_jump = names(
    r""" round | floor | ceil | trunc | sign | sgn | floor_divide | remainder | fmod | frac
    | heaviside | copysign | angle | atan2
    | (threshold|hardtanh|leaky_relu|hardshrink|_prelu_kernel)_backward """
)
is_test_of_kind = names("is(neg|pos)?inf | isnan")
is_ordering = names("topk | sort | kthvalue | median | max | min | argmax | argmin")
is_sum = names("sum | mean | nansum | cumsum | linalg_vector_norm")
is_product = names("(add|badd|b)?b?mm | (add)?mv | v?dot")
# A device adds these terms one at a time into the result, and rounds it each time.
accumulates = names("index_add | scatter_add | scatter_reduce | embedding_dense_backward")


@functools.cache
def name_of(operator: Operator) -> str:
    """Without the overload, and without the mark of writing in place."""
    return str(operator._schema.name).partition("::")[2].removesuffix("_")


def is_inexact(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point or dtype.is_complex)


def is_float8(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point and dtype.itemsize == 1)


@functools.cache
def unit_of(dtype: torch.dtype) -> float:
    """The most by which rounding moves a normal number, as a share of it."""
    return float(torch.finfo(dtype).eps) / 2


@functools.cache
def holds(target: torch.dtype, source: torch.dtype) -> bool:
    """Whether every number of the source is one of the inexact target."""
    if not is_inexact(source):
        return bool(source == torch.bool)
    wide, narrow = torch.finfo(target), torch.finfo(source)
    return bool(wide.eps <= narrow.eps and wide.tiny <= narrow.tiny and wide.max >= narrow.max)


@dataclass
class Rule:
    """How a replay disturbs one step."""

    terms: float = 0
    """How many terms each element adds up: 1 for pointwise arithmetic, and 0 for a selection."""
    operand_unit: float = 0
    """Of a further rounding that each operand may get."""
    result_unit: float = 0
    """The same for each result."""
    drift: float = 0
    """Of a sum whose roundings all lean one way. The replay without noise measures it."""
    cancels: bool = False
    """It adds or subtracts in a backward pass, where a kernel may compute each term on its own."""
    may_overflow: bool = False
    """A kernel may keep its result in float16, though the reference's is wider."""
    may_round: bool = False
    """For a selection: its result's dtype may lack some of the numbers that it selects."""
    jumps: bool = False
    """A small change in an operand can make a large one in a result."""
    orders: bool = False
    """It gives indices, and may break ties in any way."""


def terms_of(operator: Operator, operands: list[torch.Tensor], result: torch.Tensor) -> float:
    name = name_of(operator)
    if torch.Tag.pointwise in operator.tags or not operands:
        return 1
    if is_product(name):
        return float(operands[-2].shape[-1])
    if name == "convolution":
        return float(operands[1].numel() / max(result.shape[1], 1))
    if name == "convolution_backward":
        gradient, data, weight = operands[:3]
        return float(max(gradient.numel() / gradient.shape[1], weight.numel() / data.shape[1]))
    if operator.namespace == "prims" or (is_sum(name) and name != "cumsum"):
        return shrinkage(operands, result)
    # Of an operator that is not known here, each element may depend on a whole line.
    return max(shrinkage(operands, result), *(max(each.shape, default=1) for each in operands))


def shrinkage(operands: list[torch.Tensor], result: torch.Tensor) -> float:
    return max(1.0, max(map(torch.numel, operands)) / max(result.numel(), 1))


def may_round(name: str, arguments: Mapping[str, Any], dtype: torch.dtype) -> bool:
    """Whether a selection meets numbers that its result's dtype may lack."""
    if name == "arange":
        return True
    if name.startswith("new_") or name.endswith("_like"):
        arguments = {"fill_value": arguments.get("fill_value")}
    for value in arguments.values():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, torch.Tensor):
                if (is_inexact(item.dtype) or is_cast(name)) and not holds(dtype, item.dtype):
                    return True
            elif isinstance(item, float) and math.isfinite(item) and item not in (0, 1, -1):
                return True
    return False


def rule_of(
    operator: Operator,
    arguments: Mapping[str, Any],
    operands: list[torch.Tensor],
    results: list[torch.Tensor],
) -> Rule:
    """`operands` are the tensors among the arguments."""
    name = name_of(operator)
    has_inexact = any(is_inexact(each.dtype) for each in operands)
    has_indices = any(each.dtype == torch.int64 for each in results)
    rule = Rule(
        orders=bool(is_ordering(name)) and has_indices and not arguments.get("stable"),
        jumps=has_inexact
        and not is_test_of_kind(name)
        and (
            bool(is_jump(name) or arguments.get("rounding_mode"))
            or not results
            or any(not is_inexact(each.dtype) or is_float8(each.dtype) for each in results)
        ),
    )
    inexact = [each for each in results if is_inexact(each.dtype)]
    if not inexact:
        return rule
    dtype = inexact[0].dtype
    is_whole = name in ("round", "floor", "ceil", "trunc") and not arguments.get("decimals")
    if accumulates(name) or arguments.get("accumulate") or arguments.get("reduce"):
        rule.terms = shrinkage(operands, inexact[0]) + 1
        rule.operand_unit = unit_of(dtype) * math.sqrt(rule.terms)
    elif (
        is_cast(name)
        or is_selection(name)
        or is_whole
        or (name == "abs" and not operands[0].is_complex())
    ):
        rule.may_round = may_round(name, arguments, dtype)
    else:
        rule.terms = max(terms_of(operator, operands, inexact[0]), 1)
        allows_tf32 = torch.backends.cuda.matmul.fp32_precision == "tf32"
        if allows_tf32 and dtype == torch.float32 and is_product(name):
            rule.operand_unit = 2.0**-10  # Tensor cores cut their operands short at 10 bits.
    return rule
