"""From features to certified scores."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.features.gaps import Filler
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.guides.blend import Blend
from wrtest_cli.lfd.band import SCORE_DECIMALS, band_at, within_band
from wrtest_cli.lfd.problem import Problem, Solution
from wrtest_cli.model.scores import Scores, guard_score
from wrtest_cli.novelty.protocol import Guard, Judgement, without_faults


@dataclass(frozen=True)
class PairTest:
    problem: Problem
    solution: Solution
    guide: Blend | None  # without one, the score is the band's midpoint

    def score(self, rows: Floats, scaled: Floats, most: Floats) -> Floats:
        """The guide's word counts for at most `most`."""
        if self.guide is None:
            return _rounded(band_at(scaled, self.problem, self.solution.certificate).midpoint)
        guided = np.minimum(self.guide.score(rows, self.problem.loss), most)
        return _rounded(within_band(guided, scaled, self.problem, self.solution.certificate))

    def lowest(self, scaled: Floats) -> Floats:
        return _rounded(band_at(scaled, self.problem, self.solution.certificate).low)


def _rounded(scores: Floats) -> Floats:
    return scores.round(SCORE_DECIMALS) + 0.0  # + 0.0 turns −0 into 0


@dataclass(frozen=True)
class Detector:
    """It takes each row alone. Rows are features, with NaN for gaps."""

    hypotheses: int
    filler: Filler
    scaling: Scaling
    tests: tuple[PairTest, ...]  # in the order of `pairs_of`
    guard: Guard | None  # None where the model's scan stands in for it

    @property
    def novel_at(self) -> float:
        return self.guard.novel_at if self.guard else 1.0

    def steepness(self, norm: str) -> float:
        """Of the guard. A scan's ball is drawn round its channels themselves, in units of their limits."""
        return self.guard.steepness(self.scaling.reach(norm)) if self.guard else 1.0

    def judge(self, rows: Floats, errors: Floats | None = None) -> Judgement:
        return self.guard.judge(rows, errors) if self.guard else without_faults(np.full(len(rows), np.nan))

    def score(self, rows: Floats) -> Scores:
        return self.score_judged(rows, self.judge(rows), np.zeros(len(rows), bool))

    def score_judged(self, rows: Floats, judged: Judgement, surprising: Flags) -> Scores:
        """The `surprising` rows are novel, whatever the guard said."""
        unlikeness = np.where(surprising, np.inf, judged.to_all)
        novel = unlikeness > self.novel_at
        scores = replace(Scores.blank(len(rows), self.hypotheses), guard=guard_score(unlikeness), novel=novel)
        if not self.tests:
            return scores
        filled, scaled = self._placed(rows)
        for pair in range(len(self.tests)):
            scores.pairs[:, pair] = self._score_pair(pair, filled, scaled, judged)
        for fault in range(scores.faults):
            scores.lows[:, fault] = scores.pairs[:, fault]
            if novel.any():
                scores.lows[novel, fault] = self.tests[fault].lowest(scaled[novel])
        return scores

    def score_fault(self, fault: int, rows: Floats) -> tuple[Floats, Floats]:
        """The score of the null against one fault, counted from 0, and the guard's."""
        judged = self.judge(rows)
        return self._score_pair(fault, *self._placed(rows), judged), guard_score(judged.to_all)

    def _placed(self, rows: Floats) -> tuple[Floats, Floats]:
        filled = np.ascontiguousarray(self.filler.fill(rows))
        return filled, self.scaling.apply(filled)

    def _score_pair(self, pair: int, filled: Floats, scaled: Floats, judged: Judgement) -> Floats:
        # A row that the guard puts down to a fault must speak for it, or neither of the two would alarm.
        most = np.full(len(filled), np.inf)
        like_it = judged.like_fault == pair + 1
        most[like_it] = guard_score(judged.to_null[like_it])
        return self.tests[pair].score(filled, scaled, most)
