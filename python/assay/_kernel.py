"""`Kernel`, `check` and `assert_close`, which import PyTorch only when they are called."""

from __future__ import annotations

import dataclasses
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from ._bridge.errors import unknown_name
from ._report import Error, Findings, Report
from ._run import Path
from ._shapes import Dim

if TYPE_CHECKING:
    import torch


@dataclass
class Defaults:
    """What pytest's command line and settings say."""

    level: str = "standard"
    expect: Path | None = None
    debugs: bool = False


defaults = Defaults()


@dataclass(frozen=True, eq=False)
class Kernel:
    """A kernel with all that Assay needs to judge it. pytest and `--kernels` collect these.

    Attributes:
        kernel: Any callable over tensors. Arguments are passed by position.
        reference: The same function in plain PyTorch. Its dtypes say where rounding is allowed.
        op: In place of `reference` and `args`, an overload of the catalogue, such as "aten::mm".
        args: For each argument a `T`, a list of values to choose from, or a value to pass as it is.
        dims: For each dimension a size, a list of sizes or a `Dim`. One that is left out is free.
        where: Relations between dimensions, such as "H % G == 0".
        dtypes: The dtypes of the cases. Otherwise PyTorch's default dtype.
        grad: The arguments to differentiate.
        mutates: The arguments that the call writes.
        may_overwrite: The arguments, or "cotangent", that a call with a gradient may destroy.
        validates: Just outside its limits the kernel must raise or be right.
        deterministic: A repeated call must give equal bits, and so must its gradient.
        batch_invariant: A dimension whose rows must have equal bits alone and in a batch.
        device: Otherwise PyTorch's default device.
        level: "smoke", "standard" or "deep".
        seed: Another seed draws other cases.
        expect: A file of known failures.
        isolate: Runs the kernel in a process of its own, so that a crash or a hang is a finding.
        timeout: With `isolate`, the seconds that one case may take.
        fail_fast: Stops at the first finding.
        name: What reports and expectations call it, after "kernel.".
    """

    kernel: Callable[..., Any]
    reference: Callable[..., Any] | None = None
    _: KW_ONLY
    op: str | None = None
    args: Mapping[str, object] | None = None
    dims: Mapping[str, int | Sequence[int] | Dim] | None = None
    where: Sequence[str] = ()
    dtypes: Sequence[torch.dtype] | None = None
    grad: Sequence[str] = ()
    mutates: Sequence[str] = ()
    may_overwrite: Sequence[str] = ()
    validates: bool = False
    deterministic: bool = False
    batch_invariant: str | None = None
    device: str | torch.device | None = None
    level: str | None = None
    seed: int = 0
    expect: Path | None = None
    isolate: bool = False
    timeout: float = 30
    fail_fast: bool = False
    name: str | None = None

    def __post_init__(self) -> None:
        if (self.reference is None) == (self.op is None):
            raise Error('give either `reference`, or an operator such as op="aten::mm"')
        for role, function in (("kernel", self.kernel), ("reference", self.reference or print)):
            if not callable(function):
                raise Error(f"the {role} must be callable, not {type(function).__name__}")

    @property
    def title(self) -> str:
        """Its name, in the letters that an id can have."""
        owner = getattr(self.kernel, "__self__", None)
        # The `apply` of an autograd.Function says less than its class does.
        named = owner if inspect.isclass(owner) else getattr(self.kernel, "func", self.kernel)
        own = getattr(named, "_name", None) or getattr(named, "__name__", type(named).__name__)
        return "_".join(re.findall(r"\w+", str(self.name or own), re.ASCII)) or "unnamed"

    def check(self, *, write_expect: Path | None = None, **changes: Any) -> Report:
        """Judges the kernel, with `changes` to its attributes such as `seed=3`.

        Returns the report, or raises `Findings`. With `write_expect` it records the findings in
        that file instead.
        """
        __tracebackhide__ = True
        from ._torch import checking

        require_known(changes)
        kernel = dataclasses.replace(self, **changes)
        report = checking.judge(kernel, write_expect)
        if not report.ok:
            place = checking.place_of_fault(kernel, report) if defaults.debugs else None
            raise Findings(report).with_traceback(place)
        return report


def require_known(keywords: Mapping[str, object]) -> None:
    known = [field.name for field in dataclasses.fields(Kernel)]
    if unknown := [name for name in keywords if name not in known]:
        raise Error(unknown_name("keyword", unknown[0], known))


def check(
    kernel: Callable[..., Any],
    reference: Callable[..., Any] | None = None,
    *,
    write_expect: Path | None = None,
    **description: Any,
) -> Report:
    """Judges a kernel, which the keywords of `Kernel` describe.

    Returns the report. Raises `Findings` if the kernel is wrong, or `Error` if it can't be judged.
    """
    __tracebackhide__ = True
    require_known(description)
    return Kernel(kernel, reference, **description).check(write_expect=write_expect)


def assert_close(got: Any, reference: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
    """Raises AssertionError unless `got` is within rounding of `reference(*args, **kwargs)`.

    `got` is a tensor or several. The reference gets copies of the tensors among its arguments.
    """
    __tracebackhide__ = True
    from ._torch.closeness import differences

    if found := differences(got, reference, args, kwargs):
        raise AssertionError("\n".join(found))
