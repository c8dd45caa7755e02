"""Backends that take ATen's calls from Python: a device without storage, a compiler, ExecuTorch."""
