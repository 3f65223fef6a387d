"""One pass over all pairs: ceilings that hold exactly, and the arcs most worth adding."""

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.lfd.newton_kernels import fill_opposite
from wrtest_cli.lfd.problem import Problem
from wrtest_cli.lfd.search import Matches, prepare_search

ARCS_OUT = 4  # proposed for each point in a round
ARCS_IN = 2


def opposite(problem: Problem, ceilings: Floats) -> Floats:
    out = np.empty(len(ceilings))
    fill_opposite(problem.loss.code, ceilings, out)
    return out


class Pricing:
    """Depends on the samples and the norm alone, so solves at other radii or weights can share it."""

    def __init__(self, problem: Problem) -> None:
        first, second = (sample.points for sample in problem.samples)
        self._searches = (
            prepare_search(first, second, problem.norm, repeated=True),
            prepare_search(second, first, problem.norm, repeated=True),
        )

    def repair(
        self, problem: Problem, ceilings: Floats, prices: Floats, least: Floats, margin: float = np.inf
    ) -> tuple[Floats, Ints]:
        """The lowest ceilings above `least` that no move exceeds, and each point's best moves, as pairs of points.

        A move that gains less than `least` − `margin` is not worth proposing.

        The second sample is repaired against the first one's new ceilings. That keeps the first one's repair valid,
        since either its ceilings only rise or, for a linear loss, both directions are the same constraint.
        """
        repaired, pairs = ceilings.copy(), []
        for side in problem.lighter_first:
            own, other = problem.spans[side], problem.spans[1 - side]
            reward = opposite(problem, repaired[other])
            found = self._searches[side].best(reward, float(prices[side]), ARCS_OUT, least[own] - margin)
            repaired[own] = np.maximum(found.gain[:, 0], least[own])
            pairs.append(_pairs(problem, side, found))
        return repaired, np.hstack(pairs)

    def suppliers(self, problem: Problem, ceilings: Floats, prices: Floats) -> Ints:
        """For each point, those of the other sample whose mass would reach it most cheaply."""
        found = (
            self._searches[side].best(-ceilings[problem.spans[1 - side]], float(prices[1 - side]), ARCS_IN)
            for side in (0, 1)
        )
        return np.hstack([_pairs(problem, side, matches) for side, matches in enumerate(found)])


def _pairs(problem: Problem, side: int, found: Matches) -> Ints:
    """Two rows: the first sample's point and the second's."""
    filled = found.index >= 0
    pairs = [np.nonzero(filled)[0] + problem.spans[side].start, found.index[filled] + problem.spans[1 - side].start]
    return np.array(pairs[::-1] if side else pairs)
