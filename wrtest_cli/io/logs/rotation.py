"""Which files a run with a state reads, and in what order: a log that was rotated away comes before its successor."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, pairwise
from pathlib import Path

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.source import Source, is_pipe
from wrtest_cli.io.logs.bookmarks import MOST_REMEMBERED, OPENING, Bookmarks, place


@dataclass(frozen=True)
class Sighting:
    """A path as the last run found it."""

    modified: int
    inode: int  # 0 if no file was there


@dataclass(frozen=True)
class Turn:
    """One file to read. In a rotated log, the successor shows what an unfinished last line is."""

    file: str
    growing: bool = False
    successor: str = ""  # if it has no line yet
    continuation: str = ""  # or else its first line


class Rotations:
    def __init__(self, bookmarks: Bookmarks, sightings: dict[str, Sighting], options: ReadOptions) -> None:
        self._bookmarks, self._before, self._options = bookmarks, sightings, options
        self._mark, self._listing = cache(bookmarks.find_in), cache(_listing)
        self.sightings = dict(sightings)
        self.lost: list[str] = []  # logs that were replaced, and whose old content is nowhere to be found

    def plan(self, files: Sequence[str]) -> list[Turn]:
        given = {place(file): file for file in files if not is_pipe(file)}
        logs = [file for file in files if place(file) in given or self._has_just_gone(file)]
        self._sight(logs)
        earlier = {log: self._earlier_logs(log, given) for log in logs}
        rotated = {place(file) for file in chain(*earlier.values())}
        current = sorted((file for file in files if place(file) not in rotated), key=self._has_moved, reverse=True)
        live = [file for file in current if place(file) in given]
        newest = max(reversed(live), key=lambda file: (not self._has_moved(file), _modified(file)), default="")
        turns = []
        for log in current:
            turns += [self._handover(old, new, log) for old, new in pairwise([*earlier.get(log, []), log])]
            if place(log) in given or not earlier.get(log):
                turns.append(Turn(log, log in live and self._may_grow(log, newest)))
        planned = {place(turn.file) for turn in turns}
        return [Turn(file) for where, file in given.items() if where not in planned] + turns

    def _has_just_gone(self, file: str) -> bool:
        """A renamed log may have no successor yet. If it has none at the next run either, that is an error."""
        seen = self._before.get(place(file))
        return bool(seen and seen.inode) and not Path(file).exists()

    def _sight(self, logs: Sequence[str]) -> None:
        now = {}
        for log in logs:
            try:
                found = Path(log).stat()
                now[place(log)] = Sighting(found.st_mtime_ns, found.st_ino)
            except OSError:
                now[place(log)] = replace(self._before.get(place(log), Sighting(0, 0)), inode=0)
        older = [entry for entry in self._before.items() if entry[0] not in now]
        self.sightings = dict(older[-MOST_REMEMBERED:]) | now

    def _earlier_logs(self, log: str, given: dict[str, str]) -> list[str]:
        """Files that stood at this path, and may hold rows that no run has read. The oldest first."""
        own, seen, found = self._mark(log), self._before.get(place(log)), {}
        for file in self._named_as_rotations(log):
            changed = seen is not None and _modified(file) > seen.modified
            if changed or place(file) in given:
                mark = self._mark(file)
                unread = own is None and (changed or _modified(file) < _modified(log))
                if mark != own if mark else unread:
                    found[place(file)] = file
        for mark in self._bookmarks.last_seen_at(log):
            if mark != own:
                candidates = chain(given.values(), found.values(), self._hiding_places(log, seen))
                if hidden := next((file for file in candidates if self._mark(file) == mark), None):
                    found[place(hidden)] = hidden
                else:
                    self._bookmarks.give_up(mark)
                    self.lost.append(log)
        by_age = sorted(found.values(), key=lambda file: (self._mark(file) is None, _modified(file), -_number(file)))
        return [given.get(place(file), file) for file in by_age if Path(file).stat().st_size]

    def _named_as_rotations(self, log: str) -> list[str]:
        """log.csv.1, log.csv-20260307.gz, log.1.csv, log-2026-03-07.csv; but log2.csv and log-2.csv are other logs."""
        path = Path(log)
        stem, suffix = re.escape(path.stem), re.escape(path.suffix)
        pattern = rf"{stem}({suffix}[.-]\d[\d._-]*|(\.\d+|[._-]\d{{4}}-?\d\d-?\d\d[\d._-]*){suffix})(\.gz)?"
        beside = [name for name in self._listing(path.parent) if name.startswith(path.stem)]
        return [str(path.parent / name) for name in beside if re.fullmatch(pattern, name)]

    def _hiding_places(self, log: str, seen: Sighting | None) -> Iterator[str]:
        """Under a name that begins the same, beside the log or one folder down; or under any name, if only renamed."""
        path = Path(log)

        def named_alike(folder: Path) -> list[str]:
            names = (name for name in self._listing(folder) if name.startswith(path.stem))
            return sorted((str(folder / name) for name in names), key=_modified, reverse=True)

        yield from self._named_as_rotations(log)
        for folder in dict.fromkeys([path.parent, path.resolve().parent]):
            for name in self._listing(folder):
                with suppress(OSError):
                    if seen and (folder / name).stat().st_ino == seen.inode:
                        yield str(folder / name)
        yield from named_alike(path.parent)
        with suppress(OSError):
            for folder in filter(Path.is_dir, path.parent.iterdir()):
                yield from named_alike(folder)

    def _has_moved(self, file: str) -> bool:
        mark = None if is_pipe(file) else self._mark(file)
        return mark is not None and mark.path != place(file) and self._bookmarks.has_left(mark)

    def _may_grow(self, log: str, newest: str) -> bool:
        """A newer log closes an older one, unless both were there before and the older is still being written."""
        seen = self._before.get(place(log))
        side_by_side = seen is not None and place(newest) in self._before and _modified(log) != seen.modified
        return side_by_side or _same_log(log, newest)

    def _handover(self, old: str, new: str, log: str) -> Turn:
        line = "" if self._mark(new) else self._first_line(new)
        if line is None and new == log:
            return Turn(old, True, successor=log)
        return Turn(old, bool(line), continuation=line or "")

    def _first_line(self, file: str) -> str | None:
        with suppress(InputError), closing(Source(file, self._options)) as source:
            source.growing = True
            return next((piece.text.partition("\n")[0] for piece in source.pieces()), None)
        return None


def _listing(folder: Path) -> list[str]:
    """Its files, without any that gzip is still writing."""
    try:
        with os.scandir(folder) as entries:
            names = {entry.name for entry in entries if entry.is_file()}
    except OSError:
        return []
    return sorted(name for name in names if not (name.endswith(".gz") and name.removesuffix(".gz") in names))


def _modified(file: str) -> int:
    try:
        return Path(file).stat().st_mtime_ns
    except OSError:
        return 0


def _number(file: str) -> int:
    """logrotate's count, which is higher for older logs."""
    match = re.search(r"\.(\d{1,4})(\.\D+)?$", file)
    return int(match[1]) if match else 0


def _same_log(first: str, second: str) -> bool:
    """Whether one file begins with the other's opening, as a copy does."""
    with Path(first).open("rb") as one, Path(second).open("rb") as other:
        openings = sorted((one.read(OPENING), other.read(OPENING)), key=len)
    return openings[1].startswith(openings[0])
