"""`assay run` as a function."""

from __future__ import annotations

import dataclasses
import json
import os
import warnings
from collections.abc import Iterable, Mapping

from ._library import Answerer, Json, python_of_workers, request
from ._report import Error, Finding, Report

Path = str | os.PathLike[str]


def words_of(given: object) -> list[str]:
    """One name or several, where a torch.dtype stands for its name."""
    if given is None:
        return []
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [str(item).removeprefix("torch.") for item in items]


def request_run(fields: Json, answerer: Answerer | None = None) -> Report:
    """A field that is None keeps its default."""
    seed = fields.get("seed", 0)
    if not isinstance(seed, int) or not 0 <= seed < 2**64:
        raise Error(f"seed must be a whole number from 0 to 2**64 - 1, not {seed!r}")
    if not 0 < fields.get("timeout", 1) < 1e6:
        raise Error(f"timeout must be between 0 and a million seconds, not {fields['timeout']}")
    answer = request("run", {key: it for key, it in fields.items() if it is not None}, answerer)
    for warning in answer["warnings"]:
        warnings.warn(warning, stacklevel=3)
    document = json.loads(answer["json"])
    findings = []
    for each in document["findings"]:
        known = {"repro": answer["repros"].get(each["id"], ""), **each}
        findings.append(Finding(*(known[field.name] for field in dataclasses.fields(Finding))))
    return Report(not answer["failed"], findings, answer["text"].strip("\n"), document)


def run(
    backend: Path,
    op: str | Iterable[str] | None = None,
    *,
    dtype: object = None,
    check: str | Iterable[str] | None = None,
    skip_check: str | Iterable[str] | None = None,
    level: str = "standard",
    seed: int = 0,
    options: Mapping[str, object] | None = None,
    baseline: Path | None = None,
    baseline_options: Mapping[str, object] | None = None,
    trace: Iterable[Path] = (),
    expect: Path | None = None,
    write_expect: Path | None = None,
    require: str = "none",
    shard: str = "1/1",
    jobs: int = 0,
    timeout: float = 30,
    huge: bool = False,
    advisory: bool = False,
    fail_fast: bool = False,
    native_only: bool = False,
    json: Path | None = None,
    junit: Path | None = None,
    html: Path | None = None,
) -> Report:
    """Judges a backend. Each argument is the option of `assay run` with that name.

    It returns the report, whose `ok` is false if there are findings. It raises `Error` where the
    command exits with 2.
    """
    fields = dict(locals())
    if jobs < 0:
        raise Error(f"jobs must not be negative, as {jobs} is")
    for name in ("op", "dtype", "check", "skip_check", "trace"):
        fields[name] = words_of(fields[name])
    for name in ("options", "baseline_options"):
        fields[name] = [f"{key}={value}" for key, value in (fields[name] or {}).items()]
    with python_of_workers():
        return request_run(fields)
