"""From rows to certified scores."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.guard.distance import Novelty
from wrtest_cli.guides.kernel import Guide
from wrtest_cli.lfd.band import SCORE_DECIMALS, band_at
from wrtest_cli.lfd.problem import Problem, Sample, Solution
from wrtest_cli.parallel import map_blocks

_BLOCK_ROWS = 1 << 15
_BLOCK_VALUES = 1 << 20


def pairs_of(hypotheses: int) -> list[tuple[int, int]]:
    """The order of pairs everywhere. The null's come first."""
    return list(combinations(range(hypotheses), 2))


@dataclass(frozen=True)
class PairTest:
    problem: Problem
    solution: Solution
    guide: Guide | None  # without one, the score is the band's midpoint


@dataclass(frozen=True)
class Scores:
    """One row for each input row, NaN where it had no score."""

    pairs: Floats  # φ of each pair
    lows: Floats  # the band's low end, for the null's pairs
    novel: Flags

    def __len__(self) -> int:
        return len(self.novel)

    def __getitem__(self, chosen: Ints | Flags | slice) -> "Scores":
        return Scores(self.pairs[chosen], self.lows[chosen], self.novel[chosen])

    @property
    def hypotheses(self) -> int:
        return int(self.lows.shape[1]) + 1

    @property
    def null(self) -> Floats:
        return null_score(self.pairs, self.hypotheses)

    @staticmethod
    def joined(parts: "list[Scores]") -> "Scores":
        return Scores(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("pairs", "lows", "novel")))


def null_score(pairs: Floats, hypotheses: int) -> Floats:
    """The least of the null's pairwise scores."""
    return np.asarray(pairs[:, : hypotheses - 1].min(axis=1))


def decide(pairs: Floats, hypotheses: int, cut: float = 0.0) -> Ints:
    """The hypothesis whose worst pairwise score is best, with the null's scores measured from `cut`."""
    if hypotheses == 2:
        return (pairs[:, 0] < cut).astype(np.int64)
    margins = np.full((hypotheses, len(pairs)), np.inf)
    for score, (first, second) in zip(pairs.T, pairs_of(hypotheses), strict=True):
        margin = score - cut if first == 0 else score
        margins[first], margins[second] = np.minimum(margins[first], margin), np.minimum(margins[second], -margin)
    return np.asarray(margins.argmax(axis=0))


def likeliest_fault(pairs: Floats, hypotheses: int) -> Ints:
    """The decision among the faults alone."""
    return 1 + decide(pairs[:, hypotheses - 1 :], hypotheses - 1)


@dataclass(frozen=True)
class Detector:
    scaling: Scaling
    samples: tuple[Sample, ...]  # scaled
    tests: tuple[PairTest, ...]
    novelty: Novelty

    @property
    def norm(self) -> str:
        return self.tests[0].problem.norm

    @property
    def error_bounds(self) -> list[float]:
        """For each hypothesis, the sum of its own side of each pair's bound."""
        bounds = [0.0] * len(self.samples)
        for test, pair in zip(self.tests, pairs_of(len(bounds)), strict=True):
            for hypothesis, bound in zip(pair, test.solution.certificate.bounds, strict=True):
                bounds[hypothesis] += bound
        return bounds

    def score(self, rows: Floats) -> Scores:
        """Each row's score depends on that row alone. Rows that hold NaN get none."""
        size = min(_BLOCK_ROWS, max(_BLOCK_VALUES // rows.shape[1], 512))
        return Scores.joined(map_blocks(lambda block: self._score_block(rows[block]), len(rows), size))

    def _score_block(self, rows: Floats) -> Scores:
        pairs, lows = np.full((len(rows), len(self.tests)), np.nan), np.full((len(rows), len(self.samples) - 1), np.nan)
        novel, missing = np.zeros(len(rows), bool), np.isnan(rows)
        whole = ~missing.any(axis=1) if missing.any() else slice(None)
        rows = np.ascontiguousarray(rows[whole])
        scaled, reach = self.scaling.apply(rows), np.full(len(rows), np.inf)
        for index, test in enumerate(self.tests):
            problem = test.problem
            band = band_at(scaled, problem, test.solution.certificate)
            score = np.clip(test.guide.score(rows, problem.loss), band.low, band.high) if test.guide else band.midpoint
            pairs[whole, index], reach = score, np.minimum(reach, band.reach)
            if index < lows.shape[1]:
                lows[whole, index] = band.low
        novel[whole] = self.novelty.flags(rows, scaled, reach, self.samples, self.norm)
        return Scores(pairs.round(SCORE_DECIMALS) + 0.0, lows.round(SCORE_DECIMALS) + 0.0, novel)
