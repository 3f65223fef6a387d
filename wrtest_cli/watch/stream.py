"""The files of one `detect` run, as one stream of scored rows."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Floats, Texts
from wrtest_cli.features.lags import LagWindow
from wrtest_cli.io.csv.blocks import Block, Selection
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.reader import first_complaint
from wrtest_cli.io.inputs import model_columns
from wrtest_cli.io.logs.follow import Logs
from wrtest_cli.io.store.state_file import State
from wrtest_cli.model.model import Model
from wrtest_cli.monitors.verdicts import Stretch
from wrtest_cli.parallel import imap

_MOST_STRETCH_VALUES = 1 << 21
_Unscored = tuple[str, int, Floats, list[Texts]]


class Stream:
    def __init__(
        self,
        model: Model,
        keep: Sequence[str],
        reading: ReadOptions,
        state: State | None,
        joins_files: bool,
        up_to_error: bool,
    ) -> None:
        """With `joins_files`, lags reach back into the file before, as a rotated log needs.

        With `up_to_error`, every row before a bad one is handed on before it is reported.
        """
        self._model, self._keep, self._reading = model, keep, reading
        self._joins_files, self._up_to_error = joins_files, up_to_error
        self._window = LagWindow(model.schema.lags, len(model.schema.columns))
        if state and state.history is not None:
            self._window.history = state.history
        self.logs = Logs(reading, state)
        self.bad_rows = 0
        self.first_bad_row = ""

    def stretches(self, files: Sequence[str]) -> Iterator[Stretch]:
        with closing(self.logs.tables(files)) as tables:
            for table in tables:
                columns = model_columns(table, self._model.schema, self.logs.header)
                blocks = table.blocks(Selection(columns, table.require(self._keep, "Check --keep.")))
                unscored = (stretch for block in self._checked(blocks) for stretch in self._with_lags(block))
                yield from (map if table.source.is_pipe else imap)(self._scored, unscored)

    def advanced(self, state: State) -> State:
        """The state, moved past everything read."""
        return replace(self.logs.advanced(state), history=self._window.history)

    def _checked(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            if (bad := np.isnan(block.numbers)).any():
                rows = np.flatnonzero(bad.any(axis=1))
                if not self._reading.skip_bad_rows:
                    if self._up_to_error:
                        yield replace(
                            block, numbers=block.numbers[: rows[0]], texts=[t[: rows[0]] for t in block.texts]
                        )
                    raise first_complaint(block, bad)
                self.first_bad_row = self.first_bad_row or f"{block.file} row {block.first_row + rows[0]}"
                self.bad_rows += len(rows)
            yield block

    def _with_lags(self, block: Block) -> Iterator[_Unscored]:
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
