"""Runs a native program inside this Python, beside a plug-in that is made of a Python file.

    host_file.py PLUGIN FILE LIBRARY ENTRY [ARG]...

PLUGIN is the library built from plugin.c. This script is one that any Python can parse.
"""

import os
import sys

OLDEST_PYTHON = (3, 10)

if sys.version_info < OLDEST_PYTHON:
    sys.stderr.write(
        "assay: "
        + sys.executable
        + " is too old for a Python backend: set ASSAY_PYTHON to Python 3.10 or later\n"
    )
    sys.exit(2)

# Under PYTHONSAFEPATH a script's folder is not importable.
sys.path.insert(0, os.path.dirname(__file__))
from assay._bridge.backend import main  # noqa: E402
from assay._bridge.hosting import host  # noqa: E402

host(main)
