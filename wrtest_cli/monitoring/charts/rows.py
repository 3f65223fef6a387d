"""Judge each row alone."""

import numpy as np

from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.charts.protocol import Chart
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.verdicts import UNDECIDED, Changes, Verdicts


class RowChart(Chart):
    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    def update(self, rows: TrackedRows, scores: Scores) -> Verdicts:
        decision = self._rule.row_decisions(scores)
        for track, last in zip(rows.tracks, decision[rows.segments.lasts].tolist(), strict=True):
            track.last_verdict_alarmed = last > 0
        chunk = rows.chunk
        decision = chunk.in_table_order(decision)
        score = chunk.in_table_order(scores.null)
        alarms = np.flatnonzero(decision)
        return Verdicts(
            places=rows.in_table_order,
            score=score,
            decision=np.where(np.isnan(score), UNDECIDED, decision),
            novel=chunk.in_table_order(scores.novel).astype(np.int64),
            kept=chunk.kept,
            alarms=Changes(alarms, decision[alarms], began=None),
        )
