"""Counts the statements or the kernels of a file; see assay/_bridge/statements.py."""

import os
import sys

sys.path.insert(0, os.path.dirname(__file__))
from assay._bridge.hosting import host
from assay._bridge.statements import main

host(main)
