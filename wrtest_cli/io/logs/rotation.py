"""Which files a run with a state reads, and in what order: a log that was rotated away comes before its successor."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from pathlib import Path

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.source import Source
from wrtest_cli.io.csv.streams import COMPRESSED_SUFFIXES, is_pipe
from wrtest_cli.io.logs.bookmarks import Bookmark, Bookmarks, place
from wrtest_cli.io.logs.paths import NANOSECONDS, Paths, modified

_CLOSED_AFTER = 3600 * NANOSECONDS  # a log that a newer one has followed for this long gets no more bytes
_NOT_LOGS = re.compile(r".*\.(state|lock|json|npz|png|svg|pdf|tmp|swp)")


@dataclass(frozen=True)
class Visit:
    """One file to read."""

    file: str
    log: str  # the path that it was written under
    growing: bool = False
    known: bool = False  # it had a bookmark when the run began
    missing: Bookmark | None = None  # what stood at this path before, if that was not found
    successor: str = ""  # for a rotated log: the next one, if that has no line yet
    continuation: str = ""  # or else its first line, which shows what an unfinished last line is


class Rotations:
    def __init__(self, bookmarks: Bookmarks, paths: Paths, options: ReadOptions) -> None:
        self._bookmarks = bookmarks
        self._paths = paths
        self._options = options
        self._mark = cache(bookmarks.find_in)
        self._listing = cache(_listing)
        self._missing: dict[str, Bookmark] = {}
        self.lost: list[tuple[str, str]] = []  # a log, and the file of its earlier rows if that is known

    def plan(self, files: Sequence[str]) -> list[Visit]:
        given = {place(file): file for file in files if not is_pipe(file)}
        logs = list(dict.fromkeys(file for file in files if place(file) in given or self._has_just_gone(file)))
        self._paths.look_at(logs)
        earlier = {log: self._earlier_logs(log, given) for log in logs}
        rotated = {place(file) for file in chain(*earlier.values())}
        current = sorted((file for file in files if place(file) not in rotated), key=self._has_moved, reverse=True)
        newest = max(map(modified, given.values()), default=0)
        visits = []
        for log in current:
            visits += [self._handover(old, new, log) for old, new in pairwise([*earlier.get(log, []), log])]
            if place(log) in given:
                closed = modified(log) < min(newest, time.time_ns() - _CLOSED_AFTER)
                known = self._mark(log) is not None
                visits.append(Visit(log, log, not closed, known, self._missing.pop(log, None)))
            elif not earlier.get(log):
                visits.append(Visit(log, log))
        self.lost += [(log, "") for log in self._missing]
        planned = {place(visit.file) for visit in visits}
        return [Visit(file, file) for where, file in given.items() if where not in planned] + visits

    def _has_just_gone(self, file: str) -> bool:
        """A renamed log may have no successor yet. If it has none at the next run either, that is an error."""
        seen = self._paths.before.get(place(file))
        return bool(seen and seen.inode) and not Path(file).exists()

    def _earlier_logs(self, log: str, given: dict[str, str]) -> list[str]:
        """Files that stood at this path, and may hold rows that no run has read. The oldest first."""
        own = self._mark(log)
        seen = self._paths.before.get(place(log))
        found = {}
        for file in self._named_as_rotations(log):
            changed = seen is not None and modified(file) > seen.modified
            if changed or place(file) in given:
                mark = self._mark(file)
                unread = own is None and (changed or modified(file) < modified(log))
                if (mark != own if mark else unread) and self._is_readable(file, log):
                    found[place(file)] = file
        marks = self._bookmarks.last_seen_at(log)
        for mark in marks:
            if mark != own:
                candidates = chain(given.values(), found.values(), self._hiding_places(log))
                if hidden := next((file for file in candidates if self._mark(file) == mark), None):
                    found[place(hidden)] = hidden
                else:
                    self._missing[log] = mark
                    self._bookmarks.give_up(mark)
        if not marks and not own and seen and seen.inode not in (0, self._paths.records[place(log)].inode):
            # It had no row at the last run, so only its inode can say where it went.
            # Another file may have been given that inode since, so the name must fit too.
            renamed = next((file for file in self._with_inode(log) if file in self._named_as_rotations(log)), None)
            if renamed:
                found[place(renamed)] = renamed
            elif not found:
                self.lost.append((log, ""))
        by_age = sorted(found.values(), key=lambda file: (self._mark(file) is None, modified(file), -_number(file)))
        return [given.get(place(file), file) for file in by_age if Path(file).stat().st_size]

    def _is_readable(self, file: str, log: str) -> bool:
        try:
            self._first_line(file)
        except InputError:
            self.lost.append((log, file))
            return False
        return True

    def _named_as_rotations(self, log: str) -> list[str]:
        """log.csv.1, log.csv-07Mar.xz, log.1.csv, log-2026-03-07.csv; but log2.csv and log-2.csv are other logs."""
        path = Path(log)
        stem = re.escape(path.stem)
        suffix = re.escape(path.suffix)
        appended = rf"{suffix}[._-]\D*\d.*" if suffix else r"[.-]\d[\d._-]*"
        inserted = rf"(\.\d+|[._-]\d{{4}}[-_.]?\d\d[-_.]?\d\d[\d._T:-]*){suffix}"
        pattern = re.compile(rf"{stem}({appended}|{inserted})(\.\w{{1,4}})?")
        names = [name for name in self._listing(path.parent) if name.startswith(path.stem)]
        return [str(path.parent / name) for name in names if pattern.fullmatch(name) and not _NOT_LOGS.fullmatch(name)]

    def _hiding_places(self, log: str) -> Iterator[str]:
        """Under a name that begins the same, beside the log or one folder down; or under any name, if only renamed."""
        path = Path(log)

        def named_alike(folder: Path) -> list[str]:
            names = (name for name in self._listing(folder) if name.startswith(path.stem))
            return sorted((str(folder / name) for name in names), key=modified, reverse=True)

        yield from self._with_inode(log)
        yield from named_alike(path.parent)
        with suppress(OSError):
            for folder in filter(Path.is_dir, path.parent.iterdir()):
                yield from named_alike(folder)

    def _with_inode(self, log: str) -> Iterator[str]:
        seen = self._paths.before.get(place(log))
        for folder in dict.fromkeys([Path(log).parent, Path(log).resolve().parent]):
            for name in self._listing(folder):
                with suppress(OSError):
                    if seen and (folder / name).stat().st_ino == seen.inode:
                        yield str(folder / name)

    def _has_moved(self, file: str) -> bool:
        mark = None if is_pipe(file) else self._mark(file)
        return mark is not None and mark.path != place(file) and self._bookmarks.has_left(mark)

    def _handover(self, old: str, new: str, log: str) -> Visit:
        line: str | None = None
        with suppress(InputError):
            line = "" if self._mark(new) else self._first_line(new)
        if line is None and new == log:
            return Visit(old, log, growing=True, successor=log)
        return Visit(old, log, growing=bool(line), continuation=line or "")

    def _first_line(self, file: str) -> str | None:
        with closing(Source(file, self._options)) as source:
            source.growing = True
            return next((piece.text.partition("\n")[0] for piece in source.pieces()), None)


def _listing(folder: Path) -> list[str]:
    """Its files, without any that a compressor is still writing."""
    try:
        with os.scandir(folder) as entries:
            names = {entry.name for entry in entries if entry.is_file()}
    except OSError:
        return []
    return sorted(name for name in names if not (name.endswith(COMPRESSED_SUFFIXES) and Path(name).stem in names))


def _number(file: str) -> int:
    """logrotate's count, which is higher for older logs."""
    match = re.search(r"\.(\d{1,4})(\.\D+\d?)?$", file)
    return int(match[1]) if match else 0
