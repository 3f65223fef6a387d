"""Open the logs of a run with a state in turn, each at its first new row."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.reader import CsvTable, read_table
from wrtest_cli.io.csv.rows import filled, split_rows
from wrtest_cli.io.csv.source import Source
from wrtest_cli.io.logs.bookmarks import Bookmark, Bookmarks
from wrtest_cli.io.logs.overlap import seen_lines
from wrtest_cli.io.logs.paths import PathRecord, Paths
from wrtest_cli.io.logs.rotation import Rotations, Visit
from wrtest_cli.io.read.table import Table
from wrtest_cli.monitoring.events import Event, warning
from wrtest_cli.text import duration


@dataclass(frozen=True)
class LogState:
    header: list[str] = field(default_factory=list)  # the last one seen, for a log that starts again without one
    bookmarks: list[Bookmark] = field(default_factory=list)
    paths: dict[str, PathRecord] = field(default_factory=dict)


class Logs:
    def __init__(self, reading: ReadOptions, state: LogState, stale_seconds: float | None) -> None:
        self._reading = reading
        self._stale_seconds = stale_seconds
        self._header = state.header
        self._bookmarks = Bookmarks(state.bookmarks, reading)
        self._paths = Paths(state.paths)
        self._carried = ""  # half a line, from a rotated log to its successor
        self._grown: set[str] = set()
        self.lost: list[str] = []  # logs some of whose rows may never have been read
        self.waiting: list[str] = []  # logs whose last line has no line end yet
        self.warnings: list[Event] = []

    @property
    def state(self) -> LogState:
        return LogState(self._header, self._bookmarks.all(), self._paths.records)

    def tables(self, files: Sequence[str]) -> Generator[Table]:
        """Each must be read to its end before the next is asked for."""
        rotations = Rotations(self._bookmarks, self._paths, self._reading)
        visits = rotations.plan(files)
        for log, file in rotations.lost:
            self._report_loss(log, file)
        for visit in visits:
            yield from self._take(visit)
        current = [visit.log for visit in visits]
        for log, seconds in self._paths.stale(current, self._grown, self._stale_seconds).items():
            message = f"{log} has had no new row for {duration(seconds)}. Check the logger, or change `stale`."
            self.warnings.append(warning("stale log", message, file=log))

    def _take(self, visit: Visit) -> Iterator[Table]:
        with closing(Source(visit.file, self._reading)) as source:
            source.growing = visit.growing and (not source.compressed or bool(visit.successor or visit.continuation))
            mark = None if source.is_pipe else self._bookmarks.find(source)
            if visit.known and mark is None:  # rotated this very moment: the next run takes both logs in order
                return
            seen = seen_lines(source, visit.missing, self._reading) if visit.missing else None
            if visit.missing and seen is None:
                self._report_loss(visit.log, "")
            source.begin_with(mark.prefix if mark else self._carried)
            self._carried = ""
            table = read_table(source, self._reading, is_log=True, earlier_header=self._header)
            if table:
                yield from self._read(table, source, visit, mark, seen or 0)
        if source.unfinished and visit.continuation:
            yield from self._take(Visit(visit.file, visit.log))
        elif source.unfinished.strip():
            self.waiting.append(visit.file)

    def _read(self, table: CsvTable, source: Source, visit: Visit, mark: Bookmark | None, seen: int) -> Iterator[Table]:
        table.borrow_names([self._header])
        table.pass_over(seen)
        if mark:
            table.resume(mark.offset, mark.lines, mark.rows, mark.mid_line)
        rows_before = table.rows
        yield table
        if table.rows > rows_before and source.lines > seen:
            self._grown.add(visit.log)
        if table.has_header:
            self._header = table.names
        if _is_cut_in_two(table, source.unfinished, visit.continuation):
            self._carried = source.hand_over_unfinished()
        if not source.is_pipe:
            self._bookmarks.record(source, table.rows, mark, (source.unfinished and visit.successor) or visit.file)

    def _report_loss(self, log: str, file: str) -> None:
        cause = f"its earlier part {file} cannot be read" if file else "what it held before cannot be found"
        message = (
            f"{log} was rotated or replaced, and {cause}. Rows written there since the last run may be lost, with any "
            "alarm among them. Keep rotated logs beside it, plain or compressed with gzip, bzip2 or xz."
        )
        self.warnings.append(warning("lost rows", message, file=log))
        self.lost += [log] * (log not in self.lost)


def _is_cut_in_two(table: CsvTable, start: str, rest: str) -> bool:
    """Whether a rotation fell in the middle of a row, as it does under a writer that buffers."""
    if not (start and rest) or len(table.names) < 2 or "\r" in start or "\n" in start:
        return False
    row = filled(next(split_rows(f"{start}{rest}\n", table.layout.delimiter))[1])
    return len(row) <= len(table.names) and row[-1:] != table.names[-1:]  # a header there begins a new log
