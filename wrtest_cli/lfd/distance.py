"""The Wasserstein-1 distance between two samples, by the same working-set method."""

import numpy as np

from wrtest_cli.arrays import Floats, distinct_rows, sum_by
from wrtest_cli.lfd.iteration import Iteration, typical_distance
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.native import COARSE_LEAST_POINTS, MOST_ROUNDS, thinned
from wrtest_cli.lfd.nearest import cheapest, nearest
from wrtest_cli.lfd.norms import lengths
from wrtest_cli.lfd.pricing import Pricing
from wrtest_cli.lfd.problem import Empirical, Plan, Problem

_COARSE_PRECISION = 0.02


def wasserstein(first: Empirical, second: Empirical, norm: str, precision: float = 1e-4) -> float:
    """A lower bound on W1, within the share `precision` of it."""
    points = np.vstack([first.points, second.points])
    kept, inverse = distinct_rows(points)
    surplus = sum_by(inverse, np.concatenate([first.mass, -second.mass]))
    order = np.argsort(kept)
    return transport_cost(points[kept[order]], surplus[order], norm, precision)


def transport_cost(points: Floats, surplus: Floats, norm: str, precision: float) -> float:
    """W1 between two distributions on distinct points, which depends only on their difference `surplus`."""
    if points.shape[1] == 1:
        order = np.argsort(points[:, 0])
        return float(np.abs(np.cumsum(surplus[order])[:-1]) @ np.diff(points[order, 0]))
    giving, taking = surplus > 1e-15, surplus < -1e-15
    if not (giving.any() and taking.any()):
        return 0.0
    first, second = (Empirical(points[side], surplus[side] / surplus[side].sum()) for side in (giving, taking))
    problem = Problem((first, second), (1.0, 1.0), LOSSES["hinge"], norm)  # the radii play no part
    typical = float(np.mean(nearest(first.points[:: 1 + len(first) // 64], second.points, norm)[0]))
    if not typical:  # the points differ by less than a distance can show
        return 0.0
    price = 1 / np.sqrt(typical_distance(problem) * typical)
    return float(surplus[giving].sum()) * _solve(problem, price, precision)[0]


def _solve(problem: Problem, price: float, precision: float) -> tuple[float, Floats]:
    """The lower bound, and the ceilings that prove it: their mean is 2 − price × W1."""
    pricing, prices = Pricing(problem), np.full(2, price)
    state = Iteration(problem, pricing, _start(problem, price), prices, transport=True)
    lower, upper, proof = 0.0, np.inf, state.ceilings
    for round_number in range(MOST_ROUNDS):
        ceilings = state.price()
        if (found := float(2 - problem.mass @ ceilings) / price) > lower:
            lower, proof = found, ceilings
        if upper - lower <= precision * lower:
            break
        if round_number == 0:
            state.ceilings = ceilings
        gap = min((upper - lower) * price, 1.0)
        state.renew_arcs(gap)
        state.take_step(gap, precision * lower * price)
        upper = min(upper, _completed_cost(problem, state.matching()))
    return lower, proof


def _start(problem: Problem, price: float) -> Floats:
    if len(problem.mass) <= COARSE_LEAST_POINTS:
        return np.ones(len(problem.mass))
    coarse = thinned(problem)
    ceilings = _solve(coarse, price, _COARSE_PRECISION)[1]
    first, second = (
        cheapest(problem.points, sample.points, problem.norm, ceilings[span], price)[0]
        for sample, span in zip(coarse.samples, coarse.spans, strict=True)
    )
    return 1 + np.where(problem.side, second - first, first - second) / 2


def _completed_cost(problem: Problem, matched: Plan) -> float:
    """An upper bound: the matching's cost, and that of sending whatever it leaves over through one central point."""
    size = len(problem.mass)
    left = problem.mass - sum_by(matched.source, matched.mass, size) - sum_by(matched.target, matched.mass, size)
    centre = np.median(problem.points[:: 1 + size // 15], axis=0)
    return float(matched.mass @ matched.length + np.maximum(left, 0) @ lengths(problem.points - centre, problem.norm))
