"""The table of scores that `detect` gives, as CSV or as a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.io.write.csv_columns import (
    Column,
    choice_column,
    header_line,
    integer_column,
    join_columns,
    score_column,
)
from wrtest_cli.io.write.kinds import SCORE_COLUMNS
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.monitors.verdicts import BatchVerdicts, CusumVerdicts, Verdicts
from wrtest_cli.watch.loop import Step, Watch

if TYPE_CHECKING:
    import pandas as pd

type Choice = tuple[Sequence[str], Ints]  # some texts, and which of them each cell holds; −1 for none


class ScoreTable:
    def __init__(self, watch: Watch, keep: Sequence[str], explain: bool) -> None:
        self._watch = watch
        self._keep = len(keep)
        self._explain = explain
        own = list(SCORE_COLUMNS[watch.rule.mode])
        reasons = ["top_columns", *(f"nearest_{name}" for name in watch.model.names)] if explain else []
        self.names = [*own, *(f"kept_{name}" if name in own + reasons else name for name in keep), *reasons]

    def header(self) -> bytes:
        return header_line(self.names)

    def lines(self, step: Step) -> bytes:
        if step.verdicts is None:
            return b""
        return join_columns(list(map(_written, self._figures(step.verdicts))), self._texts(step, step.verdicts))

    def frame(self, steps: Sequence[Step]) -> pd.DataFrame:
        """A cell that the CSV leaves empty is NaN."""
        import pandas as pd

        parts = []
        for step in steps:
            if step.verdicts is not None:
                texts = [pd.Series(cells, dtype=object).replace("", None) for cells in self._texts(step, step.verdicts)]
                parts.append(pd.DataFrame(dict(enumerate([*map(_typed, self._figures(step.verdicts)), *texts]))))
        frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=range(len(self.names)))
        return frame.set_axis(self.names, axis=1).infer_objects()

    def _figures(self, verdicts: Verdicts) -> list[Choice | Floats | Ints]:
        """The rule's own columns, in order. A negative whole number stands for an empty cell."""
        file: Choice = ([verdicts.file], np.zeros(len(verdicts.row), np.int64))
        rows = [verdicts.first_row, verdicts.row] if isinstance(verdicts, BatchVerdicts) else [verdicts.row]
        cusum: list[Choice | Floats | Ints] = []
        if isinstance(verdicts, CusumVerdicts):
            change_rows = np.array([*(place.row for place in verdicts.onsets), -1])[verdicts.onset]
            cusum = [verdicts.statistic, ([place.file for place in verdicts.onsets], verdicts.onset), change_rows]
        decision: Choice = (self._watch.model.decisions, verdicts.decision)
        return [file, *rows, verdicts.score, *cusum, decision, verdicts.novel, verdicts.alarm.astype(np.int64)]

    def _texts(self, step: Step, verdicts: Verdicts) -> list[list[str]]:
        blank = [""] * len(verdicts.row)
        texts = [kept.tolist() for kept in verdicts.kept[: self._keep]]
        texts += [blank] * (self._keep - len(texts))
        if not self._explain:
            return texts
        if step.reasons is None:
            return texts + [blank] * (1 + len(self._watch.model.names))
        explainer = self._watch.explainer
        for reasons in (explainer.top_columns(step.reasons), *explainer.nearest_rows(step.reasons)):
            cells = np.full(len(blank), "", object)
            cells[verdicts.alarms.entries] = reasons
            texts.append(cells.tolist())
        return texts


def _written(figures: Any) -> Column:
    if isinstance(figures, tuple):
        return choice_column(*figures)
    if figures.dtype.kind == "f":
        return score_column(figures)
    return integer_column(np.maximum(figures, 0), figures >= 0) if figures.min() < 0 else integer_column(figures)


def _typed(figures: Any) -> Any:
    if isinstance(figures, tuple):
        return np.array([*figures[0], None], object)[figures[1]]
    if figures.dtype.kind == "f":
        return figures.round(SCORE_DECIMALS)
    return np.where(figures >= 0, figures, np.nan) if figures.min() < 0 else figures
