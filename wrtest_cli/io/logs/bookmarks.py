"""Know a log by its content, so that it is read once however it grows, moves or is copied."""

import hashlib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.source import Source

OPENING = 4096
_WINDOW = 4096
_WINDOWS = 16
_EARLIER_STOPS = 8
MOST_REMEMBERED = 200  # bookmarks kept for files that a run was not given


@dataclass(frozen=True)
class Bookmark:
    path: str  # where the log was last seen
    opening: str  # a digest of its first bytes
    stops: dict[str, str]  # offset → a digest of what lies before it, for this stop and a few earlier ones
    offset: int
    lines: int
    rows: int
    mid_line: bool  # the offset lies in a line that has been dealt with
    prefix: str  # the start of its first line, which a rotation left in the log before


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
        return self._unused[-MOST_REMEMBERED:] + self._used

    def last_seen_at(self, file: str) -> list[Bookmark]:
        return [mark for mark in self._unused if mark.path == place(file)]

    def give_up(self, mark: Bookmark) -> None:
        """Stop looking for its log. It is still known, should it turn up."""
        self._unused[self._unused.index(mark)] = replace(mark, path="")

    def find(self, source: Source) -> Bookmark | None:
        """The furthest stop that this content has reached. An older copy of a log counts as read to its end."""
        opening = source.read_at(0, OPENING)
        marks = sorted(self._used + self._unused, key=lambda mark: -mark.offset)
        digests = {size: _digest(opening[:size]) for size in {min(mark.offset, OPENING) for mark in marks}}
        for mark in marks:
            if mark.opening == digests[min(mark.offset, OPENING)] and self._reaches(source, mark, mark.offset):
                return mark
        size = Path(source.name).stat().st_size
        return next((mark for mark in marks if str(size) in mark.stops and self._reaches(source, mark, size)), None)

    def record(self, source: Source, rows: int, previous: Bookmark | None, home: str) -> None:
        """The next run will look for this log if it is given `home`."""
        offset, path = source.offset, place(home)
        for marks in (self._used, self._unused):
            if previous in marks:
                marks.remove(previous)
        if previous and offset == previous.offset:
            self._used.append(replace(previous, path=path) if self.has_left(previous) else previous)
        elif rows or source.mid_line:
            earlier = dict(list(previous.stops.items())[-_EARLIER_STOPS:]) if previous else {}
            stops = earlier | {str(offset): _digest_before(source, offset)}
            opening = _digest(source.read_at(0, min(offset, OPENING)))
            self._used.append(
                Bookmark(path, opening, stops, offset, source.lines, rows, source.mid_line, source.prefix)
            )

    def _reaches(self, source: Source, mark: Bookmark, offset: int) -> bool:
        return _digest_before(source, offset) == mark.stops[str(offset)]

    def find_in(self, file: str) -> Bookmark | None:
        if Path(file).is_file():
            with suppress(InputError), closing(Source(file, self._options)) as source:
                return self.find(source)
        return None

    def has_left(self, mark: Bookmark) -> bool:
        """Whether the log is no longer where it was."""
        with suppress(InputError):
            if Path(mark.path).is_file():
                with closing(Source(mark.path, self._options)) as source:
                    return not self._reaches(source, mark, mark.offset)
        return True


def place(file: str) -> str:
    return str(Path(file).absolute())
