"""Know a log by its content, so that it is read once however it grows, moves or is copied."""

import hashlib
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.source import REMEMBERED_BYTES, REMEMBERED_LINES, Source

MOST_REMEMBERED = 200  # bookmarks kept for files that a run was not given
_WINDOW = REMEMBERED_BYTES // 2
_WINDOWS = 2  # the first and the last, which a source still has if its file is cut short under it
_EARLIER_STOPS = 8
_TELLING_LINES = 10  # an opening with this many is more than a header


@dataclass(frozen=True)
class Bookmark:
    path: str  # where the log was last seen
    opening: str  # a digest of its first bytes
    stops: dict[str, str]  # offset → a digest of what lies before it, for this stop and a few earlier ones
    windows: int  # how many stretches of a long log those digests cover
    tail: tuple[int, ...]  # checksums of the last lines read
    offset: int
    lines: int
    rows: int
    mid_line: bool  # the offset lies in a line that has been dealt with
    prefix: str  # the start of its first line, which a rotation left in the log before


def place(file: str) -> str:
    return str(Path(file).absolute())


def line_checksum(line: str) -> int:
    return zlib.crc32(line.encode(errors="replace"))


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:20]


def _digest_before(source: Source, offset: int, windows: int) -> str:
    """Of everything in a short log; in a long one, of windows spread from its start to the offset."""
    if offset <= _WINDOW * windows:
        return _digest(source.read_at(0, offset))
    return _digest(*(source.read_at((offset - _WINDOW) * step // (windows - 1), _WINDOW) for step in range(windows)))


def _reaches(source: Source, mark: Bookmark, offset: int) -> bool:
    return _digest_before(source, offset, mark.windows) == mark.stops[str(offset)]


def _opens_alike(source: Source, mark: Bookmark) -> bool:
    return _digest(source.opening[: min(mark.offset, _WINDOW)]) == mark.opening


def _is_older_copy(source: Source, mark: Bookmark) -> bool:
    """A copy that was taken before the log had reached its bookmark."""
    if len(source.opening) < min(mark.offset, _WINDOW):  # too short to compare openings, and so all in hand
        whole_lines = source.opening.decode(errors="replace").replace("\r", "").split("\n")[:-1]
        ends_alike = len(whole_lines) > 2 and all(line_checksum(line) in mark.tail for line in whole_lines[-2:])
        return ends_alike or any(_reaches(source, mark, int(stop)) for stop in mark.stops)
    telling = source.opening.count(b"\n", 0, _WINDOW) >= _TELLING_LINES
    if not _opens_alike(source, mark) or source.read_at(mark.offset - 1, 1):
        return False
    return telling or any(_reaches(source, mark, int(stop)) for stop in mark.stops)


class Bookmarks:
    def __init__(self, bookmarks: Sequence[Bookmark], options: ReadOptions) -> None:
        self._options = options
        self._unused = list(bookmarks)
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
        marks = sorted(self._used + self._unused, key=lambda mark: -mark.offset)
        for mark in marks:
            if _opens_alike(source, mark) and _reaches(source, mark, mark.offset):
                return mark
        return next((mark for mark in marks if mark.path != place(source.name) and _is_older_copy(source, mark)), None)

    def find_in(self, file: str) -> Bookmark | None:
        if Path(file).is_file():
            with suppress(InputError), closing(Source(file, self._options)) as source:
                return self.find(source)
        return None

    def record(self, source: Source, rows: int, previous: Bookmark | None, home: str) -> None:
        """The next run will look for this log if it is given `home`."""
        offset = source.offset
        if previous:
            self.forget(previous)
        if previous and offset == previous.offset:
            self._used.append(replace(previous, path=place(home)) if self.has_left(previous) else previous)
        elif rows or source.mid_line:
            comparable = previous.stops if previous and previous.windows == _WINDOWS else {}
            earlier_stops = dict(list(comparable.items())[-_EARLIER_STOPS:])
            tail = (*(previous.tail if previous else ()), *map(line_checksum, filter(None, source.last_lines)))
            mark = Bookmark(
                path=place(home),
                opening=_digest(source.read_at(0, min(offset, _WINDOW))),
                stops=earlier_stops | {str(offset): _digest_before(source, offset, _WINDOWS)},
                windows=_WINDOWS,
                tail=tail[max(len(tail) - min(rows, REMEMBERED_LINES), 0) :],
                offset=offset,
                lines=source.lines,
                rows=rows,
                mid_line=source.mid_line,
                prefix=source.prefix,
            )
            self._used.append(mark)

    def forget(self, mark: Bookmark) -> None:
        for marks in (self._used, self._unused):
            if mark in marks:
                marks.remove(mark)

    def has_left(self, mark: Bookmark) -> bool:
        """Whether the log is no longer where it was."""
        with suppress(InputError):
            if Path(mark.path).is_file():
                with closing(Source(mark.path, self._options)) as source:
                    return not _reaches(source, mark, mark.offset)
        return True
