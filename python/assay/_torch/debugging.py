"""Keeps the frame of a kernel's call, so that a debugger can stop in it afterwards."""

from __future__ import annotations

import contextlib
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import FrameType, TracebackType

import torch

OURS = str(Path(__file__).parent.parent), str(Path(torch.__file__).parent)


def is_users(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    is_standard = file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file
    return not is_standard and not file.startswith((*OURS, "<"))


class FrameCatcher:
    def __init__(self) -> None:
        self.traceback: TracebackType | None = None
        self._frame: FrameType | None = None

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        """Of the calls that it surrounds, the latest with a frame of the user's counts."""
        before = sys.getprofile()
        self._frame = None
        sys.setprofile(self._note)
        try:
            yield
        except Exception as error:
            self.traceback = error.__traceback__
            raise
        finally:
            sys.setprofile(before)

    def _note(self, frame: FrameType, event: str, _argument: object) -> None:
        """A wrapper that only hands its arguments on has nothing to show."""
        is_wrapper = self._frame is not None and self._frame.f_code.co_name == "<lambda>"
        if event == "call" and (self._frame is None or is_wrapper) and is_users(frame):
            self._frame = frame
        elif event == "return" and frame is self._frame:
            self.traceback = TracebackType(None, frame, frame.f_lasti, frame.f_lineno)
