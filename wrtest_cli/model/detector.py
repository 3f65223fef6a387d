"""From features to certified scores."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.features.gaps import Filler
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.guard.protocol import Guard
from wrtest_cli.guides.blend import Blend
from wrtest_cli.lfd.band import SCORE_DECIMALS, band_at
from wrtest_cli.lfd.problem import Problem, Solution
from wrtest_cli.model.scores import Scores, guard_score


@dataclass(frozen=True)
class PairTest:
    problem: Problem
    solution: Solution
    guide: Blend | None  # without one, the score is the band's midpoint

    def score(self, rows: Floats, scaled: Floats, most: Floats | float) -> tuple[Floats, Floats]:
        """The scores, and the band's low ends. The guide's word counts for at most `most`."""
        band = band_at(scaled, self.problem, self.solution.certificate)
        score = band.midpoint
        if self.guide:
            score = np.clip(np.minimum(self.guide.score(rows, self.problem.loss), most), band.low, band.high)
        return score.round(SCORE_DECIMALS) + 0.0, band.low.round(SCORE_DECIMALS) + 0.0


@dataclass(frozen=True)
class Detector:
    hypotheses: int
    filler: Filler
    scaling: Scaling
    tests: tuple[PairTest, ...]  # in the order of `pairs_of`
    guard: Guard

    def score(self, rows: Floats, scored: Flags | None = None) -> Scores:
        """`rows` are features, with NaN for gaps. Only those marked `scored` get a score."""
        if scored is None or scored.all():
            return self._score(rows)
        scores = Scores.blank(len(rows), self.hypotheses)
        # A guard with a memory must see every row in its place.
        scores.put(scored, self._score(rows)[scored] if self.guard.memory else self._score(rows[scored]))
        return scores

    def _score(self, rows: Floats) -> Scores:
        judged = self.guard.judge(rows)
        scores = Scores.blank(len(rows), self.hypotheses)
        if self.tests:
            filled = np.ascontiguousarray(self.filler.fill(rows))
            scaled = self.scaling.apply(filled)
        for pair, test in enumerate(self.tests):
            if pair < scores.faults:
                # A row that the guard puts down to a fault must speak for it, or neither of the two would alarm.
                most = np.full(len(rows), np.inf)
                own = judged.like_fault == pair + 1
                most[own] = guard_score(judged.to_null[own])
                scores.pairs[:, pair], scores.lows[:, pair] = test.score(filled, scaled, most)
            else:
                scores.pairs[:, pair], _ = test.score(filled, scaled, np.inf)
        return replace(scores, guard=guard_score(judged.to_all), novel=judged.to_all > self.guard.novel_at)
