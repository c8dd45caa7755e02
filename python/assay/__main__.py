"""The `assay` command, as pip installs it."""

import os
import signal
import sys

from ._library import prefix, python_of_workers


def main() -> None:
    command = str(prefix() / "bin/assay")
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with python_of_workers():
        os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
