"""Write a file whole or not at all."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from wrtest_cli.errors import InputError, OutputError

_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


def is_stdout(path: str | None) -> bool:
    return path in _STANDARD_OUTPUT


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work is done, an output that would destroy an input or another output, or has no folder."""
    taken = [Path("/dev/stdin" if path == "-" else path) for path in inputs if path]
    paths = [path for path in outputs if path is not None]
    if sum(map(is_stdout, paths)) > 1:
        raise InputError("Two outputs go to stdout. Send one of them to a file.")
    for name in paths:
        path = Path(name)
        if path.is_dir() or name.endswith("/"):
            raise OutputError(f"Cannot write {name or 'an empty path'}: it is a folder. Name a file.")
        if is_stdout(name) or _is_special(path):
            continue
        if not path.resolve().parent.is_dir():
            raise OutputError(f"Cannot write {name}: its folder does not exist. Create it, or choose another path.")
        if any(_same_file(path, other) for other in taken):
            raise InputError(f"{name} is also an input or another output of this command. Choose another output path.")
        taken.append(path)


def _same_file(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()


def _is_special(path: Path) -> bool:
    """A device or a pipe is written to, never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def whole_file(name: str) -> Iterator[IO[bytes]]:
    try:
        if is_stdout(name):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif _is_special(Path(name)):
            with Path(name).open("wb") as device:
                yield device
        else:
            yield from _replacing(Path(name).resolve())
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"Cannot write {name}: {error.strerror or error}. Check the free space and the folder's permissions."
        ) from None


def _replacing(target: Path) -> Iterator[IO[bytes]]:
    descriptor, temporary = tempfile.mkstemp(".tmp", f".{target.name[:50]}.", target.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            Path(temporary).chmod(_permissions(target))
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(temporary).replace(target)
    finally:
        with suppress(FileNotFoundError):
            Path(temporary).unlink()


def _permissions(target: Path) -> int:
    """Those of the file being replaced, or of any new file."""
    if target.exists():
        return stat.S_IMODE(target.stat().st_mode)
    mask = os.umask(0o077)
    os.umask(mask)
    return 0o666 & ~mask


def write_whole(name: str, content: bytes) -> None:
    with whole_file(name) as file:
        file.write(content)
