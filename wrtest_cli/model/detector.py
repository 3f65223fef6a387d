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

    def score(self, rows: Floats, scaled: Floats) -> tuple[Floats, Floats]:
        """The scores, and the band's low ends."""
        band = band_at(scaled, self.problem, self.solution.certificate)
        score = np.clip(self.guide.score(rows, self.problem.loss), band.low, band.high) if self.guide else band.midpoint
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
        scores = Scores.blank(len(rows), self.hypotheses)
        if self.tests:
            filled = np.ascontiguousarray(self.filler.fill(rows))
            scaled = self.scaling.apply(filled)
        for pair, test in enumerate(self.tests):
            scores.pairs[:, pair], low = test.score(filled, scaled)
            if pair < scores.faults:
                scores.lows[:, pair] = low
        unlikeness = self.guard.unlikeness(rows, suspected=scores.pairs[:, : scores.faults] < 0)
        return replace(scores, guard=guard_score(unlikeness), novel=unlikeness > self.guard.novel_at)
