"""Know a log by its content, so that it is read once however it grows, moves or is copied."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from wrtest_cli.errors import InputError
from wrtest_cli.files.read_options import ReadOptions
from wrtest_cli.files.source import Source, is_pipe

_OPENING = 4096
_WINDOW = 4096
_WINDOWS = 16
_EARLIER_STOPS = 8
_MOST_UNUSED = 200  # bookmarks kept for files that a run was not given


@dataclass(frozen=True)
class Bookmark:
    path: str  # where the log was last seen
    opening: str  # a digest of its first bytes
    stops: dict[str, str]  # offset → a digest of what lies before it, for this stop and a few earlier ones
    offset: int
    lines: int
    rows: int


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:20]


def _digest_before(source: Source, offset: int) -> str:
    """Of everything in a short log; in a long one, of windows spread from its start to the offset."""
    if offset <= _WINDOW * _WINDOWS:
        return _digest(source.read_at(0, offset))
    return _digest(*(source.read_at((offset - _WINDOW) * step // (_WINDOWS - 1), _WINDOW) for step in range(_WINDOWS)))


class Bookmarks:
    def __init__(self, bookmarks: Sequence[Bookmark], options: ReadOptions) -> None:
        self._unused, self._options = list(bookmarks), options
        self._used: list[Bookmark] = []

    def all(self) -> list[Bookmark]:
        return self._unused[-_MOST_UNUSED:] + self._used

    def plan(self, files: Sequence[str]) -> list[tuple[str, bool]]:
        """The files to read, each with whether it may still be growing. Logs that were rotated away come first."""
        logs = [file for file in files if not is_pipe(file)]
        found = {file: self._find_in(file) for file in logs}
        rotated = [file for file, mark in found.items() if mark and mark.path != _place(file) and self._has_left(mark)]
        places = set(map(_place, logs))
        for mark in self._unused:
            if mark.path in places and mark not in found.values():
                rotated += [sibling for sibling in _siblings(mark.path) if self._find_in(sibling) == mark][:1]
        current = [file for file in logs if file not in rotated] or logs  # with no successor, it only moved
        newest = max(reversed(current), key=lambda file: Path(file).stat().st_mtime_ns, default=None)
        order = rotated + [file for file in files if file not in rotated]
        return [(file, file in current and newest is not None and _same_log(file, newest)) for file in order]

    def find(self, source: Source) -> Bookmark | None:
        """The furthest stop that this content has reached. An older copy of a log counts as read to its end."""
        opening = source.read_at(0, _OPENING)
        marks = sorted(self._used + self._unused, key=lambda mark: -mark.offset)
        digests = {size: _digest(opening[:size]) for size in {min(mark.offset, _OPENING) for mark in marks}}
        for mark in marks:
            if mark.opening == digests[min(mark.offset, _OPENING)] and self._reaches(source, mark, mark.offset):
                return mark
        size = Path(source.name).stat().st_size
        return next((mark for mark in marks if str(size) in mark.stops and self._reaches(source, mark, size)), None)

    def record(self, source: Source, rows: int, previous: Bookmark | None) -> None:
        offset, place = source.offset, _place(source.name)
        for marks in (self._used, self._unused):
            if previous in marks:
                marks.remove(previous)
        if previous and offset == previous.offset:
            self._used.append(replace(previous, path=place) if self._has_left(previous) else previous)
        elif rows:
            earlier = dict(list(previous.stops.items())[-_EARLIER_STOPS:]) if previous else {}
            stops = earlier | {str(offset): _digest_before(source, offset)}
            opening = _digest(source.read_at(0, min(offset, _OPENING)))
            self._used.append(Bookmark(place, opening, stops, offset, source.lines, rows))

    def _reaches(self, source: Source, mark: Bookmark, offset: int) -> bool:
        return _digest_before(source, offset) == mark.stops[str(offset)]

    def _find_in(self, file: str) -> Bookmark | None:
        with suppress(InputError), closing(Source(file, self._options)) as source:
            return self.find(source)
        return None

    def _has_left(self, mark: Bookmark) -> bool:
        """Whether the log is no longer where it was."""
        with suppress(InputError):
            if Path(mark.path).is_file():
                with closing(Source(mark.path, self._options)) as source:
                    return not self._reaches(source, mark, mark.offset)
        return True


def _place(file: str) -> str:
    return str(Path(file).absolute())


def _siblings(path: str) -> Iterator[str]:
    """Where logrotate and its like put a log: beside it, under a name that begins the same. The newest first."""
    log = Path(path)
    with suppress(OSError):
        beside = [other for other in log.parent.iterdir() if other.name.startswith(log.stem) and other.is_file()]
        yield from (
            os.path.relpath(other) if other.is_relative_to(Path.cwd()) else str(other)
            for other in sorted(beside, key=lambda other: -other.stat().st_mtime_ns)
        )


def _same_log(first: str, second: str) -> bool:
    """Whether one file begins with the other's opening, as a copy does."""
    with Path(first).open("rb") as one, Path(second).open("rb") as other:
        openings = sorted((one.read(_OPENING), other.read(_OPENING)), key=len)
    return openings[1].startswith(openings[0])
