"""Runs each script of a JSON list, and prints a JSON list of how they ended."""

import contextlib
import io
import json
import sys
from pathlib import Path


def ending(script: str) -> str:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(script, {})
    except SystemExit as request:
        return "passed" if request.code == 0 else f"exit {request.code}"
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "passed"


print(json.dumps([ending(script) for script in json.loads(Path(sys.argv[1]).read_text())]))
