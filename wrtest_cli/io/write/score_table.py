"""The table of scores that `detect` gives, as CSV or as a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, Ints, Texts
from wrtest_cli.io.write.csv_columns import (
    ByteColumn,
    choice_column,
    header_line,
    integer_column,
    join_columns,
    score_column,
)
from wrtest_cli.io.write.kinds import SCORE_COLUMNS
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.monitoring.update import Update
from wrtest_cli.monitoring.verdicts import BatchVerdicts, CusumVerdicts, Verdicts
from wrtest_cli.monitoring.watch import Watch

if TYPE_CHECKING:
    import pandas as pd

_SHORT_NAME = 64  # characters. A matrix of bytes is as wide as its longest cell
_TYPES = {  # of an empty table's columns of numbers, lest it turn the tables that it is joined with into objects
    **dict.fromkeys(["row", "first_row", "last_row", "novel", "novel_rows", "alarm"], "int64"),
    **dict.fromkeys(["score", "statistic", "change_row"], "float64"),
}


class Choice(NamedTuple):
    texts: Sequence[str]
    chosen: Ints  # which of them each cell holds; −1 for none

    def cells(self) -> Texts:
        return np.array([*self.texts, ""], object)[self.chosen]


class ScoreTable:
    """The rule's own columns, then the kept ones, then the reasons, and last the machine."""

    def __init__(self, watch: Watch, keep: Sequence[str], explain: bool, has_groups: bool) -> None:
        self._watch = watch
        self._keep = len(keep)
        self._explain = explain
        self._has_groups = has_groups
        own = list(SCORE_COLUMNS[watch.rule.mode])
        last = ["top_columns", *(f"nearest_{name}" for name in watch.model.names)] if explain else []
        last += ["group"] * has_groups
        self.names = [*own, *(f"kept_{name}" if name in own + last else name for name in keep), *last]

    def header(self) -> bytes:
        return header_line(self.names)

    def lines(self, update: Update) -> bytes:
        if (verdicts := update.verdicts) is None:
            return b""
        figures = self._figures(verdicts)
        texts = self._texts(update, verdicts)
        for groups in self._groups(verdicts):
            if texts or max(map(len, groups.texts)) > _SHORT_NAME:
                texts.append(groups.cells())
            else:
                figures.append(groups)
        return join_columns(list(map(_written, figures)), [cells.tolist() for cells in texts])

    def frame(self, updates: Sequence[Update]) -> pd.DataFrame:
        """A cell that the CSV leaves empty is NaN."""
        import pandas as pd

        parts = [
            list(map(_typed, [*self._figures(verdicts), *self._texts(update, verdicts), *self._groups(verdicts)]))
            for update in updates
            if (verdicts := update.verdicts) is not None
        ]
        if not parts:
            return pd.DataFrame(columns=self.names).astype({name: _TYPES.get(name, "str") for name in self.names})
        frame = pd.DataFrame(dict(enumerate(map(np.concatenate, zip(*parts, strict=True)))), copy=False)
        frame.columns = pd.Index(self.names)
        return frame

    def _figures(self, verdicts: Verdicts) -> list[Choice | Floats | Ints]:
        """The rule's own columns, in order. A negative whole number stands for an empty cell."""
        places = verdicts.places
        file = Choice([places.file], np.zeros(len(verdicts), np.int64))
        rows = [verdicts.first_row, places.rows] if isinstance(verdicts, BatchVerdicts) else [places.rows]
        cusum: list[Choice | Floats | Ints] = []
        if isinstance(verdicts, CusumVerdicts):
            change_files = Choice([place.file for place in verdicts.onsets], verdicts.onset)
            change_rows = np.array([*(place.row for place in verdicts.onsets), -1])[verdicts.onset]
            cusum = [verdicts.statistic, change_files, change_rows]
        decision = Choice(self._watch.model.decisions, verdicts.decision)
        return [file, *rows, verdicts.score, *cusum, decision, verdicts.novel, verdicts.alarm.astype(np.int64)]

    def _texts(self, update: Update, verdicts: Verdicts) -> list[Texts]:
        blank = np.full(len(verdicts) if self._keep or self._explain else 0, "", object)
        texts = list(verdicts.kept[: self._keep])
        texts += [blank] * (self._keep - len(texts))
        if not self._explain:
            return texts
        if update.reasons is None:
            return texts + [blank] * (1 + len(self._watch.model.names))
        explainer = self._watch.explainer
        for reasons in (explainer.top_columns(update.reasons), *explainer.nearest_rows(update.reasons)):
            cells = blank.copy()
            cells[verdicts.alarms.entries] = reasons
            texts.append(cells)
        return texts

    def _groups(self, verdicts: Verdicts) -> list[Choice]:
        return [Choice(verdicts.places.groups, verdicts.places.tracks)] if self._has_groups else []


def _written(figures: Any) -> ByteColumn:
    if isinstance(figures, Choice):
        return choice_column(*figures)
    if figures.dtype.kind == "f":
        return score_column(figures)
    return integer_column(np.maximum(figures, 0), figures >= 0) if figures.min() < 0 else integer_column(figures)


def _typed(figures: Any) -> Any:
    if isinstance(figures, Choice):
        return np.array([*(text or None for text in figures.texts), None], object)[figures.chosen]
    if figures.dtype.kind == "O":
        return np.where(figures == "", np.array(None), figures)
    if figures.dtype.kind == "f":
        return figures.round(SCORE_DECIMALS)
    return np.where(figures >= 0, figures, np.nan) if figures.min() < 0 else figures
