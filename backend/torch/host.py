"""Runs a native program inside this Python, beside its PyTorch and an adapter built for it.

    host.py CACHE_DIR                        prepares the adapter and prints its path
    host.py CACHE_DIR LIBRARY ENTRY [ARG]... calls LIBRARY's `int ENTRY(int argc, char** argv)`

The program gets the ARGs followed by `--plugin ADAPTER`. Among them, `--option import=MODULE`
imports a module first.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import importlib
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "python"))
from assay._bridge.hosting import HostError, call_program, host, options_of, say

OLDEST_PYTORCH = (2, 11)
SOURCE_DIR = Path(__file__).resolve().parent
INCLUDE_DIR = SOURCE_DIR.parent / "include"


def import_pytorch() -> ModuleType:
    advice = "set ASSAY_PYTHON to a Python that has PyTorch {}.{} or later".format(*OLDEST_PYTORCH)
    try:
        torch = importlib.import_module("torch")
        version = str(torch.__version__)
    except Exception as error:
        raise HostError(f"{sys.executable} cannot import PyTorch ({error}): {advice}") from error
    if tuple(int(number) for number in re.findall(r"\d+", version)[:2]) < OLDEST_PYTORCH:
        raise HostError(f"{sys.executable} has PyTorch {version}: {advice}")
    return torch


def use_full_precision(torch: ModuleType) -> None:
    """Turns off the settings that trade accuracy for speed. A user's module may turn them on."""
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False


def import_user_module(name: str) -> None:
    try:
        importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise HostError(f"cannot import '{name}': {type(error).__name__}: {error}") from error


def start_device(torch: ModuleType, device: str) -> None:
    """Does what Python's first tensor on the device would. The adapter reports a bad device."""
    if device.startswith("cuda"):
        return  # ATen starts it when it is needed, so workers can be forked before that.
    with contextlib.suppress(Exception):
        torch.get_device_module(device)._lazy_init()


def compile_flags(torch: ModuleType) -> list[str]:
    # A wheel has its headers inside the package, conda in the environment's prefix.
    headers = Path(torch.__path__[0], "include")
    if not (headers / "ATen").is_dir():
        headers = Path(sysconfig.get_config_var("prefix"), "include")
    if not (headers / "ATen").is_dir():
        raise HostError(f"the PyTorch in {torch.__path__[0]} was installed without its C++ headers")
    return [
        "-std=c++20",
        "-O2",
        "-DNDEBUG",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        f'-DASSAY_TORCH_VERSION="{torch.__version__}"',
        f"-I{INCLUDE_DIR}",
        f"-isystem{headers}",
    ]


def find_compiler() -> tuple[list[str], bytes]:
    """The compiler's command, and what it says its version is."""
    name = os.environ.get("CXX", "").strip() or "c++"
    try:
        command = shlex.split(name)
        answer = subprocess.run([*command, "--version"], capture_output=True, check=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise HostError(
            f"the PyTorch adapter needs a C++20 compiler, and '{name}' does not run: "
            "install g++ or set CXX"
        ) from error
    return command, answer.stdout


def compile_adapter(command: list[str], adapter: Path) -> None:
    partial = adapter.with_suffix(".partial")
    log = adapter.with_suffix(".log")
    result = subprocess.run(
        [*command, "-o", str(partial)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if result.returncode != 0:
        output = result.stdout.decode(errors="replace")
        log.write_text(f"{shlex.join(command)}\n{output}")
        errors = [line for line in output.splitlines() if "error" in line]
        cause = errors[0] if errors else f"exit status {result.returncode}"
        raise HostError(f"the PyTorch adapter did not compile: {cause} (all output is in {log})")
    partial.replace(adapter)


def with_own_headers(sources: list[Path]) -> list[Path]:
    """The sources, and those of Assay's headers that they include, however indirectly."""
    files = list(sources)
    for path in files:
        for name in re.findall(r'^#include "(assay/.+)"', path.read_text("utf-8"), re.MULTILINE):
            if INCLUDE_DIR / name not in files:
                files.append(INCLUDE_DIR / name)
    return files


def prepare_adapter(torch: ModuleType, cache: Path) -> Path:
    """The adapter for this PyTorch, compiler and source, compiled now unless it is in the cache."""
    compiler, compiler_version = find_compiler()
    sources = sorted(SOURCE_DIR.glob("*.cpp"))
    libraries = Path(torch.__path__[0], "lib")
    command = [*compiler, *compile_flags(torch), "-shared", "-fPIC", "-fvisibility=hidden"]
    command += [*map(str, sources), f"-L{libraries}", "-lc10", "-ltorch_cpu", "-ltorch_python"]

    # A PyTorch built from source keeps its version from one build to the next.
    build = (libraries / "libtorch_cpu.so").stat()
    identity = shlex.join(command).replace(str(SOURCE_DIR.parent), "")
    key = hashlib.sha256(f"{identity} {build.st_size} {build.st_mtime_ns}".encode())
    key.update(compiler_version)
    for path in with_own_headers(sources):
        key.update(path.read_bytes())

    adapter = cache.resolve() / f"torch-{torch.__version__}-{key.hexdigest()[:16]}.so"
    if not adapter.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with adapter.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not adapter.exists():
                say(f"compiling the adapter for PyTorch {torch.__version__} (once; about a minute)")
                compile_adapter(command, adapter)
    return adapter


def main(arguments: list[str]) -> int:
    if len(arguments) in (0, 2):
        raise HostError("usage: host.py CACHE_DIR [LIBRARY ENTRY [ARG]...]")
    cache, *program = arguments
    torch = import_pytorch()
    use_full_precision(torch)
    sys.path.insert(0, os.getcwd())
    options = options_of(program)
    for module in [value for key, value in options if key == "import"]:
        import_user_module(module)
    for device in [value for key, value in options if key == "device"]:
        start_device(torch, device)
    adapter = prepare_adapter(torch, Path(cache))
    if not program:
        print(adapter)
        return 0
    return call_program(program, adapter)


if __name__ == "__main__":
    host(main)
