"""The bounds that are measured from a reference: no false alarm, and no small error that passes."""

import math
import random

import pytest
import torch
from torch.nn import functional
from trying import DTYPES, check, findings_of, softmax

import assay
from assay import Dim, T
from assay._bounds.record import record
from assay._bounds.replay import Replayer


def in_float64(function):
    def precise(x, *rest):
        wide = [each.double() if each.is_floating_point() else each for each in (x, *rest)]
        return function(*wide).to(x.dtype)

    return precise


def recurrence(x):
    states = [torch.zeros_like(x[0])]
    for row in x:
        states.append(0.5 * states[-1] + row)
    return torch.stack(states)


def turned(x, angles):
    pairs = torch.view_as_complex(x.float().reshape(len(x), -1, 2).contiguous())
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles).cfloat()).to(
        x.dtype
    )


def routed(x, gates, weights):
    result = torch.zeros_like(x)
    for expert, weight in enumerate(weights):
        is_chosen = gates.argmax(1) == expert
        if is_chosen.any():
            result[is_chosen] = x[is_chosen] * weight
    return result


REFERENCES = {
    "gelu": (functional.gelu, {}),
    "log_softmax": (lambda x: x.log_softmax(-1), {}),
    "rms_norm": (lambda x: functional.rms_norm(x, x.shape[1:], eps=1e-6), {}),
    "variance": (lambda x: x.var(1, correction=0), {}),
    "cumsum": (lambda x: x.cumsum(1), {}),
    "loss": (lambda x: functional.smooth_l1_loss(x, torch.zeros_like(x)), {}),
    "item": (lambda x: x - x.mean().item(), {}),
    "recurrence": (recurrence, {}),
    "embedding": (lambda x, i: functional.embedding(i, x), {"i": T("L", below="M")}),
    "routed": (routed, {"gates": T("M 3"), "weights": T("3 N")}),
    "turned": (turned, {"x": T("M 2*N"), "angles": T("M N")}),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_a_more_precise_kernel_passes(name):
    reference, more = REFERENCES[name]
    if name == "turned":
        more = more | {"angles": T("M N", dtype=torch.float32)}
    args = {"x": T("M N")} | more
    assert check(in_float64(reference), reference, args=args, dtypes=DTYPES, grad=["x"])


@pytest.mark.parametrize("name", ["gelu", "log_softmax", "rms_norm", "cumsum", "recurrence"])
@pytest.mark.parametrize(
    ("dtype", "factor"), [(torch.bfloat16, 1.02), (torch.float16, 1.003), (torch.float32, 1.00001)]
)
def test_a_small_common_error_does_not(name, dtype, factor):
    reference, _ = REFERENCES[name]
    kernel = in_float64(lambda x: reference(x) * factor)
    assert findings_of(kernel, reference, dtypes=[dtype], dims={"M": 8, "N": Dim(min=64)})


def test_the_dtypes_of_the_reference_say_where_rounding_is_allowed():
    def narrow(x, y):
        return (x + y) - y

    description = {"args": {"x": T("M N"), "y": T("M N")}, "dtypes": [torch.bfloat16]}
    assert check(lambda x, y: x.clone(), narrow, **description)
    assert findings_of(narrow, lambda x, y: narrow(x.float(), y).to(x.dtype), **description)


def test_a_plain_sum_of_equal_terms_may_drift():
    x = torch.full((20000,), 0.1)
    got = torch.tensor(x.numpy().cumsum()[-1])
    assert abs(got / 2000 - 1) > 1e-4
    assay.assert_close(got, torch.sum, x)
    y = torch.rand(20000, generator=torch.Generator().manual_seed(0))
    with pytest.raises(AssertionError):
        assay.assert_close(y.sum() * (1 + 1e-4), torch.sum, y)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_backward_pass_may_cancel_in_another_place(dtype):
    def renormalised(x):
        weights = softmax(x.float())
        return weights / weights.sum(1, keepdim=True)

    description = {"dims": {"M": 1, "N": 2}, "dtypes": [dtype], "grad": ["x"], "level": "standard"}
    assert check(lambda x: softmax(x.float()), renormalised, **description)


def test_the_very_bits_of_the_reference_pass():
    """On the CPU, PyTorch sums this gradient in the half type."""

    def norm(x, bias):
        return functional.layer_norm(x, bias.shape, torch.ones_like(bias), bias)

    def precise(x, bias):
        return norm(x.float(), bias.float()).to(x.dtype)

    args = {"x": T("M N"), "bias": T("N")}
    description = {
        "args": args,
        "dims": {"M": 999, "N": 8},
        "dtypes": [torch.half],
        "grad": ["bias"],
    }
    assert check(norm, norm, **description)
    assert findings_of(norm, precise, fail_fast=True, **description)


def test_a_copy_must_be_exact():
    assert findings_of(lambda x: x.flip(1).nextafter(x), lambda x: x.flip(1))


def test_a_tie_or_kink_may_go_either_way():
    assert check(
        lambda x: x.shape[1] - 1 - x.flip(1).argmax(1), lambda x: x.argmax(1), dtypes=DTYPES
    )
    assert findings_of(lambda x: x.abs().argmax(1), lambda x: x.argmax(1), dtypes=DTYPES)
    assert check(lambda x: torch.where(x >= 0, x, 0), functional.relu, grad=["x"])


def test_float8_and_unsigned_arguments_reach_the_kernel_in_their_dtypes():
    def reference(codes, shifts, scales):
        assert (codes.dtype, shifts.dtype) == (torch.float8_e4m3fn, torch.uint16)
        return codes.to(scales.dtype) * scales + shifts.to(scales.dtype)

    args = {
        "codes": T("M N", dtype=torch.float8_e4m3fn),
        "shifts": T("N", dtype=torch.uint16, values=(0, 3)),
        "scales": T("M 1"),
    }
    assert check(reference, reference, args=args, dtypes=DTYPES)


def test_infinities_count_where_the_reference_has_them_on_ordinary_values():
    def masked(x, fill=-math.inf):
        return x.masked_fill(torch.ones_like(x, dtype=torch.bool).triu(1), fill)

    assert check(masked, masked)
    assert findings_of(lambda x: masked(x, -1e30), masked)


def test_values_outside_the_domain_are_left_out():
    assert check(lambda x: x.clamp(min=1e-30).log(), torch.log).summary["not_run"] > 0


WRITES = [
    lambda x, y: x.add_(y),
    lambda x, y: x.t()[1:].mul_(y[0]),
    lambda x, y: x[::2].copy_(y[1::2].neg()),
    lambda x, y: torch.maximum(x, y, out=y),
    lambda x, y: torch.cat([x[:1], y[1:]], out=x.new_empty(0)),
    lambda x, y: x.index_add_(0, torch.tensor([1, 1, 0, 3]), y.clone()),
    lambda x, y: x.transpose_(0, 1).clone(),
    lambda x, y: (x @ y).clamp_(-9, 9),
    lambda x, y: torch.where(x > y, x, 1.0).sort(0).values,
    lambda x, y: x.abs().view(torch.int32).bitwise_xor(-(2**31)).view(torch.float32),
]


@pytest.mark.parametrize("seed", range(40))
def test_a_replay_follows_any_program_of_views_and_writes(seed):
    """On small whole numbers, float32 and float64 agree exactly."""
    chooser = random.Random(seed)
    torch.manual_seed(seed)
    tensors = [torch.randint(-2, 3, (4, 4)).float() for _ in range(2)]

    def program():
        made = list(tensors)
        for step in chooser.choices(WRITES, k=5):
            x, y = chooser.sample(made, 2)
            result = step(x, y.clone() if x.data_ptr() == y.data_ptr() else y)
            made += [result] if result.shape == (4, 4) else []
        return made

    made = record(program, tensors)
    for replayed, result in zip(Replayer(made)(), made.results, strict=True):
        assert torch.equal(replayed, result.double())


@pytest.mark.parametrize("dtype", DTYPES)
def test_assert_close_needs_no_tolerance(dtype):
    x = torch.randn(50, 300, generator=torch.Generator().manual_seed(0)).to(dtype)
    got = softmax(x.double()).to(dtype)
    assay.assert_close(got, torch.softmax, x, dim=-1)
    got[7, 9] *= 1.1
    with pytest.raises(AssertionError, match=r"result\[7, 9\] is .*, expected .* within"):
        assay.assert_close(got, torch.softmax, x, dim=-1)


def test_assert_close_takes_several_results_and_leaves_its_arguments():
    x = torch.tensor([1, math.inf, -1.0])
    assay.assert_close((x.log(), x * 2), lambda x: (x.log(), x.mul_(2)), x)
    assert x[0] == 1
    for wrong in (x.log().nan_to_num(), x.log()[:2], x.log().half(), (x.log(), x)):
        with pytest.raises(AssertionError):
            assay.assert_close(wrong, torch.log, x)


def test_assert_close_judges_gradients():
    def gradient(x, factor=1):
        return torch.autograd.grad((x.tanh() * factor).sum(), x)[0]

    x = torch.linspace(-3, 3, 500, requires_grad=True)
    assay.assert_close(1 / x.cosh() ** 2, gradient, x)
    with pytest.raises(AssertionError):
        assay.assert_close(gradient(x, 1.0001), gradient, x)


def test_assert_close_refuses_what_it_cannot_judge():
    x = torch.linspace(1, 2, 10)
    with pytest.raises(assay.Error, match="zeros would pass"):
        assay.assert_close(x, lambda x: (x + 1e9) - 1e9, x)
    with pytest.raises(assay.Error, match="must be a function"):
        assay.assert_close(x, x)
