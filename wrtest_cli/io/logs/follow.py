"""Open the files of a `detect` run in turn; with a state, each at its first new row."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.reader import Table
from wrtest_cli.io.csv.source import Source
from wrtest_cli.io.logs.bookmarks import Bookmarks
from wrtest_cli.io.logs.rotation import Rotations, Turn
from wrtest_cli.io.store.state_file import State
from wrtest_cli.tables.cells import filled, split_rows


class Logs:
    def __init__(self, reading: ReadOptions, state: State | None) -> None:
        self._reading, self._resumes = reading, state is not None
        self._bookmarks = Bookmarks(state.bookmarks if state else [], reading)
        self._rotations = Rotations(self._bookmarks, state.sightings if state else {}, reading)
        self._carried = ""  # half a line, from a rotated log to its successor
        self.header = state.header if state else []
        self.waiting: list[str] = []  # logs whose last line has no line end yet

    @property
    def lost(self) -> list[str]:
        return self._rotations.lost

    def tables(self, files: Sequence[str]) -> Generator[Table, None, None]:
        """Each must be read to its end before the next is asked for."""
        for turn in self._rotations.plan(files) if self._resumes else map(Turn, files):
            yield from self._take(turn)

    def advanced(self, state: State) -> State:
        return replace(state, header=self.header, bookmarks=self._bookmarks.all(), sightings=self._rotations.sightings)

    def _take(self, turn: Turn) -> Iterator[Table]:
        with closing(Source(turn.file, self._reading)) as source:
            source.growing = turn.growing and (not source.compressed or bool(turn.successor or turn.continuation))
            resumes = self._resumes and not source.is_pipe
            mark = self._bookmarks.find(source) if resumes else None
            source.begin_with(mark.prefix if mark else self._carried)
            self._carried = ""
            table = Table(source, self._reading, live=True, header=self.header if resumes else ())
            if table.layout is None and not self._resumes:  # with a state, it is a log that has just been rotated
                raise InputError(f"{source.name} is empty. Give a file with a row for each observation.")
            if table.layout:
                if mark:
                    table.resume(mark.offset, mark.lines, mark.rows, mark.mid_line)
                yield table
                self.header = table.names if table.layout.has_header else self.header
                if _is_cut_in_two(table, source.unfinished, turn.continuation):
                    self._carried = source.hand_over_unfinished()
                if resumes:
                    self._bookmarks.record(
                        source, table.rows, mark, (source.unfinished and turn.successor) or turn.file
                    )
        if source.unfinished and turn.continuation:
            yield from self._take(Turn(turn.file))
        elif source.unfinished.strip():
            self.waiting.append(turn.file)


def _is_cut_in_two(table: Table, start: str, rest: str) -> bool:
    """Whether a rotation fell in the middle of a row, as it does under a writer that buffers."""
    if not (start and rest and table.layout) or len(table.names) < 2 or "\r" in start:
        return False
    row = filled(next(split_rows(f"{start}{rest}\n", table.layout.delimiter))[1])
    return len(row) <= len(table.names) and row[-1:] != table.names[-1:]  # a header there begins a new log
