"""The counts of one run."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.model.model import Model
from wrtest_cli.monitors.verdicts import UNDECIDED, BatchVerdicts, Stretch, Verdicts


@dataclass
class Tally:
    decisions: dict[str, int]
    rows: int = 0
    novel_rows: int = 0
    skipped_rows: int = 0  # that got no score
    entries: int = 0  # rows or batches judged
    short_batches: int = 0
    alarms: int = 0

    def add(self, model: Model, stretch: Stretch | None, verdicts: Verdicts | None) -> None:
        if stretch:
            self.rows += len(stretch)
            self.novel_rows += int(stretch.scores.novel.sum())
            self.skipped_rows += int(np.isnan(stretch.scores.guard).sum())
        if verdicts:
            self.entries += len(verdicts.row)
            self.alarms += len(verdicts.alarms)
            self.short_batches += verdicts.short if isinstance(verdicts, BatchVerdicts) else 0
            counts = np.bincount(verdicts.decision - UNDECIDED, minlength=len(model.decisions) + 1)[1:]
            for name, count in zip(model.decisions, counts.tolist(), strict=True):
                self.decisions[name] += count
