"""Judge each row alone."""

import numpy as np

from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.verdicts import UNDECIDED, Changes, Stretch, Verdicts


class RowMonitor:
    open_since = None

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self.in_alarm = False

    def update(self, stretch: Stretch) -> Verdicts:
        score = stretch.scores.null
        decision = self._rule.row_decisions(stretch.scores)
        alarms = np.flatnonzero(decision)
        self.in_alarm = bool(decision[-1])
        rows = np.arange(len(stretch))
        return Verdicts(
            file=stretch.file,
            position=stretch.position + rows,
            row=stretch.first_row + rows,
            times=stretch.times,
            score=score,
            decision=np.where(np.isnan(score), UNDECIDED, decision),
            novel=stretch.scores.novel.astype(np.int64),
            kept=stretch.kept,
            alarms=Changes(alarms, decision[alarms], began=None),
        )

    def finish(self) -> None:
        """No row waits for another."""
