"""pytest, `assay run --kernels` and `assay.run`."""

import json
import re
import shlex
import subprocess

import pytest
from trying import python

import assay

KERNELS = """
import assay

def tail_lost(x):
    width = x.shape[1]
    return x.exp() * (width <= 100)

sound = assay.Kernel(lambda x: x.exp(), lambda x: x.exp(), args={"x": assay.T("M N")})
faulty = assay.Kernel(tail_lost, lambda x: x.exp(), args={"x": assay.T("M N")})
"""
BACKEND = """
import numpy
def exp(x):
    return numpy.exp(x) * x.dtype.type(%s if x.dtype == "float32" and x.size > 300 else 1)
OPERATORS = {"neg": numpy.negative, "exp": exp}
DTYPES = ["float32", "float64"]
"""


def pytest_in(folder, *words, **keywords):
    done = python(folder, "-m", "pytest", "--assay-level=smoke", "-rA", *words, **keywords)
    return done.stdout + done.stderr


def outcomes(output):
    found = re.findall(r"^(PASSED|FAILED|XFAIL) \S*::(\S+)", output, re.MULTILINE)
    return {name: outcome for outcome, name in found}


def command(folder, line):
    return subprocess.run(
        shlex.split(line), cwd=folder, capture_output=True, text=True, check=False
    )


def test_each_kernel_of_a_module_is_a_test_and_a_known_fault_a_strict_xfail(tmp_path):
    file = tmp_path / "test_kernels.py"
    file.write_text(KERNELS)
    output = pytest_in(tmp_path)
    assert outcomes(output) == {"sound": "PASSED", "faulty": "FAILED"}
    assert re.search(r"ASSAY_CASE=kernel.faulty/\S+ pytest test_kernels.py::faulty", output)
    command(tmp_path, "assay run --kernels test_kernels.py --level smoke --write-expect known.txt")
    (tmp_path / "pyproject.toml").write_text('\ufeff[tool.assay]\r\nexpect = "known.txt"\r\n')
    assert outcomes(pytest_in(tmp_path, "-c/dev/null", "--rootdir=.")) == {
        "sound": "PASSED",
        "faulty": "XFAIL",
    }
    file.write_text(KERNELS.replace("width <= 100", "width > 0"))
    output = pytest_in(tmp_path, "-c/dev/null", "--rootdir=.", "--lf")
    assert outcomes(output)["faulty"] == "FAILED"
    assert "no longer fails" in output


def test_the_debugger_stops_in_the_kernel_on_the_shrunk_call(tmp_path):
    (tmp_path / "test_kernels.py").write_text(KERNELS)
    output = pytest_in(tmp_path, "-k", "faulty", "--pdb", input="p 'seen', width, x.shape\nq\n")
    assert "('seen', 101, torch.Size([1, 101]))" in output


def test_a_backend_has_a_test_for_each_overload_and_dtype(tmp_path):
    backend = tmp_path / "mine.py"
    backend.write_text(BACKEND % 1.001)
    (tmp_path / "pyproject.toml").write_text('[tool.assay]\nbackend = "mine.py"\n')
    every = {
        f"{op}[{dtype}]": "PASSED" for op in ("exp", "neg") for dtype in ("float32", "float64")
    }
    assert outcomes(pytest_in(tmp_path, "-n2")) == every | {"exp[float32]": "FAILED"}
    assert outcomes(pytest_in(tmp_path, "--lf")) == {"exp[float32]": "FAILED"}
    assert outcomes(pytest_in(tmp_path, "-k", "neg and float64")) == {"neg[float64]": "PASSED"}
    assert outcomes(pytest_in(tmp_path, "-x", "-k", "float32")) == {"exp[float32]": "FAILED"}
    assay.run(backend, level="smoke", write_expect=tmp_path / "known.txt")
    output = pytest_in(tmp_path, "--assay-expect=known.txt")
    assert outcomes(output) == every | {"exp[float32]": "XFAIL"}
    backend.write_text(BACKEND % 1)
    output = pytest_in(tmp_path, "--assay-expect=known.txt")
    assert outcomes(output) == every | {"exp[float32]": "FAILED"}
    backend.write_text((BACKEND % 1).replace('"neg": numpy.negative, ', ""))
    assert outcomes(pytest_in(tmp_path, "--assay-expect=known.txt"))["neg[float64]"] == "FAILED"


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ('[tool.assay]\nbakend = "cpu"', "did you mean 'backend'"),
        ("[tool.assay]\nlevel = 3", "level must be a string"),
        ('[tool.assay]\nbackend = "cpuu"', "unknown backend 'cpuu'"),
        ('[[tool.assay]]\nbackend = "cpu"', "tool.assay must be a table"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, settings, text):
    (tmp_path / "pyproject.toml").write_text(settings)
    assert text in pytest_in(tmp_path)


def test_the_command_runs_a_file_of_kernels_in_shards_and_repeats_a_finding(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    run = "assay run --kernels kernels.py --level smoke"
    done = command(tmp_path, f"{run} --json whole.json --html whole.html --junit whole.xml")
    assert done.returncode == 1
    assert "kernel.faulty" in (tmp_path / "whole.html").read_text()
    assert command(tmp_path, re.search("repro +(.*)", done.stdout)[1]).returncode == 1
    assert command(tmp_path, f"{run} --op sound").returncode == 0
    assert "no kernel of kernels.py matches 'mm'" in command(tmp_path, f"{run} --op mm").stderr
    for shard in (1, 2):
        command(tmp_path, f"{run} --shard {shard}/2 --json {shard}.json")
    assert command(tmp_path, "assay merge 1.json 2.json --json merged.json").returncode == 1
    whole, merged = (
        json.loads((tmp_path / f"{it}.json").read_text()) for it in ("whole", "merged")
    )
    assert merged["findings"] == whole["findings"]


@pytest.mark.parametrize(
    ("source", "text"),
    [("x = 1", "has no assay.Kernel"), ("1 / 0", "ZeroDivisionError"), ("def", "SyntaxError")],
)
def test_a_bad_file_of_kernels_is_named(tmp_path, source, text):
    (tmp_path / "kernels.py").write_text(source)
    done = command(tmp_path, "assay run --kernels kernels.py")
    assert done.returncode == 2
    assert text in done.stderr


def test_run_returns_the_report_of_the_command(tmp_path):
    backend = tmp_path / "mine.py"
    backend.write_text(BACKEND % 1.001)
    report = assay.run(backend, op=["exp"], level="smoke")
    command(tmp_path, "assay run --backend ./mine.py --op exp --level smoke --json run.json")
    assert not report.ok
    assert report.json["findings"] == json.loads((tmp_path / "run.json").read_text())["findings"]
    assert report.findings[0].repro.startswith("assay repro exp/")
    with pytest.raises(assay.Error, match="did you mean"):
        assay.run("cpu", op="expp")
