"""Limits, baselines, lost devices and slow starts, on backends in Python."""

import shlex
import subprocess

import pytest
from trying import run_in

import assay

TILED = """
import numpy as np
def configure(fault="", tile="16", declared="yes"):
    global FAULT, TILE, LIMITS
    FAULT, TILE = fault, int(tile)
    LIMITS = {"mm": f"K%{tile}=0"} if declared == "yes" else {"mm": declared} if declared else {}
def mm(a, b):
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0] or a.dtype != b.dtype:
        raise ValueError("no product")
    if a.shape[1] % TILE and FAULT != "unchecked":
        raise NotImplementedError("a tail")
    end = min(a.shape[1] // TILE * TILE, 32 if FAULT == "short" else a.shape[1])
    return (a[:, :end].astype("float64") @ b[:end]).astype(a.dtype)
OPERATORS = {"mm": mm}
DTYPES = ["float32"]
CAPABILITIES = ["validate"]
"""


def tiled(folder, **settings):
    return run_in(folder, TILED, **settings)


def test_limits_steer_the_cases_and_the_shrinker(tmp_path):
    report = tiled(tmp_path)
    assert report.ok
    assert report.json["summary"]["passed"] > 80
    assert "Limits of mm: K%16=0" in str(report)
    (finding,) = tiled(tmp_path, options={"fault": "short"}).findings
    assert "only when K >= 48\n" in finding.message
    assert "self=float32:1x48" in finding.id


def test_a_call_just_outside_must_be_refused_or_right(tmp_path):
    findings = tiled(tmp_path, options={"fault": "unchecked"}).findings
    assert {each.check for each in findings} == {"limits"}
    assert "outside   K%16=0" in findings[0].message
    assert tiled(tmp_path, options={"fault": "unchecked"}, skip_check="limits").ok
    assert tiled(tmp_path, options={"tile": 1, "declared": "K%16=0"}).ok


def test_a_file_declares_limits_and_a_narrower_one_is_lost_support(tmp_path):
    known = tmp_path / "known.txt"
    assert not tiled(tmp_path, options={"declared": ""}).ok
    known.write_bytes("\ufeff[limits]\r\nmm = K%16=0\r\n".encode())
    assert tiled(tmp_path, options={"declared": ""}, write_expect=known).ok
    assert "limit:K%16=0" in known.read_text()
    assert tiled(tmp_path, options={"tile": 8}, expect=known).ok
    probed = TILED.replace('DTYPES = ["float32"]', "")
    options = {"declared": "", "fault": "short"}
    report = run_in(tmp_path, probed, options=options, dtype="float32", expect=known)
    assert subprocess.run(shlex.split(report.findings[0].repro), check=False).returncode == 1
    (finding,) = tiled(tmp_path, options={"tile": 32}, expect=known).findings
    assert "lost support for calls outside K%32=0" in finding.message


@pytest.mark.parametrize(
    ("terms", "text"), [("k%16=0", "did you mean 'K'"), ("K>=9 K<=8", "no call of mm was found")]
)
def test_limits_that_nothing_meets_are_an_error(tmp_path, terms, text):
    with pytest.raises(assay.Error, match=text):
        tiled(tmp_path, options={"declared": terms})


def test_a_limit_of_all_overloads_may_rule_one_out_but_its_own_limit_may_not(tmp_path):
    known = tmp_path / "known.txt"
    settings = {"op": ["aten::mm", "aten::bmm"], "level": "smoke", "expect": known}
    known.write_text("format = 1\n[limits]\n* = rank<=2\n")
    report = assay.run("cpu", **settings)
    assert report.ok
    assert {it["name"] for it in report.json["overloads"] if it["passed"]} == {"mm"}
    known.write_text("format = 1\n[limits]\nbmm = rank<=2\n")
    with pytest.raises(assay.Error, match="no call of bmm was found"):
        assay.run("cpu", **settings)


UNPINNED = """
import numpy as np
def configure(error):
    global ERROR
    ERROR = {"unsupported": NotImplementedError, "failed": MemoryError}[error]
def zeros_like(x, dtype=None, pin_memory=None, **options):
    if pin_memory:
        raise ERROR("no pinned memory")
    return np.zeros(x.shape, dtype or x.dtype)
OPERATORS = {"zeros_like": zeros_like}
DTYPES = ["float32"]
CAPABILITIES = ["validate"]
"""


@pytest.mark.parametrize(("error", "status"), [("unsupported", 0), ("failed", 1)])
def test_a_call_that_may_be_refused_may_be_called_unsupported(tmp_path, error, status):
    (tmp_path / "backend.py").write_text(UNPINNED)
    case = "zeros_like/repeat/0/self=float32:2/pin_memory=false"
    command = ["assay", "repro", case, "--backend", tmp_path / "backend.py", "-o", f"error={error}"]
    assert subprocess.run(command, check=False).returncode == status


COUNTING = """
def neg(x):
    with open(__file__ + ".calls", "a") as calls:
        calls.write(".")
    return x.copy()
OPERATORS = {"neg": neg}
DTYPES = ["float32"]
"""


def test_a_recording_without_further_seeds_makes_fewer_calls_and_is_green(tmp_path):
    backend, calls = tmp_path / "backend.py", tmp_path / "backend.py.calls"
    backend.write_text(COUNTING)

    def calls_to_record(*more):
        known = tmp_path / f"known{len(more)}.txt"
        command = ["assay", "run", "--backend", backend, "--level", "smoke"]
        calls.write_text("")
        subprocess.run([*command, "--write-expect", known, *more], check=True)
        count = calls.stat().st_size
        subprocess.run([*command, "--expect", known], check=True)
        return count

    assert 2 * calls_to_record("--further-seeds", "0") < calls_to_record()


