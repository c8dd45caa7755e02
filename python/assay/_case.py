"""`@assay.case`: statements for `assay count --python` and the gate."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ._report import Error

SetUp = Callable[[], Callable[[], object]]
Function = TypeVar("Function", bound=SetUp)

MOST_CALLS = 10**9


@dataclass(frozen=True)
class Case:
    name: str
    set_up: SetUp
    calls: int


declared: list[Case] = []


def case(name: str, *, calls: int = 16) -> Callable[[Function], Function]:
    """Declares a case. The function sets it up, and returns the statement to count:

        @assay.case("add_")
        def _():
            x, y = torch.ones(2, 2), torch.ones(2, 2)
            return lambda: x.add_(y)

    The statement runs `calls` times to warm up, and twice as many to be counted.
    """
    if not isinstance(name, str) or not name or not name.isprintable():
        raise Error(f'a case needs a name, as in @assay.case("add"), not {name!r}')
    if not isinstance(calls, int) or not 1 <= calls <= MOST_CALLS:
        raise Error(f"`calls` must be a whole number from 1 to {MOST_CALLS:,}, not {calls!r}")

    def declare(set_up: Function) -> Function:
        declared.append(Case(name, set_up, calls))
        return set_up

    return declare
