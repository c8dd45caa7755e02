"""Checks a kernel against its PyTorch reference, with no tolerance to choose.

    def test_softmax():
        assay.check(my_softmax, reference=lambda x: x.softmax(-1), args={"x": assay.T("M N")})

docs/kernels.md is the manual. PyTorch is imported only when a kernel is judged.
"""

from ._case import case
from ._kernel import Kernel, assert_close, check
from ._library import prefix
from ._report import Error, Finding, Findings, Report
from ._run import run
from ._shapes import Dim, T

__all__ = [
    "Dim",
    "Error",
    "Finding",
    "Findings",
    "Kernel",
    "Report",
    "T",
    "assert_close",
    "case",
    "check",
    "prefix",
    "run",
]
