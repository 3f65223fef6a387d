"""Judge the mean score of a batch: so many scored rows of one file, or the whole file."""

from dataclasses import dataclass, fields

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Texts
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.model.detector import decide, null_score
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.verdicts import (
    MOST_WITNESSES,
    UNDECIDED,
    UNIT,
    BatchVerdicts,
    Stretch,
    Verdicts,
    Witnesses,
    in_units,
)


@dataclass(frozen=True)
class _Tally:
    """Rows waiting for their batch to fill. A few entries stand for them all: the sums of the rest are folded in."""

    first_row: Ints
    last_row: Ints
    totals: Ints  # of the pair scores, and of their least in the last column
    scored: Ints
    novel_rows: Ints
    kept: Texts
    rows: Floats
    score: Floats
    novel: Flags

    def take(self, chosen: Ints | slice) -> "_Tally":
        return _Tally(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def followed_by(self, other: "_Tally") -> "_Tally":
        return _Tally(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def folded(self) -> "_Tally":
        """Only the lowest-scoring rows, with the first of them carrying the whole tally."""
        few = self.take(np.sort(np.argsort(self.score, kind="stable")[:MOST_WITNESSES]))
        for whole, part in ((self.totals, few.totals), (self.scored, few.scored), (self.novel_rows, few.novel_rows)):
            part[0], part[1:] = whole.sum(axis=0), 0
        few.first_row[0], few.kept[0], few.last_row[-1] = self.first_row[0], self.kept[0], self.last_row[-1]
        return few


class BatchMonitor:
    def __init__(self, rule: Rule, hypotheses: int) -> None:
        self._rule, self._hypotheses, self.in_alarm = rule, hypotheses, False
        self._file = ""
        self._waiting: _Tally | None = None

    def update(self, stretch: Stretch) -> Verdicts | None:
        self._file, tally = stretch.file, self._tally(stretch)
        tally = self._waiting.followed_by(tally) if self._waiting else tally
        size, counts = self._rule.batch_size, np.cumsum(tally.scored)
        ends = np.searchsorted(counts, np.arange(size, counts[-1] + 1, size)) + 1 if size else np.zeros(0, np.int64)
        done = int(ends[-1]) if len(ends) else 0
        self._waiting = tally.take(slice(done, None)).folded() if done < len(counts) else None
        return self._judge(tally.take(slice(done)), ends) if done else None

    def finish(self) -> Verdicts | None:
        waiting, self._waiting = self._waiting, None
        return self._judge(waiting, np.array([len(waiting.scored)])) if waiting else None

    def _tally(self, stretch: Stretch) -> _Tally:
        pairs, numbers, novel = self._rule.evidence(stretch.scores), stretch.row_numbers, stretch.scores.novel
        score = null_score(pairs, self._hypotheses)
        kept = np.column_stack([*stretch.kept, np.zeros((len(score), 0), object)])
        scored, totals = (~np.isnan(score)).astype(np.int64), in_units(np.column_stack([pairs, score]))
        return _Tally(numbers, numbers, totals, scored, novel.astype(np.int64), kept, stretch.rows, score, novel)

    def _judge(self, tally: _Tally, ends: Ints) -> BatchVerdicts:
        starts, rule = np.append(0, ends[:-1]), self._rule
        scored = np.add.reduceat(tally.scored, starts)
        means = (np.add.reduceat(tally.totals, starts) / np.maximum(scored, 1)[:, None] / UNIT).round(SCORE_DECIMALS)
        score = np.where(scored > 0, means[:, -1], np.nan)
        short = (scored < (rule.batch_size or 0)) & rule.calibrated
        alarm = (score < rule.threshold) & ~short
        self.in_alarm = bool(alarm[-1])
        # The mean of the least score can lie below the cut while no one pair's mean does, so decide by the same number.
        pairs, faults = means[:, :-1], self._hypotheses - 1
        pairs[:, :faults] += (means[:, -1] - null_score(pairs, self._hypotheses))[:, None]
        return BatchVerdicts(
            file=self._file,
            row=tally.last_row[ends - 1],
            score=score,
            decision=np.where(scored > 0, decide(pairs, self._hypotheses, rule.threshold), UNDECIDED),
            novel=np.add.reduceat(tally.novel_rows, starts),
            alarm=alarm,
            kept=list(tally.kept[starts].T),
            witnesses=_witnesses(tally, ends, alarm),
            first_row=tally.first_row[starts],
            short=int(short.sum()),
        )


def _witnesses(tally: _Tally, ends: Ints, alarm: Flags) -> Witnesses:
    """The lowest-scoring rows of each alarming batch, the very lowest last."""
    batch = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    entries = np.flatnonzero(alarm[batch] & ~np.isnan(tally.score))
    entries = entries[np.lexsort((-entries, -tally.score[entries], batch[entries]))]
    sizes = np.bincount(batch[entries], minlength=len(ends))
    entries = entries[np.cumsum(sizes)[batch[entries]] - np.arange(len(entries)) <= MOST_WITNESSES]
    return Witnesses(tally.rows[entries], tally.novel[entries], np.minimum(sizes[alarm], MOST_WITNESSES))
