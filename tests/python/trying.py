"""What the tests of the package share."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

import assay

ROOT = Path(__file__).parents[2]
DTYPES = [torch.float32, torch.float16, torch.bfloat16]


def softmax(x):
    return x.softmax(-1)


def check(kernel, reference=softmax, **description):
    defaults = {"args": {"x": assay.T("M N")}, "level": "smoke"}
    return assay.check(kernel, reference, **defaults | description)


def findings_of(kernel, reference=softmax, **description):
    with pytest.raises(assay.Findings) as raised:
        check(kernel, reference, **description)
    return raised.value.report.findings


def run_in(folder, source, **settings):
    """Judges a Python backend with this text."""
    (folder / "backend.py").write_text(source)
    return assay.run(folder / "backend.py", **{"level": "smoke"} | settings)


def python(folder, *words, **keywords):
    command = [sys.executable, *words]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False, **keywords
    )
