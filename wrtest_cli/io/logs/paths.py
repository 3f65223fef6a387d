"""What the last run saw at each path that it was given, and which logs have gone quiet since."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wrtest_cli.io.logs.bookmarks import MOST_REMEMBERED, place

NANOSECONDS = 10**9


@dataclass(frozen=True)
class PathRecord:
    modified: int  # in nanoseconds, like `grew`
    inode: int  # 0 if no file was there
    grew: int  # when it last gained a row
    excused: bool = False  # its silence has been reported, or a newer log has taken over


def modified(file: str) -> int:
    try:
        return Path(file).stat().st_mtime_ns
    except OSError:
        return 0


class Paths:
    def __init__(self, before: dict[str, PathRecord]) -> None:
        self.before = before
        self.records = dict(before)

    def look_at(self, logs: Sequence[str]) -> None:
        now = {}
        for log in logs:
            earlier = self.before.get(place(log))
            try:
                found = Path(log).stat()
            except OSError:
                now[place(log)] = replace(earlier or PathRecord(0, 0, 0), inode=0)
                continue
            grew = min(earlier.grew, found.st_mtime_ns) if earlier else found.st_mtime_ns
            now[place(log)] = PathRecord(found.st_mtime_ns, found.st_ino, grew, bool(earlier and earlier.excused))
        older = [entry for entry in self.before.items() if entry[0] not in now]
        self.records = dict(older[-MOST_REMEMBERED:]) | now

    def stale(self, logs: Sequence[str], grown: Collection[str], patience: float | None) -> dict[str, float]:
        """The logs that have just outlasted `patience` → for how many seconds they have had no new row.

        Where each day has its own file, a new one excuses those before it, until they grow again.
        """
        logs = [log for log in dict.fromkeys(logs) if place(log) in self.records]
        newest = max(logs, key=modified, default="")
        succeeded = bool(self.before) and any(place(log) not in self.before for log in logs)
        found = {}
        for log in logs:
            record = self.records[place(log)]
            if log in grown:
                record = replace(record, grew=record.modified, excused=False)
            quiet = (time.time_ns() - record.grew) / NANOSECONDS
            overdue = patience is not None and quiet > patience
            was_known = place(log) in self.before
            if log != newest and (succeeded if was_known else overdue):
                record = replace(record, excused=True)
            if overdue and not record.excused:
                found[log] = quiet
                record = replace(record, excused=True)
            self.records[place(log)] = record
        return found
