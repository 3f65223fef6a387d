"""Write a file whole or not at all."""

import os
import re
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from wrtest_cli.errors import InputError, OutputError
from wrtest_cli.io.write.kinds import Kind

_STANDARD_NAMES = {"-": 1, "/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self|proc/\d+)/fd/(\d+)")


def _descriptor(name: str) -> int | None:
    """Such a name means an open file, whose content so far must stay."""
    for _ in range(8):  # a link may lead to one
        match = _DESCRIPTOR.fullmatch(name)
        if match or name in _STANDARD_NAMES:
            return int(match[1]) if match else _STANDARD_NAMES[name]
        if not Path(name).is_symlink():
            break
        name = os.path.normpath(Path(name).absolute().parent / Path(name).readlink())
    return None


def is_stdout(name: str | None) -> bool:
    return name is not None and _descriptor(name) == 1


def is_stream(name: str) -> bool:
    """An open file, a device or a pipe is written to as the output comes, and never replaced."""
    return _descriptor(name) is not None or (Path(name).exists() and not Path(name).is_file())


def check_outputs(outputs: Iterable[tuple[str | None, Kind]], inputs: Iterable[str], prints_json: bool = False) -> None:
    """Refuse, before any work is done, an output that has no folder or would destroy something."""
    taken = [Path("/dev/stdin" if name == "-" else name) for name in inputs]
    given = [(name, kind) for name, kind in outputs if name is not None]
    if sum(is_stdout(name) for name, _ in given) + prints_json > 1:
        raise InputError("Two outputs go to stdout. Send one of them to a file.")
    for name, kind in given:
        path = Path(name)
        if path.is_dir() or name.endswith("/"):
            raise OutputError(f"Cannot write {name or 'an empty path'}: it is a folder. Name a file.")
        if is_stream(name):
            continue
        if not path.resolve().parent.is_dir():
            raise OutputError(f"Cannot write {name}: its folder does not exist. Create it, or choose another path.")
        if any(_same_file(path, other) for other in taken):
            raise InputError(f"{name} is also an input or another output of this command. Choose another output path.")
        with writing(name):
            if path.exists() and not kind.fits(path):
                raise InputError(
                    f"{name} exists and is not {kind.name}, so it is left alone. "
                    f"Choose another path, such as {kind.example}, or delete the file first."
                )
        taken.append(path)


def _same_file(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()


@contextmanager
def writing(name: str) -> Iterator[None]:
    """A failure names the file and its own cause."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write {name}: {error.strerror or error}.") from None


@contextmanager
def whole_file(name: str) -> Iterator[IO[bytes]]:
    with writing(name):
        descriptor = _descriptor(name)
        if descriptor in (1, 2):
            stream = sys.stdout if descriptor == 1 else sys.stderr
            stream.flush()
            yield stream.buffer
            stream.buffer.flush()
        elif is_stream(name):
            with Path(name).open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as file:
                yield file
        else:
            yield from _replacing(Path(name).resolve())


def write_whole(name: str, content: bytes) -> None:
    with whole_file(name) as file:
        file.write(content)


def _replacing(target: Path) -> Iterator[IO[bytes]]:
    temporary = target.with_name(f".{target.name[:50]}.{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                _copy_owner_and_mode(target.stat(), temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
        sync_folder(target.parent)
    finally:
        with suppress(FileNotFoundError):
            temporary.unlink()


def _copy_owner_and_mode(old: os.stat_result, new: Path) -> None:
    """Only root may give a file away, but anyone may keep a group that they belong to."""
    for owner in ((-1, old.st_gid), (old.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(new, *owner)
    new.chmod(stat.S_IMODE(old.st_mode))


def sync_folder(folder: Path) -> None:
    """So that a new name outlasts a power cut. Not every system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
