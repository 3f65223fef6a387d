"""From features to certified scores."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.features.gaps import Filler
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.guides.blend import Blend
from wrtest_cli.lfd.band import SCORE_DECIMALS, band_at, within_band
from wrtest_cli.lfd.problem import Problem, Solution
from wrtest_cli.model.scores import Scores, guard_score
from wrtest_cli.novelty.protocol import Guard, Judgement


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

    def score(self, rows: Floats) -> Scores:
        """`rows` are features, with NaN for gaps."""
        return self._score(rows, self.guard.judge(rows), np.zeros(len(rows), bool))

    def score_some(self, rows: Floats, ages: Ints | None, chosen: Flags, surprising: Flags) -> Scores:
        """Of the chosen rows. The others are only their past, and those `surprising` are novel."""
        own = slice(None) if chosen.all() else chosen
        if self.guard.memory:  # it must see every row in its place
            to_null, to_all, like_fault = self.guard.judge(rows, ages)
            return self._score(rows[own], Judgement(to_null[own], to_all[own], like_fault[own]), surprising[own])
        rows = rows[own]
        return self._score(rows, self.guard.judge(rows), surprising[own])

    def _score(self, rows: Floats, judged: Judgement, surprising: Flags) -> Scores:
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
