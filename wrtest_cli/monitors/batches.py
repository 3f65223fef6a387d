"""Judge the mean score of a batch: so many scored rows of one file, or the whole file."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Ints, Texts
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import likeliest_fault
from wrtest_cli.monitors.verdicts import UNDECIDED, UNIT, BatchVerdicts, Changes, Place, Stretch, in_units

_SCORED, _NOVEL, _EVIDENCE, _PAIRS = range(4)  # the columns of a batch's totals; the pairs' run to the end


@dataclass(frozen=True)
class OpenBatch:
    """Rows that wait for their batch to fill."""

    first: Place
    last: Place
    totals: tuple[int, ...]
    kept: tuple[str, ...]  # of its first row


class BatchMonitor:
    def __init__(self, rule: Rule, faults: int, waiting: OpenBatch | None = None) -> None:
        self._rule = rule
        self._faults = faults
        self.waiting = waiting
        self.in_alarm = False

    @property
    def open_since(self) -> int | None:
        return self.waiting.first.position if self.waiting else None

    def update(self, stretch: Stretch) -> BatchVerdicts | None:
        earlier = self.waiting
        evidence = self._rule.evidence(stretch.scores)
        sums = in_units(np.column_stack([evidence, stretch.scores.pairs]))
        by_row = np.column_stack([~np.isnan(evidence), stretch.scores.novel, sums])
        if earlier:
            by_row[0] += earlier.totals
        counts = np.cumsum(by_row[:, _SCORED])
        size = self._rule.batch_size
        lasts = np.searchsorted(counts, np.arange(size, counts[-1] + 1, size)) if size else np.zeros(0, np.int64)
        starts = np.append(0, lasts + 1)
        starts = starts[starts < len(stretch)]
        totals = np.add.reduceat(by_row, starts)
        kept = [texts[starts] for texts in stretch.kept]
        first_rows = stretch.first_row + starts
        if earlier:
            first_rows[0] = earlier.first.row
            for texts, text in zip(kept, earlier.kept, strict=False):
                texts[0] = text

        def first_place(batch: int) -> Place:
            return earlier.first if earlier and batch == 0 else stretch.place(int(starts[batch]))

        full = len(lasts)
        self.waiting = None
        if full < len(starts):
            last = stretch.place(len(stretch) - 1)
            self.waiting = OpenBatch(
                first_place(full), last, tuple(totals[full].tolist()), tuple(own[full] for own in kept)
            )
        if not full:
            return None
        times = None if stretch.times is None else stretch.times[lasts]
        ends = stretch.position + lasts, stretch.first_row + lasts, times
        return self._judge(
            stretch.file, ends, first_rows[:full], first_place, totals[:full], [own[:full] for own in kept]
        )

    def finish(self) -> BatchVerdicts | None:
        batch, self.waiting = self.waiting, None
        if batch is None:
            return None
        last = batch.last
        ends = np.array([last.position]), np.array([last.row]), np.array([last.time], object)
        kept = [np.array([text], object) for text in batch.kept]
        return self._judge(
            last.file, ends, np.array([batch.first.row]), lambda _: batch.first, np.array([batch.totals]), kept
        )

    def _judge(
        self,
        file: str,
        ends: tuple[Ints, Ints, Texts | None],
        first_rows: Ints,
        first_place: Callable[[int], Place],
        totals: Ints,
        kept: list[Texts],
    ) -> BatchVerdicts:
        """`ends` holds the positions, rows and times of the batches' last rows."""
        rule = self._rule
        scored = totals[:, _SCORED]
        means = totals / np.maximum(scored, 1)[:, None] / UNIT
        score = np.where(scored > 0, means[:, _EVIDENCE].round(SCORE_DECIMALS), np.nan)
        short = scored < (rule.batch_size or 0)
        alarm = (score < rule.threshold) & ~(short & rule.calibrated)
        decision = likeliest_fault(means[:, _PAIRS:], self._faults)
        if rule.novel == "alarm":
            decision[2 * totals[:, _NOVEL] >= scored] = self._faults + 1
        decision *= score < rule.threshold
        self.in_alarm = bool(alarm[-1])
        alarms = np.flatnonzero(alarm)
        return BatchVerdicts(
            file,
            *ends,
            score=score,
            decision=np.where(scored > 0, decision, UNDECIDED),
            novel=totals[:, _NOVEL],
            kept=kept,
            alarms=Changes(alarms, decision[alarms], list(map(first_place, alarms.tolist()))),
            first_row=first_rows,
            short=int(short.sum()),
        )
