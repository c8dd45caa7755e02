"""Makes tests of `Kernel`s, and of the overloads of a backend. pip registers it with pytest."""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from . import _kernel
from ._bridge.errors import unknown_name
from ._kernel import Kernel
from ._library import Json, python_of_workers, request
from ._report import Error, Findings, Report
from ._run import request_run

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

HELP = {
    "backend": "add a test for each overload and dtype of this backend",
    "level": "smoke, standard or deep",
    "expect": "a file of known failures",
}
LEVELS = ("smoke", "standard", "deep")
settings_key = pytest.StashKey[dict[str, str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("assay")
    for key, text in HELP.items():
        group.addoption(f"--assay-{key}", metavar=key.upper(), help=text)


def stored_settings(config: pytest.Config) -> dict[str, str]:
    """Those of [tool.assay], whose paths start from its file."""
    file = config.rootpath / "pyproject.toml"
    if not file.is_file():
        return {}
    try:
        table = tomllib.loads(file.read_text("utf-8-sig")).get("tool", {}).get("assay", {})
    except ValueError as error:
        raise pytest.UsageError(f"{file}: {error}") from None
    if not isinstance(table, dict):
        raise pytest.UsageError(f"{file}: tool.assay must be a table, as in [tool.assay]")
    settings = {key.removeprefix("assay-"): value for key, value in table.items()}
    for key, value in settings.items():
        if key not in HELP or not isinstance(value, str):
            fault = f"{key} must be a string" if key in HELP else unknown_name("key", key, HELP)
            raise pytest.UsageError(f"[tool.assay] of {file}: {fault}")
        if key == "expect" or value.endswith((".so", ".py")):
            settings[key] = str(config.rootpath / value)
    return settings


def pytest_configure(config: pytest.Config) -> None:
    given = {key: value for key in HELP if (value := config.getoption(f"assay_{key}"))}
    settings = config.stash[settings_key] = {"level": "standard"} | stored_settings(config) | given
    if settings["level"] not in LEVELS:
        raise pytest.UsageError(f"assay: {unknown_name('level', settings['level'], LEVELS)}")
    before = dict(vars(_kernel.defaults))
    config.add_cleanup(lambda: vars(_kernel.defaults).update(before))
    _kernel.defaults.level = settings["level"]
    _kernel.defaults.expect = settings.get("expect")
    _kernel.defaults.debugs = config.getoption("usepdb", default=False)


class AssayItem(pytest.Item):
    def judge(self) -> Report:
        raise NotImplementedError

    def runtest(self) -> None:
        """A stale expectation fails the run, which makes the xfail a strict one."""
        report = self.judge()
        if not report.ok:
            raise Findings(report)
        entries = report.json["expectations"]["entries"]
        if reasons := [entry["reason"] for entry in entries if entry["cases"] > 0]:
            pytest.xfail("; ".join(dict.fromkeys(reasons)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Findings | Error):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


class KernelItem(AssayItem):
    def __init__(self, *, kernel: Kernel, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.kernel = kernel

    def judge(self) -> Report:
        return self.kernel.check(name=self.kernel.name or self.name)


def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> Any:
    # Unlike isinstance, this asks nothing of an object that might be a lazy proxy.
    if issubclass(type(obj), Kernel):
        return KernelItem.from_parent(collector, name=name, kernel=obj)
    return None


class OverloadItem(AssayItem):
    def __init__(self, *, fields: Json, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.fields = fields

    def judge(self) -> Report:
        with python_of_workers():
            return request_run(self.fields | {"jobs": 1, "uses_kept_worker": True})


class BackendTests(pytest.Collector):
    def collect(self) -> Iterator[OverloadItem]:
        settings = self.config.stash[settings_key]
        self.config.add_cleanup(lambda: request("release_worker", {}))  # type: ignore[arg-type]
        try:
            with python_of_workers():
                overloads = request("list", settings)["overloads"]
        except Error as error:
            raise self.CollectError(str(error)) from None
        if not overloads:
            raise self.CollectError(f"{settings['backend']} has no overload")
        for overload, dtypes in overloads.items():
            for dtype in dtypes:
                fields = {**settings, "op": [f"aten::{overload}"], "dtype": [dtype]}
                name = f"{overload}[{dtype}]"
                # Since pytest 9.2, --lf knows an id with brackets again only if it was given whole.
                yield OverloadItem.from_parent(
                    self, name=name, nodeid=f"assay::{name}", fields=fields
                )


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if isinstance(collector, pytest.Session) and "backend" in collector.config.stash[settings_key]:
        report.result.append(BackendTests.from_parent(collector, name="assay", nodeid="assay"))
