"""Compile kernels with numba, and keep the machine code somewhere that the next run will find it.

numba's cache misses edits to a callee or constant in another file: after such an edit, run `make clean`.
"""

import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from wrtest_cli.progress import compile_listeners

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise. Infinities and NaN keep their meaning, which blanket fastmath would lose.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A compiled entry point. It releases the GIL, so the thread pool can run it in parallel."""
    try:
        return cast(Function, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # neither the install nor the home folder is writable
        numba.config.CACHE_DIR = _private_temporary_folder()
        return cast(Function, numba.njit(function, cache=bool(numba.config.CACHE_DIR), **_OPTIONS))


def subkernel(function: Function) -> Function:
    """A compiled function that only kernels call. It is cached as part of them."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        while compile_listeners:
            compile_listeners.pop()()

    def on_end(self, _: object) -> None:
        """Listeners hear only that compiling has begun."""


event.register("numba:compile", _CompileNotice())


def _private_temporary_folder() -> str:
    """The cache holds code, so only a folder that no other user can write to will do."""
    try:
        folder = Path(tempfile.gettempdir()) / f"wrtest-kernels-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return ""
    private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077
    return str(folder) if private and os.access(folder, os.W_OK) else ""
