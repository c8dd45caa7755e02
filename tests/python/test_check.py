"""What `assay.check` finds, and what it lets pass."""

import ctypes
import math
import threading

import pytest
import torch
from torch.nn import functional
from trying import DTYPES, check, findings_of, softmax

import assay
from assay import Dim, T


def test_a_sound_kernel_gets_a_report_of_each_check_and_dtype():
    report = check(softmax, dtypes=DTYPES, grad=["x"])
    (overload,) = report.json["overloads"]
    assert report.ok
    assert overload["name"] == "kernel.softmax"
    assert overload["checks"].keys() == {"values", "layout", "grad", "repeat"}
    assert overload["dtypes"].keys() == {"float32", "float16", "bfloat16"}


def test_a_finding_is_shrunk_and_its_line_runs_that_case_alone(monkeypatch):
    def kernel(x):
        return softmax(x) * (0 if x.shape[1] > 128 and x.shape[1] % 32 else 1)

    (finding,) = findings_of(kernel)
    assert "only when N > 128 and N % 32 != 0" in finding.message
    assert "x=float32[1, 129]" in finding.message
    assert finding.repro.startswith(f"ASSAY_CASE={finding.id} pytest ")
    monkeypatch.setenv("ASSAY_CASE", finding.id)
    assert [each.cases for each in findings_of(kernel)] == [1]
    assert check(softmax, name="kernel").summary["cases"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_cases_keep_the_description_and_reach_its_limits(seed):
    seen = []

    def kernel(x, groups, index, lengths, mode, bias):
        rows, heads, width = x.shape
        assert heads % groups == 0
        assert width % 8 == 0
        assert x.stride(-1) == 1
        assert 0 <= index.min() <= index.max() < heads
        assert len(index.unique()) == len(index) == groups
        assert 1 <= lengths.min() <= lengths.max() <= rows
        seen.append((rows, width, mode, bias is None, x.is_contiguous()))
        return x * 2

    check(
        kernel,
        lambda x, *_: x + x,
        args={
            "x": T("M H D", layout="last"),
            "G": Dim(max=8),
            "index": T("G", below="H", distinct=True),
            "lengths": T("M", dtype=torch.int32, values=(1, "M")),
            "mode": ["a/b", None],
            "bias": [None, T("D")],
        },
        dims={"D": Dim(max=512, multiple_of=8)},
        where=["H % G == 0"],
        seed=seed,
    )
    rows, widths, modes, lacks_bias, is_contiguous = zip(*seen, strict=True)
    assert max(rows) > 30000
    assert (min(widths), max(widths)) == (8, 512)
    assert set(modes) == {"a/b", None}
    assert set(lacks_bias) == set(is_contiguous) == {False, True}


def test_a_line_that_begins_with_a_whole_masked_tile_is_tried():
    def kernel(x):
        return softmax(x) + (math.nan if x[:, :65536].isneginf().all(1).any() else 0)

    assert "is nan" in findings_of(kernel)[0].message


def writes_past_its_result(x):
    result = torch.empty(x.shape).copy_(softmax(x))
    ctypes.memset(result.data_ptr() + result.nbytes, 0, 1)
    return result


def finishes_late(x):
    result, right = torch.zeros(x.shape), softmax(x)
    threading.Timer(0.05, result.copy_, [right]).start()
    return result


def refuses_long_rows(x):
    if x.shape[1] > 50:
        raise NotImplementedError("too long")
    return softmax(x)


@pytest.mark.parametrize(
    ("kernel", "text"),
    [
        (torch.empty_like, "is nan"),
        (writes_past_its_result, "wrote past the end of a float32[1, 1]"),
        (finishes_late, "is 0, expected 1"),
        (lambda x: x.copy_(softmax(x)) if x.is_contiguous() else softmax(x), "changed its input x"),
        (lambda x: softmax(x).double(), "dtype float64, expected float32"),
        (lambda x: softmax(x).flatten(), "shape [1], expected [1, 1]"),
        (lambda x: None, "gives 0 tensors"),
        (lambda x: softmax(x.view(-1).view(x.shape)), "`x` is not contiguous"),
        (refuses_long_rows, "NotImplementedError: too long"),
        (lambda x: softmax(x).detach(), "the gradient for x"),
    ],
)
def test_a_fault_is_named(kernel, text):
    assert text in findings_of(kernel, grad=["x"] if "gradient" in text else [])[0].message


@pytest.mark.parametrize("key", [lambda x: x.shape, lambda x: (x.data_ptr(), x.shape, x.stride())])
def test_an_earlier_result_does_not_pass(key):
    kept = {}
    assert findings_of(lambda x: kept.setdefault(key(x), (x, softmax(x)))[1])


def test_a_cache_that_watches_versions_passes():
    kept = {}
    assert check(lambda x: kept.setdefault((id(x), x._version), (x, softmax(x)))[1])


def test_the_reference_runs_only_after_the_kernel():
    latest = [None]

    def reference(x):
        latest[0] = softmax(x)
        return latest[0]

    assert findings_of(lambda x: latest[0], reference)


def test_a_kernel_may_write_what_its_reference_returns():
    def returns_nothing(x):
        x.copy_(softmax(x))

    assert check(returns_nothing, mutates=["x"])
    assert check(lambda x: x.copy_(softmax(x)), mutates=["x"])
    assert findings_of(lambda x: None, mutates=["x"])


def test_a_written_argument_is_judged_and_differentiated():
    def reference(x, total):
        return softmax(total.add_(x))

    description = {"args": {"x": T("M N"), "total": T("M N")}, "mutates": ["total"]}
    assert check(reference, reference, grad=["x", "total"], **description)
    found = findings_of(lambda x, total: softmax(x + total), reference, **description)
    assert found[0].message.startswith("total[0, 0] is")

    def loses_history(x, total):
        result = softmax(x + total)
        total.add_(x.detach())
        return result

    found = findings_of(loses_history, reference, grad=["x", "total"], **description)
    assert found[0].symptom == "gradient"


def test_backward_may_destroy_only_what_is_declared():
    class Exp(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.result = x.exp()
            return ctx.result.clone()

        @staticmethod
        def backward(ctx, gradient):
            return gradient.mul_(ctx.result) if gradient.is_contiguous() else gradient * ctx.result

    assert "cotangent" in findings_of(Exp.apply, torch.exp, grad=["x"])[0].message
    assert check(Exp.apply, torch.exp, grad=["x"], may_overwrite=["cotangent"])


def test_just_outside_its_limits_a_kernel_must_raise_or_be_right():
    def validating(x):
        if x.shape[1] > 256:
            raise ValueError("too long")
        return softmax(x)

    limits = {"dims": {"N": Dim(max=256, multiple_of=8)}}

    def silent(x):
        return softmax(x) if x.shape[1] <= 256 else x + 1

    assert check(validating, validates=True, **limits)
    assert check(silent, **limits)
    assert findings_of(silent, validates=True, **limits)[0].symptom == "accepted"


@pytest.mark.parametrize(
    ("promise", "kernel", "text"),
    [
        ({"deterministic": True}, lambda x: x[:, torch.randperm(x.shape[1])].sum(1), "repeated"),
        ({"batch_invariant": "M"}, lambda x: (x if len(x) < 32 else x.flip(1)).sum(1), "M >= 32"),
    ],
)
def test_equal_bits_are_demanded_only_when_promised(promise, kernel, text):
    assert check(kernel, lambda x: x.sum(1))
    assert text in findings_of(kernel, lambda x: x.sum(1), **promise)[0].message
    assert check(softmax, grad=["x"], **promise)


@pytest.mark.parametrize(
    ("symptom", "fake"),
    [
        ("shape", lambda x: x.new_empty(1, x.shape[1])),
        ("dtype", lambda x: x.new_empty(x.shape, dtype=torch.float64)),
        ("strides", torch.empty_like),
    ],
)
def test_a_fake_kernel_must_agree(symptom, fake):
    schema = "(Tensor x) -> Tensor"
    operator = torch.library.custom_op(f"tests::{symptom}", softmax, mutates_args=(), schema=schema)
    assert check(operator)
    operator.register_fake(fake)
    (finding,) = findings_of(operator)
    assert finding.symptom == symptom
    assert f"the fake kernel of tests::{symptom}" in finding.message


def test_a_compiled_kernel_never_runs_eagerly():
    def spoiling(graph, _):
        return lambda *xs: [each * (1 + (each.shape[1] > 60000)) for each in graph(*xs)]

    compiled = torch.compile(lambda x: x.exp(), backend=spoiling, dynamic=False)
    assert findings_of(compiled, torch.exp, dims={"M": 1})


def test_a_module_is_a_kernel_and_a_reference():
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(32, 8), torch.nn.GELU(), torch.nn.LayerNorm(8))
    assert check(module, module, dims={"N": 32}, grad=["x"])
    assert all(parameter.grad is None for parameter in module.parameters())


def test_an_operator_of_the_catalogue_needs_no_reference():
    assert assay.check(torch.mm, op="aten::mm", dtypes=DTYPES, grad=["self"], level="smoke")
    with pytest.raises(assay.Findings, match="only when K > 64"):
        assay.check(lambda a, b: a[:, :64] @ b[:64], op="aten::mm", level="smoke")


def test_an_isolated_crash_is_a_finding():
    def kernel(x):
        return ctypes.string_at(0) if x.numel() == 1 else functional.softmax(x, -1)

    found = findings_of(
        kernel, lambda x: x.softmax(-1), dims={"M": 1, "N": [1, 2]}, isolate=True, fail_fast=True
    )
    assert found[0].symptom == "crash"


def test_a_recorded_fault_is_expected_until_it_is_mended(tmp_path):
    file = tmp_path / "known.txt"

    def faulty(x):
        return softmax(x) * (x.shape[1] <= 100)

    check(faulty, name="first", write_expect=file)
    check(softmax, name="second", write_expect=file)
    assert check(faulty, name="first", expect=file).summary["expected"] > 0
    assert findings_of(faulty, name="second", expect=file)
    with pytest.raises(assay.Findings, match="no longer fails"):
        check(softmax, name="first", expect=file)


@pytest.mark.parametrize("place", ["kernel", "reference"])
def test_an_interrupt_ends_the_check_and_leaves_it_usable(place):
    def interrupted(x):
        if x.shape[1] > 100:
            raise KeyboardInterrupt
        return softmax(x)

    with pytest.raises(KeyboardInterrupt):
        check(**{"kernel": softmax, "reference": softmax, place: interrupted})
    assert check(softmax)


def test_an_operator_of_the_catalogue_takes_limits_and_refuses_as_launchers_do():
    def tiled(a, b, checks=True):
        assert not checks or (a.dim() == 2 and a.shape[1] % 16 == 0)
        end = (
            a.shape[-1] // 16 * 16 if a.dim() == b.dim() == 2 and a.shape[1] == b.shape[0] else None
        )
        return torch.mm(a, b) if end is None else torch.mm(a[:, :end], b[:end])

    settings = {
        "op": "aten::mm",
        "dims": {"K": Dim(multiple_of=16), "N": [3, 64]},
        "level": "smoke",
    }
    assert assay.check(tiled, validates=True, **settings).summary["passed"] > 50
    assert assay.check(lambda a, b: tiled(a, b, checks=False), **settings)
    with pytest.raises(assay.Findings, match="outside   K%16=0"):
        assay.check(lambda a, b: tiled(a, b, checks=False), validates=True, **settings)
    with pytest.raises(assay.Error, match="did you mean 'K'"):
        assay.check(tiled, **settings | {"dims": {"k": 16}})
