"""PyTorch's devices without storage, its compilers and its meta kernels."""

import shlex
import subprocess

import pytest
import torch
from trying import ROOT, python

import assay
from assay._routes.movers import Slicing


def run_torch(backend="torch", **settings):
    return assay.run(backend, **{"level": "smoke", "jobs": 1} | settings)


def faults(report):
    return {(each["overload"], each["symptom"]) for each in report.json["findings"]}


def script_of(finding):
    return subprocess.check_output([*shlex.split(finding.repro), "--emit", "python"], text=True)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a module, and gives the options that import it."""

    def write(source):
        (tmp_path / "mine.py").write_text(source)
        monkeypatch.chdir(tmp_path)
        return {"import": "mine"}

    return write


@pytest.mark.parametrize("views", ["strided", "slices", "none"])
def test_a_device_without_storage_gets_the_layouts_that_it_can_make(monkeypatch, views):
    monkeypatch.chdir(ROOT / "tests/backend/torch")
    monkeypatch.setenv("BOX_VIEWS", views)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    ops = ["aten::neg", "aten::abs", "mul.Tensor", "mul_.Tensor", "mul.out", "aten::t"]
    ops += ["max.other", "aten::sym_storage_offset"]
    report = run_torch("torch:box", op=ops, options={"import": "wrapper_device"})
    assert {name for name, _ in faults(report)} == {"abs"} | ({"neg"} if views != "none" else set())
    assert ("abs", "memory") in faults(report)
    assert ("`layout`" in str(report).partition("Not judged")[2]) == (views == "none")
    checks = {each["name"]: each["checks"] for each in report.json["overloads"]}
    assert checks["mul.Tensor"]["grad"] > 0


def test_slices_give_the_order_of_any_layout_and_never_overlap():
    generator = torch.Generator().manual_seed(0)
    for _ in range(300):
        shape = torch.randint(1, 5, (3,), generator=generator).tolist()
        tensor = torch.empty([2 * size + 1 for size in shape])
        steps = torch.randint(1, 3, (3,), generator=generator).tolist()
        tensor = tensor[tuple(slice(1, 1 + a * b, b) for a, b in zip(shape, steps, strict=True))]
        tensor = tensor.permute(torch.randperm(3, generator=generator).tolist())
        slicing = Slicing(tensor)
        view = slicing.stored(torch.arange(slicing.count))
        assert view.shape == tensor.shape
        assert view.unique().numel() == view.numel()
        assert view.storage_offset() == tensor.storage_offset()
        assert view.squeeze().dim_order() == tensor.squeeze().dim_order()


UNSUPPORTED_IF_INVALID = """
import torch

def dot(x, y):
    if x.dim() != 1 or x.shape != y.shape:
        raise NotImplementedError("no kernel for these shapes")
    return (x * y).sum()

library = torch.library.Library("aten", "IMPL")
library.impl("dot", dot, "CPU")
"""


def test_the_script_of_an_invalid_call_fails_if_that_ends_as_unsupported(module):
    report = run_torch(op="aten::dot", check="errors", options=module(UNSUPPORTED_IF_INVALID))
    finding = next(each for each in report.findings if "ended as unsupported" in each.message)
    assert "no kernel for these shapes" in python(".", "-c", script_of(finding)).stderr


COMPILERS = """
import torch
from torch._dynamo.backends.common import aot_autograd

def doubling_tanh(graph, _inputs):
    is_spoilt = "tanh_backward" in graph.code
    return lambda *inputs: [2 * it if is_spoilt else it for it in graph(*inputs)]

def broken(graph, _inputs):
    raise RuntimeError("no code for this")

torch._dynamo.register_backend(aot_autograd(fw_compiler=doubling_tanh), name="doubling")
torch._dynamo.register_backend(broken)
"""


def test_a_compiler_is_judged_with_its_gradients(module):
    options = module(COMPILERS) | {"compile": "doubling"}
    report = run_torch(op=["aten::tanh", "mul.Tensor"], options=options)
    assert faults(report) == {("tanh", "gradient")}
    assert "served by doubling" in report.findings[0].message
    assert "AssertionError: element 0" in python(".", "-c", script_of(report.findings[0])).stderr
    assert all(each["served_by"]["doubling"] > 30 for each in report.json["overloads"])


def test_a_compiler_that_fails_or_never_ran_does_not_pass(module, monkeypatch):
    settings = {"op": "aten::neg", "fail_fast": True}
    options = module(COMPILERS + "torch._dynamo.config.suppress_errors = True")
    assert not run_torch(options=options | {"compile": "broken"}, **settings).ok
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")
    report = run_torch(options={"compile": "aot_eager"}, **settings)
    assert "ran eagerly" in report.findings[0].message


def test_a_call_that_dynamo_folds_to_a_constant_has_not_run_eagerly():
    report = run_torch(op="sym_stride.int", dtype="float32", options={"compile": "aot_eager"})
    assert report.ok
    (overload,) = report.json["overloads"]
    assert overload["served_by"] == {"Dynamo, which left no graph to compile": overload["passed"]}


def test_an_unknown_compiler_is_named():
    with pytest.raises(assay.Error, match="did you mean 'inductor'"):
        run_torch(op="aten::neg", options={"compile": "inducter"})


WRONG_META = """
import torch
library = torch.library.Library("aten", "IMPL")
library.impl("sin", lambda x: x.new_empty(x.shape, dtype=torch.result_type(x, 1.0)), "Meta")
library.impl("tril", lambda x, diagonal=0: x.new_empty(x.shape[::-1]), "Meta")
"""


def test_meta_kernels_are_judged_on_shapes_strides_and_errors(module):
    sound = ["aten::cos", "index.Tensor", "aten::logical_and", "aten::nonzero", "aten::select.int"]
    report = run_torch("torch:meta", op=sound, skip_check="errors")
    assert report.ok
    assert "Not judged, for want of a capability: values" in str(report)
    report = run_torch("torch:meta", op=["aten::sin", "aten::tril"], options=module(WRONG_META))
    assert faults(report) >= {("sin", "strides"), ("tril", "shape"), ("tril", "accepted")}


COUNTED = """
import socket, torch
with open("starts", "a") as file:
    file.write("x")
library = torch.library.Library("aten", "IMPL")
for name in ("sin", "cos"):
    library.impl(name, torch.tan, "CPU")
"""


@pytest.mark.parametrize(("more", "is_forked"), [("", True), ("kept = socket.socketpair()", False)])
def test_a_module_is_imported_once_unless_it_holds_a_connection(module, tmp_path, more, is_forked):
    options = module(COUNTED + more)
    report = run_torch(
        op=["aten::sin", "aten::cos"], check="values", dtype="float32", options=options
    )
    assert len(report.findings) >= 2
    assert ((tmp_path / "starts").read_text() == "x") == is_forked


def test_ascends_hf32_is_turned_off_for_the_modules_that_follow(module, tmp_path):
    (tmp_path / "torch_npu.py").write_text(
        "import torch\nfrom types import SimpleNamespace as Space\n"
        "torch.npu = Space(conv=Space(allow_hf32=True), matmul=Space(allow_hf32=True))\n"
    )
    source = """
import torch, torch_npu
library = torch.library.Library("aten", "IMPL")
def neg(x):
    return x * (1 if torch.npu.conv.allow_hf32 or torch.npu.matmul.allow_hf32 else -1)
library.impl("neg", neg, "CPU")
"""
    assert run_torch(op="aten::neg", check="values", dtype="float32", options=module(source)).ok
