"""Gives a Python exception its status and its message."""

from __future__ import annotations

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path

from .abi import Status

# The harness cuts a message at 4,000 bytes, and a traceback says most at its end.
HEADLINE_BYTES = 300
TRACEBACK_BYTES = 3600

PACKAGE_FOLDER = str(Path(__file__).parent.parent)
PLUMBING = ("torch/_compile.py", "torch/_dynamo/eval_frame.py", "torch/_ops.py")


class BridgeError(Exception):
    """The bridge's own complaint, which needs no traceback."""

    def __init__(self, message: str, status: Status = Status.FAILED) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: BaseException) -> Status:
    if isinstance(error, BridgeError):
        return error.status
    if isinstance(error, NotImplementedError):
        return Status.UNSUPPORTED
    if isinstance(error, ValueError | TypeError | IndexError):
        return Status.INVALID_ARGUMENT
    return Status.FAILED


def encode(text: str) -> bytes:
    return text.replace("\0", "\\0").encode(errors="backslashreplace")


def is_shown(file: str) -> bool:
    """The frames between the harness and the user's code say nothing of the fault."""
    return not file.startswith(PACKAGE_FOLDER) and not file.endswith(PLUMBING)


def headline_of(error: BaseException) -> str:
    return message_of(error).decode().partition("\n")[0]


def message_of(error: BaseException) -> bytes:
    """One line that names the exception, then its traceback without the bridge's frames."""
    if isinstance(error, BridgeError):
        return encode(str(error))
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if is_shown(frame.filename)]
    # A syntax error begins with indented lines that show its place.
    lines = [line for line in report.format_exception_only() if not line.startswith(" ")]
    headline = encode(lines[0].partition("\n")[0])[:HEADLINE_BYTES]
    details = encode("".join(report.format()).rstrip())
    if len(details) > TRACEBACK_BYTES:
        details = b"..." + details[-TRACEBACK_BYTES:]
    message = headline if details == headline else headline + b"\n" + details
    return message.decode(errors="ignore").encode()


def unknown_name(kind: str, given: object, known: Iterable[str]) -> str:
    """As the function of that name in platform/names.h."""
    nearest = difflib.get_close_matches(str(given), list(known), n=1)
    return f"unknown {kind} {given!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else "")
