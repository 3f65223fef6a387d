"""The files of one `detect` run, as one stream of scored rows."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Floats, Texts
from wrtest_cli.detection.lags import LagWindow
from wrtest_cli.detection.model import Model
from wrtest_cli.detection.verdicts import Stretch
from wrtest_cli.errors import InputError
from wrtest_cli.files.blocks import Block, Selection
from wrtest_cli.files.bookmarks import Bookmarks
from wrtest_cli.files.fresh import model_columns
from wrtest_cli.files.read_options import ReadOptions
from wrtest_cli.files.source import Source
from wrtest_cli.files.state import State
from wrtest_cli.files.table import Table, first_complaint
from wrtest_cli.parallel import imap

_MOST_STRETCH_VALUES = 1 << 21
_Unscored = tuple[str, int, Floats, list[Texts]]


class Stream:
    def __init__(
        self, model: Model, keep: Sequence[str], reading: ReadOptions, joins_files: bool, state: State | None
    ) -> None:
        """With `joins_files`, lags reach back into the file before, as a rotated log needs."""
        self._model, self._keep, self._reading, self._joins_files = model, keep, reading, joins_files
        self._window = LagWindow(model.schema.lags, len(model.schema.columns))
        self._bookmarks = Bookmarks(state.bookmarks, reading) if state else None
        self._header = state.header if state else []
        if state and state.history is not None:
            self._window.history = state.history
        self.bad_rows = 0
        self.first_bad_row = ""

    def stretches(self, files: Sequence[str]) -> Iterator[Stretch]:
        for file, growing in self._bookmarks.plan(files) if self._bookmarks else [(file, False) for file in files]:
            with closing(Source(file, self._reading)) as source:
                source.growing = growing and not source.compressed
                yield from self._file_stretches(source)

    def advanced(self, state: State) -> State:
        """The state, moved past everything read."""
        marks = self._bookmarks.all() if self._bookmarks else []
        return replace(state, history=self._window.history, header=self._header, bookmarks=marks)

    def _file_stretches(self, source: Source) -> Iterator[Stretch]:
        table = Table(source, self._reading, live=True)
        if table.layout is None:
            if self._bookmarks is None:  # with a state, it is a log that has just been rotated
                raise InputError(f"{source.name} is empty. Give a file with a row for each observation.")
            return
        bookmarks = None if source.is_pipe else self._bookmarks
        mark = bookmarks.find(source) if bookmarks else None
        if mark:
            table.resume(mark.offset, mark.lines, mark.rows)
        columns = model_columns(table, self._model.schema, self._header)
        self._header = table.names if table.layout.has_header else self._header
        blocks = table.blocks(Selection(columns, table.require(self._keep, "Check --keep.")))
        unscored = (stretch for block in blocks for stretch in self._with_lags(block))
        yield from (map if source.is_pipe else imap)(self._scored, unscored)
        if bookmarks:
            bookmarks.record(source, table.rows, mark)

    def _with_lags(self, block: Block) -> Iterator[_Unscored]:
        self._note_bad_rows(block)
        if block.first_row == 1 and not self._joins_files:
            self._window.forget()
        step = 1 + _MOST_STRETCH_VALUES // (block.numbers.shape[1] * self._model.schema.lags)
        for start in range(0, len(block), step):
            part = slice(start, start + step)
            rows, kept = self._window.join(block.numbers[part]), [texts[part] for texts in block.texts]
            yield block.file, block.first_row + start, rows, kept

    def _scored(self, unscored: _Unscored) -> Stretch:
        file, first_row, rows, kept = unscored
        return Stretch(file, first_row, rows, self._model.detector.score(rows), kept)

    def _note_bad_rows(self, block: Block) -> None:
        bad = np.isnan(block.numbers)
        if not bad.any():
            return
        if not self._reading.skip_bad_rows:
            raise first_complaint(block, bad)
        rows = np.flatnonzero(bad.any(axis=1))
        self.first_bad_row = self.first_bad_row or f"{block.file} row {block.first_row + rows[0]}"
        self.bad_rows += len(rows)
