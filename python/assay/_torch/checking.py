"""Has the harness judge a kernel, in this process or in a worker."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import pickle
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any

import torch

from .._bridge.table import Table
from .._kernel import Kernel, defaults
from .._library import Answerer, Json, lock, path_of, python_of_workers, request
from .._report import Error, Report
from .._run import Path as PathLike
from .._run import request_run
from .backend import TorchBackend
from .debugging import FrameCatcher
from .described_subject import DescribedSubject
from .operator_subject import OperatorSubject
from .subject import Subject

# Past its own limit, torch.compile would quietly run a kernel eagerly.
MOST_COMPILATIONS = 10**6


def device_of(kernel: Kernel) -> torch.device:
    try:
        return torch.empty(0, device=kernel.device).device
    except Exception as error:
        raise Error(f"PyTorch cannot use the device {kernel.device!r}: {error}") from None


def subject_of(kernel: Kernel, device: torch.device) -> Subject:
    return (OperatorSubject if kernel.op else DescribedSubject)(kernel, device)


class Session:
    """Some kernels on one device, ready to be judged."""

    def __init__(self, kernels: Sequence[Kernel]) -> None:
        self.device, *others = dict.fromkeys(map(device_of, kernels))
        if others:
            raise Error(f"the kernels must share a device, but have {self.device} and {others[0]}")
        if len({(bool(each.grad), bool(each.validates)) for each in kernels if each.op}) > 1:
            raise Error(
                "the kernels of a file that have an `op` must agree in `grad` and `validates`"
            )
        self.subjects: dict[str, Subject] = {}
        self.answerer = Answerer(lambda asked: self.subjects[asked["overload"]].answer(asked))
        for kernel in kernels:
            subject = subject_of(kernel, self.device)
            if self.subjects.setdefault(subject.overload, subject) is not subject:
                raise Error(f"two kernels are called {subject.overload}; give one a `name`")
            if not kernel.op:
                request("probe", {"kernels": [subject.to_json()]}, self.answerer)

    def to_json(self) -> list[Json]:
        return [subject.to_json() for subject in self.subjects.values()]

    @contextlib.contextmanager
    def plugged_in(
        self,
        observer: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext,
        on_call: Callable[[list[Any]], None] = lambda _: None,
    ) -> Iterator[Path]:
        """Gives the path of a plug-in that calls the kernels."""
        backend = TorchBackend(self.subjects, self.device, observer, on_call)
        limits = torch._dynamo.config.patch(
            recompile_limit=MOST_COMPILATIONS, accumulated_recompile_limit=MOST_COMPILATIONS
        )
        with lock, limits, torch.inference_mode(False):
            # The table owns the callbacks.
            _table = Table(path_of("python"), lambda _: backend, self.answerer.stop)
            yield path_of("python")


def program() -> str:
    """The command that comes to this check again."""
    if test := os.environ.get("PYTEST_CURRENT_TEST"):
        return shlex.join(["pytest", test.rpartition(" ")[0]])
    return shlex.join([Path(sys.executable).name, *sys.orig_argv[1:]])


def settings_of(kernel: Kernel) -> Json:
    return {
        "level": kernel.level or defaults.level,
        "seed": kernel.seed,
        "jobs": 1,
        "timeout": kernel.timeout,
        "fail_fast": bool(kernel.fail_fast),
        "program": program(),
        "case": os.environ.get("ASSAY_CASE"),
    }


def judge(kernel: Kernel, write_expect: PathLike | None) -> Report:
    session = Session([kernel])
    fields = settings_of(kernel) | {
        "kernels": session.to_json(),
        "expect": kernel.expect or (None if write_expect else defaults.expect),
        "write_expect": write_expect,
        "is_kernels": True,
    }
    if kernel.isolate:
        with stored(kernel) as file, python_of_workers(sys.executable):
            return request_run(fields | {"backend": file})
    with session.plugged_in() as plugin:
        return request_run(fields | {"plugin": plugin}, session.answerer)


@contextlib.contextmanager
def stored(kernel: Kernel) -> Iterator[Path]:
    """In a file that worker.py reads."""
    import cloudpickle

    try:
        portable = dataclasses.replace(
            kernel,
            name=kernel.title,
            device=device_of(kernel),
            dtypes=kernel.dtypes or [torch.get_default_dtype()],
        )
        contents = pickle.dumps(sys.path) + cloudpickle.dumps(portable)
    except Exception as error:
        raise Error(
            f"with `isolate`, the kernel and its reference must be importable or picklable: {error}"
        ) from error
    with tempfile.TemporaryDirectory(prefix="assay-") as folder:
        file = Path(folder, "kernel.pickle")
        file.write_bytes(contents)
        yield file


def place_of_fault(kernel: Kernel, report: Report) -> TracebackType | None:
    """Makes the first finding's call again, and gives a traceback that ends in the kernel."""
    if kernel.isolate or not report.findings:
        return None
    session, catcher = Session([kernel]), FrameCatcher()
    fields = settings_of(kernel) | {"kernels": session.to_json(), "is_kernels": True}
    with session.plugged_in(catcher.catching) as plugin:
        fields |= {"plugin": plugin, "case": report.findings[0].id}
        request("judge_once", fields, session.answerer)
    return catcher.traceback
