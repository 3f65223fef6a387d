"""Judge each row alone."""

import numpy as np

from wrtest_cli.model.detector import decide
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.verdicts import UNDECIDED, Stretch, Verdicts, Witnesses


class RowMonitor:
    def __init__(self, rule: Rule) -> None:
        self._rule, self.in_alarm = rule, False

    def update(self, stretch: Stretch) -> Verdicts:
        scores, score = stretch.scores, stretch.scores.null
        alarm = self._rule.row_alarms(scores)
        decision = np.where(np.isnan(score), UNDECIDED, decide(scores.pairs, scores.hypotheses, self._rule.threshold))
        witnesses = Witnesses(stretch.rows.compress(alarm, axis=0), scores.novel[alarm], np.ones(alarm.sum(), np.int64))
        self.in_alarm = bool(alarm[-1])
        novel = scores.novel.astype(np.int64)
        return Verdicts(stretch.file, stretch.row_numbers, score, decision, novel, alarm, stretch.kept, witnesses)

    def finish(self) -> None:
        """No row waits for another."""
