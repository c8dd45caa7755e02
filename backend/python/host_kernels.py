"""Runs a native program inside this Python, beside a plug-in that calls the kernels of a file.

host_kernels.py FILE LIBRARY ENTRY [ARG]...
host_kernels.py FILE LIBRARY --describe OUTPUT
"""

import os
import sys

sys.path.insert(0, os.path.dirname(__file__))
from assay._bridge.hosting import host
from assay._torch.worker import main

host(main)
