"""Turn any solver's rough output into bounds that hold exactly. See "The certificate" in docs/method.md."""

import numpy as np

from wrtest_cli.arrays import Floats, sum_by
from wrtest_cli.lfd.band import SCORE_STEP
from wrtest_cli.lfd.problem import Certificate, LeastFavourable, Plan, Problem


def certify(problem: Problem, ceilings: Floats, prices: Floats) -> Certificate:
    """The bounds that weak duality gives, for ceilings that no move between the samples exceeds."""
    # Printed scores are rounded, which can raise a loss ℓ by at most SCORE_STEP × (1 + ℓ).
    first, second = (
        (float(price * radius + problem.mass[span] @ ceilings[span]) + SCORE_STEP) * (1 + SCORE_STEP)
        for price, radius, span in zip(prices, problem.radii, problem.spans, strict=True)
    )
    return Certificate(ceilings, prices, (first, second), problem.weights[0] * first + problem.weights[1] * second)


def constant_certificate(problem: Problem) -> Certificate:
    """The best detector that ignores the data."""
    score = problem.loss.score(np.log(np.array(problem.weights[0] / problem.weights[1])))
    return certify(problem, problem.loss.value(np.where(problem.side, score, -score)), np.zeros(2))


def least_favourable(problem: Problem, plan: Plan) -> LeastFavourable:
    """Shrink a plan until it keeps every point's mass and both budgets, and see where the mass ends up."""
    size, side = len(problem.mass), problem.side[plan.source]
    moved = plan.mass * shrinkage(sum_by(plan.source, plan.mass, size), problem.mass)[plan.source]
    moved *= shrinkage(sum_by(side, moved * plan.length, 2), np.array(problem.radii))[side]
    masses = sum_by(side * size + plan.target, moved, 2 * size).reshape(2, size)
    stayed = np.maximum(problem.mass - sum_by(plan.source, moved, size), 0)
    for own, span in enumerate(problem.spans):
        masses[own, span] += stayed[span]
    risk = problem.loss.overlap(problem.weights[0] * masses[0], problem.weights[1] * masses[1]).sum()
    return LeastFavourable(masses, float(risk))


def shrinkage(used: Floats, allowed: Floats) -> Floats:
    return allowed / np.maximum(used, allowed)
