"""The examples and the manual. `ci/full kernels` scores the examples under 20 seeds."""

import importlib
import re
import sys

import pytest
from trying import ROOT, python

import assay

sys.path.insert(0, str(ROOT / "examples/kernels"))
EXAMPLES = [importlib.import_module(name) for name in importlib.import_module("score").EXAMPLES]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.__name__)
def test_the_sound_version_passes(example):
    assert example.described().check(level="smoke")


@pytest.mark.parametrize(
    ("example", "fault"), [(example, fault) for example in EXAMPLES for fault in example.FAULTS]
)
def test_a_faulty_version_fails(example, fault):
    with pytest.raises(assay.Findings):
        example.described(fault).check(level="smoke", fail_fast=True)


def test_flash_attention_may_overflow_in_the_gradient_of_its_scores(monkeypatch):
    """The gradients themselves are finite in float16."""
    tensors = ["q=float16:2x3x128:v0.1666259765625", "k=float16:2x3x128:v1+2+3+4+5+6+7"]
    tensors.append("v=float16:2x3x128:m-10000.0+1:varied")
    monkeypatch.setenv("ASSAY_CASE", f"kernel.Flash/grad/66/{'/'.join(tensors)}/causal=True")
    with pytest.raises(assay.Error, match="could be judged"):
        importlib.import_module("flash_attention").described().check()


def test_the_examples_of_the_manual_pass(tmp_path):
    blocks = re.findall("```python\n(.*?)```", (ROOT / "docs/kernels.md").read_text(), re.DOTALL)
    (tmp_path / "test_manual.py").write_text("\n".join(blocks))
    done = python(tmp_path, "-m", "pytest", "--assay-level=smoke")
    assert done.returncode == 0, done.stdout
    assert "4 passed" in done.stdout
