"""From features to certified scores."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.features.gaps import Filler
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.guard.protocol import Guard
from wrtest_cli.guides.blend import Blend
from wrtest_cli.lfd.band import SCORE_DECIMALS, band_at, within_band
from wrtest_cli.lfd.problem import Problem, Solution
from wrtest_cli.model.scores import Scores, guard_score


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
    hypotheses: int
    filler: Filler
    scaling: Scaling
    tests: tuple[PairTest, ...]  # in the order of `pairs_of`
    guard: Guard

    def score(self, rows: Floats, scored: Flags | None = None, surprising: Flags | None = None) -> Scores:
        """`rows` are features, with NaN for gaps. Only those `scored` get a score, and those `surprising` are novel."""
        surprising = np.zeros(len(rows), bool) if surprising is None else surprising
        if scored is None or scored.all():
            return self._score(rows, surprising)
        scores = Scores.blank(len(rows), self.hypotheses)
        if self.guard.memory:  # it must see every row in its place
            scores.put(scored, self._score(rows, surprising)[scored])
        else:
            scores.put(scored, self._score(rows[scored], surprising[scored]))
        return scores

    def _score(self, rows: Floats, surprising: Flags) -> Scores:
        judged = self.guard.judge(rows)
        unlikeness = np.where(surprising, np.inf, judged.to_all)
        novel = unlikeness > self.guard.novel_at
        scores = replace(Scores.blank(len(rows), self.hypotheses), guard=guard_score(unlikeness), novel=novel)
        if not self.tests:
            return scores
        filled = np.ascontiguousarray(self.filler.fill(rows))
        scaled = self.scaling.apply(filled)
        for pair, test in enumerate(self.tests):
            # A row that the guard puts down to a fault must speak for it, or neither of the two would alarm.
            most = np.full(len(rows), np.inf)
            like_it = judged.like_fault == pair + 1
            most[like_it] = guard_score(judged.to_null[like_it])
            scores.pairs[:, pair] = test.score(filled, scaled, most)
        for fault in range(scores.faults):
            scores.lows[:, fault] = scores.pairs[:, fault]
            if novel.any():
                scores.lows[novel, fault] = self.tests[fault].lowest(scaled[novel])
        return scores
