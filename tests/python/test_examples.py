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


def test_the_examples_of_the_manual_pass(tmp_path):
    blocks = re.findall("```python\n(.*?)```", (ROOT / "docs/kernels.md").read_text(), re.DOTALL)
    (tmp_path / "test_manual.py").write_text("\n".join(blocks))
    done = python(tmp_path, "-m", "pytest", "--assay-level=smoke")
    assert done.returncode == 0, done.stdout
    assert "4 passed" in done.stdout
