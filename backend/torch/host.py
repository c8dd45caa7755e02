"""Runs a native program inside this Python, beside its PyTorch and an adapter built for it.

    host.py CACHE_DIR                        prepares the adapter and prints its path
    host.py CACHE_DIR LIBRARY ENTRY [ARG]... calls LIBRARY's `int ENTRY(int argc, char** argv)`

The program gets the ARGs followed by `--plugin ADAPTER`. Among them, `--option import=MODULE`
imports a module first. Whatever keeps the program from starting is one message and exit status 2.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import hashlib
import importlib
import itertools
import os
import re
import shlex
import signal
import subprocess
import sys
import sysconfig
import warnings
from pathlib import Path
from types import ModuleType

OLDEST_PYTORCH = (2, 11)
SOURCE_DIR = Path(__file__).resolve().parent
INCLUDE_DIR = SOURCE_DIR.parent / "include"


class HostError(Exception):
    """The program cannot start; the message says why and what to do."""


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
    for path in [*sources, *sorted(INCLUDE_DIR.rglob("*.h"))]:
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


def option_values(arguments: list[str], key: str) -> list[str]:
    options = [text for flag, text in itertools.pairwise(arguments) if flag == "--option"]
    return [text.partition("=")[2] for text in options if text.startswith(f"{key}=")]


def call_program(library: str, entry: str, arguments: list[str]) -> int:
    """ctypes releases the GIL for the call, as PyTorch's autograd engine demands."""
    words = [os.fsencode(word) for word in [library, *arguments]]
    try:
        function = ctypes.CDLL(library)[entry]
    except AttributeError as error:
        raise HostError(f"{library} has no function {entry}") from error
    return int(function(len(words), (ctypes.c_char_p * (len(words) + 1))(*words)))


def say(message: str) -> None:
    print(f"assay: {message}", file=sys.stderr, flush=True)


def run(cache: Path, program: list[str]) -> int:
    torch = import_pytorch()
    use_full_precision(torch)
    sys.path.insert(0, os.getcwd())
    for module in option_values(program, "import"):
        import_user_module(module)
    for device in option_values(program, "device"):
        start_device(torch, device)
    adapter = prepare_adapter(torch, cache)
    if not program:
        print(adapter)
        return 0
    library, entry, *arguments = program
    return call_program(library, entry, [*arguments, "--plugin", str(adapter)])


def main(arguments: list[str]) -> int:
    if len(arguments) in (0, 2):
        say("usage: host.py CACHE_DIR [LIBRARY ENTRY [ARG]...]")
        return 2
    # Python's own handler would wait for the native program to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    try:
        return run(Path(arguments[0]), arguments[1:])
    except (HostError, OSError) as error:
        say(str(error))
        return 2


if __name__ == "__main__":
    status = main(sys.argv[1:])
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
    ctypes.CDLL(None).fflush(None)
    # Shutting down PyTorch takes a good part of a second, and nothing needs it.
    os._exit(status)
