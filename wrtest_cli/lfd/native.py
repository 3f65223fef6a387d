"""The native solver. See "The solver" in docs/method.md."""

from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.lfd.band import band_at
from wrtest_cli.lfd.certificate import certify, constant_certificate, least_favourable
from wrtest_cli.lfd.iteration import Iteration, typical_distance
from wrtest_cli.lfd.pricing import Pricing
from wrtest_cli.lfd.problem import NO_MOVES, Certificate, Problem, Solution
from wrtest_cli.progress import Progress, silent

MOST_ROUNDS = 200
COARSE_LEAST_POINTS = 1000
COARSE_TOLERANCE = 3e-3
_START_SCORE_LIMIT = 8.0


class NativeSolver:
    """Solves one pair of samples, at any radii and weights. Each solve starts from the one before."""

    def __init__(self, problem: Problem, progress: Progress = silent) -> None:
        self._pricing, self._progress = Pricing(problem), progress
        self._previous: Certificate | None = None

    def solve(self, problem: Problem, tolerance: float) -> Solution:
        """The best bounds found: within `tolerance` of each other, unless the rounds ran out."""
        state = Iteration(problem, self._pricing, *self._start(problem))
        certificate, lfds = constant_certificate(problem), least_favourable(problem, NO_MOVES)
        unit = sum(problem.weights) / 2
        for _ in range(MOST_ROUNDS):
            certificate = min(certificate, certify(problem, state.price(), state.prices), key=lambda found: found.risk)
            gap = certificate.risk - lfds.risk
            if gap <= tolerance:
                break
            self._progress("Solving", max(0.0, float(np.log(gap / 2 / unit) / np.log(tolerance / 2 / unit))))
            state.renew_arcs(gap)
            state.take_step(gap / unit, tolerance / unit)
            lfds = max(lfds, least_favourable(problem, state.plan()), key=lambda found: found.risk)
            if certificate.risk - lfds.risk <= tolerance:
                break
        self._previous = certificate
        return Solution(certificate, lfds)

    def _start(self, problem: Problem) -> tuple[Floats, Floats]:
        if self._previous is not None and self._previous.prices.all():
            return self._previous.ceilings, self._previous.prices
        if len(problem.mass) > COARSE_LEAST_POINTS:
            coarse = thinned(problem)
            found = NativeSolver(coarse).solve(coarse, COARSE_TOLERANCE * sum(problem.weights) / 2).certificate
            if found.prices.all():
                score = np.clip(
                    band_at(problem.points, coarse, found).midpoint, -_START_SCORE_LIMIT, _START_SCORE_LIMIT
                )
                return np.maximum(problem.loss.value(np.where(problem.side, score, -score)), 1e-6), found.prices
        return np.ones(len(problem.mass)), np.full(2, 1 / typical_distance(problem))


def thinned(problem: Problem) -> Problem:
    """The problem on a third of the points. A small sample stays whole."""
    first, second = (sample.take(evenly_spaced(len(sample), max(len(sample) // 3, 60))) for sample in problem.samples)
    return replace(problem, samples=(first, second))
