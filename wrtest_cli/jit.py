"""Compile kernels with numba, and keep the machine code somewhere that the next run will find it."""

import hashlib
import inspect
import os
import pickle
import re
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys

from wrtest_cli.progress import compile_listeners

# Lets sums vectorise. Infinities and NaN keep their meaning, which blanket fastmath would lose.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled entry point. It releases the GIL, so the thread pool can run it in parallel."""
    compiled = numba.njit(function, **_OPTIONS)
    try:
        compiled._cache = _CheckedCache(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        numba.config.CACHE_DIR = _private_temporary_folder()
        with suppress(RuntimeError):
            compiled._cache = _CheckedCache(function)
    return cast(Function, compiled)


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function that only kernels call. It is cached as part of them."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


class _CheckedCache(caching.FunctionCache):  # type: ignore[misc]
    """numba's own cache misses edits to a constant or callee in another file, so an upgrade could run old code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _source_digest(Path(inspect.getfile(function)))
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: object, target_context: object) -> Any:
        """Without first importing all that numba can compile, which cached code does not need."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):  # on a full disk, the next run compiles again
            super().save_overload(sig, data)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A damaged file counts as a missing one, so the kernel is compiled and cached afresh."""

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # unpickling damaged bytes can raise anything
            return {}

    def _save_data(self, name: str, data: object) -> None:
        content = self._dump(data)
        with self._open_for_write(self._data_path(name)) as file:
            file.write(hashlib.sha256(content).digest() + content)

    def _load_data(self, name: str) -> Any:
        stored = Path(self._data_path(name)).read_bytes()
        digest, content = stored[:32], stored[32:]
        return pickle.loads(content) if hashlib.sha256(content).digest() == digest else None


@cache
def _source_digest(module: Path) -> str:
    """Of a module, and of those of this package that it imports from."""
    source = module.read_bytes()
    digest = hashlib.sha256(source)
    for name in re.findall(rb"^from wrtest_cli\.([\w.]+) import", source, re.MULTILINE):
        digest.update((_PACKAGE / f"{name.decode().replace('.', '/')}.py").read_bytes())
    return digest.hexdigest()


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
        user = os.getuid()
        folder = Path(tempfile.gettempdir()) / f"wrtest-kernels-{user}"
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError, AttributeError:  # Windows has no user ids
        return ""
    private = stat.S_ISDIR(found.st_mode) and found.st_uid == user and not found.st_mode & 0o077
    return str(folder) if private and os.access(folder, os.W_OK) else ""
