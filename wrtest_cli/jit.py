"""Compile kernels with numba, and keep the machine code in numba's cache."""

import hashlib
import inspect
import os
import re
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import caching
from numba.core.runtime import rtsys

from wrtest_cli.progress import compile_listeners

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled entry point. It releases the GIL, so the thread pool can run it in parallel.

    Its arithmetic is done as written, and so is the same on every CPU. The solver would magnify a last digit.
    """
    return _cached(function, fastmath=False)


def vector_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be taken in the order that suits the CPU. Round what it gives.

    Infinities and NaN keep their meaning, which blanket fastmath would lose.
    """
    return _cached(function, fastmath={"reassoc", "contract", "nsz"})


def _cached[Function: Callable[..., Any]](function: Function, fastmath: bool | set[str]) -> Function:
    # numba names its cache files after the function. It misses edits in other files, and after a failed write it
    # takes the old file for the new. Under a name that changes with the source, no old file is ever looked at.
    function.__qualname__ += f"_{_source_digest(Path(inspect.getfile(function)))}"
    compiled = numba.njit(function, fastmath=fastmath, **_OPTIONS)
    with suppress(RuntimeError):  # no folder is writable, so each run compiles
        compiled._cache = _ForgivingCache(function)
    return cast(Function, compiled)


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function that only kernels call. It is cached as part of them, and does arithmetic as they do."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


@cache
def _source_digest(module: Path) -> str:
    """Of numba's version, a module, and those of this package that it imports from."""
    source = module.read_bytes()
    digest = hashlib.sha256(numba.__version__.encode() + source)
    for name in re.findall(rb"^from wrtest_cli\.([\w.]+) import", source, re.MULTILINE):
        digest.update((_PACKAGE / f"{name.decode().replace('.', '/')}.py").read_bytes())
    return digest.hexdigest()[:16]


class _TemporaryFolder(caching.InTreeCacheLocator):  # type: ignore[misc]
    """For a service whose install and home are both read-only."""

    def get_cache_path(self) -> str:
        """The cache holds code, so only a folder that no other user can write to will do."""
        if not hasattr(os, "getuid"):
            raise PermissionError("Windows has no user ids")
        folder = Path(tempfile.gettempdir()) / f"wrtest-kernels-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise PermissionError(f"{folder} is not private")
        return str(folder / self.get_suitable_cache_subpath(self._py_file))


class _ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    """What `cache=True` gives, except that a damaged file or a full disk costs a compilation, and not the run."""

    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (*caching.CompileResultCacheImpl._locator_classes, _TemporaryFolder)

    def load_overload(self, sig: object, target_context: object) -> Any:
        rtsys.initialize(target_context)  # cached code needs only this, and not all that numba can compile
        try:
            found = self._load_overload(sig, target_context)
        except Exception:  # unpickling damaged bytes can raise anything
            found = None
            with suppress(OSError):
                self.flush()
        while found is None and compile_listeners:
            compile_listeners.pop()()
        return found

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)
