"""The counts of one run."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.places import Place
from wrtest_cli.monitoring.verdicts import UNDECIDED, BatchVerdicts, Verdicts


@dataclass
class RunCounts:
    decisions: dict[str, int]
    gaps: Counter[str] = field(default_factory=Counter)
    groups: set[str] = field(default_factory=set)  # the keys of the machines that had rows
    rows: int = 0
    novel_rows: int = 0
    skipped_rows: int = 0  # that got no score
    bad_rows: int = 0
    first_bad_row: Place | None = None
    entries: int = 0  # rows or batches judged
    short_batches: int = 0
    alarms: int = 0

    def add_rows(self, rows: TrackedRows, scores: Scores, columns: list[str]) -> None:
        self.rows += len(rows)
        self.groups.update(group.key for group in rows.chunk.recordings if group.key)
        self.novel_rows += int(scores.novel.sum())
        self.skipped_rows += int(np.isnan(scores.guard).sum())
        bad = np.flatnonzero(rows.chunk.bad)
        self.bad_rows += len(bad)
        if len(bad) and self.first_bad_row is None:
            (self.first_bad_row,) = rows.in_table_order.take(bad[:1])
        if (gaps := np.isnan(rows.chunk.values)).any():
            self.gaps += Counter(dict(zip(columns, (gaps.sum(axis=0) - len(bad)).tolist(), strict=True)))

    def add_verdicts(self, verdicts: Verdicts) -> None:
        self.entries += len(verdicts)
        self.alarms += len(verdicts.alarms)
        self.short_batches += verdicts.short if isinstance(verdicts, BatchVerdicts) else 0
        decided = np.bincount(verdicts.decision - UNDECIDED, minlength=len(self.decisions) + 1)[1:]
        for name, count in zip(self.decisions, decided.tolist(), strict=False):
            self.decisions[name] += count