INHERITING = """
import numpy as np
def configure(own=""):
    global OWN
    OWN = own
def relu(x):
    result = np.where(x > 0, x, 0).astype(x.dtype)  # It loses NaN.
    if OWN == "large" and x.size > 300:
        result.flat[-1] = -1
    return np.zeros_like(x) if OWN == "wider" and np.isnan(x).any() else result
OPERATORS = {"relu": relu}
DTYPES = ["float32"]
"""


def test_a_baseline_excuses_only_the_cases_that_it_fails_as_badly(tmp_path):
    baseline = tmp_path / "baseline.py"
    baseline.write_text(INHERITING)
    report = run_in(tmp_path, INHERITING, baseline=baseline, json=tmp_path / "run.json")
    assert report.ok
    assert report.json["summary"]["expected"] > 0
    assert "expected nan" in report.json["baseline"]["findings"][0]["message"]
    merged = subprocess.check_output(["assay", "merge", tmp_path / "run.json"], text=True)
    assert "The baseline, baseline on cpu, has these too" in merged
    for own in ("large", "wider"):
        assert run_in(tmp_path, INHERITING, baseline=baseline, options={"own": own}).findings
    with pytest.raises(assay.Error, match="the backend itself"):
        run_in(tmp_path, INHERITING, baseline=tmp_path / "backend.py")
    with pytest.raises(assay.Error, match="the baseline: unknown backend 'cpuu'"):
        run_in(tmp_path, INHERITING, baseline="cpuu")


ASSERTING = """
import numpy as np
open(__file__ + ".starts", "a").write("x")
def configure(rules="size"):
    global RULES
    RULES = rules
lost = False
def mm(a, b):
    global lost
    rule = "rank" if (a.ndim, b.ndim) != (2, 2) else "size" if a.shape[1] != b.shape[0] else ""
    lost = lost or (rule != "" and rule in RULES)
    if lost:
        raise RuntimeError("device-side assert")
    if rule or a.dtype != b.dtype:
        raise ValueError(rule)
    return a @ b
OPERATORS = {"mm": mm}
DTYPES = ["float32", "float64"]
CAPABILITIES = ["validate"]
"""


def test_a_lost_device_costs_one_start_for_each_rule_and_hides_no_other(tmp_path):
    settings = {"check": "errors", "level": "standard", "jobs": 1}
    report = run_in(tmp_path, ASSERTING, **settings)
    assert len(report.findings) == 1
    assert report.json["summary"]["not_run"] > 10
    assert report.json["summary"]["complete"]
    assert len((tmp_path / "backend.py.starts").read_text()) == 2
    known = tmp_path / "known.txt"
    run_in(tmp_path, ASSERTING, write_expect=known, **settings)
    assert run_in(tmp_path, ASSERTING, expect=known, **settings).ok
    assert run_in(tmp_path, ASSERTING, expect=known, dtype="float64", **settings).ok
    assert not run_in(tmp_path, ASSERTING, expect=known, options={"rules": "size rank"}, **settings)


COMPILING = """
import functools, subprocess, sys, numpy as np
@functools.cache
def compile_once():
    subprocess.run([sys.executable, "-c", "import time\\nwhile time.process_time() < 2.5: pass"])
def neg(x):
    compile_once()
    return np.negative(x)
OPERATORS = {"neg": neg}
DTYPES = ["float32"]
"""


def test_a_compiler_at_work_is_no_hang(tmp_path):
    assert run_in(tmp_path, COMPILING, timeout=2, jobs=1).ok


SPECIALISING = """
import numpy as np
def exp(x):
    open(__file__ + ".shapes", "a").write(f"{x.dtype}{x.shape}\\n")
    return np.exp(x) * x.dtype.type(1 + (x.size > 100))
OPERATORS = {"exp": exp}
DTYPES = ["float32"]
CAPABILITIES = ["expensive_shapes"]
"""


def test_expensive_shapes_stay_few_even_while_shrinking(tmp_path):
    assert run_in(tmp_path, SPECIALISING).findings
    assert len(set((tmp_path / "backend.py.shapes").read_text().splitlines())) <= 8 + 3 * 10


COPYING = """
import numpy as np
def from_dlpack(x):
    return np.from_dlpack(x, copy=True)
def neg(x):
    x *= -1  # It is our own copy.
    return x.copy()
OPERATORS = {"neg": neg}
DTYPES = ["float32"]
"""
FUTURE = """
import ctypes, numpy as np
pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))
class Future:
    def __init__(self, array):
        self.array = np.asarray(array)
    def __dlpack__(self, **keywords):
        capsule = self.array.__dlpack__(**keywords)
        ctypes.c_uint32.from_address(pointer_of(capsule, b"dltensor_versioned")).value = 2
        return capsule
OPERATORS = {"neg": lambda x: Future(-x)}
DTYPES = ["float32"]
"""
BFLOAT16 = """
import ml_dtypes, numpy as np
OPERATORS = {"neg": np.negative}
DTYPES = ["bfloat16"]
"""


def test_dlpack_gives_a_copy_when_asked(tmp_path):
    assert run_in(tmp_path, COPYING, check="values").ok


def test_a_capsule_of_another_major_version_is_not_read(tmp_path):
    assert "DLPack version 2" in run_in(tmp_path, FUTURE, fail_fast=True).findings[0].message


def test_numpys_bfloat16_crosses_both_ways(tmp_path):
    assert run_in(tmp_path, BFLOAT16).json["summary"]["passed"] > 50
    assert run_in(tmp_path, BFLOAT16).ok
