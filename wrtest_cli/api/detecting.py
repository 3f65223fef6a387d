"""Score new rows: all at once, or as they come."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from wrtest_cli.api.arguments import Arguments, BadRows, DecimalMark, Mode, Names, Novel
from wrtest_cli.api.watching import DEFAULT_STALE, score_table, updates_of, watch_options, watching_model
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.read.frames import OneRow, as_table
from wrtest_cli.io.read.inputs import Tables, is_path, named, open_table
from wrtest_cli.io.read.stream import read_chunks
from wrtest_cli.io.write.score_table import ScoreTable
from wrtest_cli.limits import MOST_LISTED_EVENTS
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.fleet import Fleet
from wrtest_cli.monitoring.update import Update
from wrtest_cli.monitoring.watch import Watch
from wrtest_cli.parallel import using_threads
from wrtest_cli.schema.chunk import Chunk


def detect(
    model: FittedModel,
    rows: Tables,
    *,
    mode: Mode | None = None,
    batch_size: int | None = None,
    threshold: float | None = None,
    novel: Novel | None = None,
    group: str | None = None,
    time: str | None = None,
    keep: Names | None = None,
    explain: bool = False,
    stale: str = DEFAULT_STALE,
    missing: Names | None = None,
    bad_rows: BadRows = "error",
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> pd.DataFrame:
    """The table that `wrtest detect -o` writes. Its `attrs` hold the run's `warnings`, and its first `events`."""
    arguments = Arguments(locals())
    watch = _watch(model, arguments, None)
    with using_threads(threads):
        return _frame(watch, score_table(watch, arguments), updates_of(watch, rows, arguments))


class Monitor:
    """Watches rows as they come, and remembers all that `wrtest detect --state` does. The options are `detect`'s."""

    def __init__(
        self,
        model: FittedModel,
        *,
        mode: Mode | None = None,
        batch_size: int | None = None,
        threshold: float | None = None,
        novel: Novel | None = None,
        group: str | None = None,
        time: str | None = None,
        keep: Names | None = None,
        explain: bool = False,
        stale: str = DEFAULT_STALE,
        missing: Names | None = None,
        bad_rows: BadRows = "error",
        delimiter: str | None = None,
        decimal: DecimalMark | None = None,
        header: bool | None = None,
        skip_rows: int = 0,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> None:
        arguments = Arguments(locals())
        self._reading = arguments.options(ReadOptions)
        self._options = arguments.row_options
        self._threads = threads
        self._watch = _watch(model, arguments, Fleet())
        self._table = score_table(self._watch, arguments)
        self._frame_rows = 0  # frames are numbered on, as parts of one table

    @property
    def in_alarm(self) -> bool:
        """Whether an alarm stands, for any machine."""
        return self._watch.in_alarm

    @property
    def groups_in_alarm(self) -> list[str]:
        return self._watch.groups_in_alarm

    def update(self, rows: Tables | OneRow) -> pd.DataFrame:
        """The lines that `detect` would give these rows, had it read them after all the earlier ones.

        One row may be a dict, a Series or a flat list. If a bad row is refused, none of these rows has counted.
        """
        with using_threads(self._threads):
            tables = self._read(rows)
            updates = [update for chunks in tables for update in self._watch.push(iter(chunks), is_live=True)]
            updates += self._watch.end_of_file()
            return _frame(self._watch, self._table, updates)

    def _read(self, rows: Tables | OneRow) -> list[list[Chunk]]:
        model = self._watch.model
        frame_rows = self._frame_rows
        tables = []
        for name, own in named(as_table(rows, model.schema), "rows"):
            with open_table((name, own), self._reading, is_log=True) as table:
                chunks = list(read_chunks(table, model, self._options))
            if not is_path(own):
                chunks = [replace(chunk, first_row=frame_rows + chunk.first_row) for chunk in chunks]
                frame_rows += sum(map(len, chunks))
            tables.append(chunks)
        self._watch.check_fleet_size([chunk for chunks in tables for chunk in chunks])
        self._frame_rows = frame_rows
        return tables


def _watch(model: FittedModel, arguments: Arguments, fleet: Fleet | None) -> Watch:
    model = watching_model(model, arguments)
    return Watch(model, watch_options(model, arguments, np.inf if arguments.get("explain") else 0), fleet)


def _frame(watch: Watch, table: ScoreTable, unexplained: Iterable[Update]) -> pd.DataFrame:
    updates = [replace(watch.explained(update), rows=None) for update in unexplained]  # the rows need not be held
    frame = table.frame(updates)
    events = (event.record() for update in updates for event in watch.events(update))
    frame.attrs["warnings"] = [event.reasons for update in updates for event in update.warnings]
    frame.attrs["events"] = _Events(islice(events, MOST_LISTED_EVENTS))
    return frame


class _Events(list[dict[str, Any]]):
    def __deepcopy__(self, memo: object) -> _Events:
        """pandas copies a table's attrs for every column that is taken from it."""
        return self
