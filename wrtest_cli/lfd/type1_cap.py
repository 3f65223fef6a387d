"""The least type-II bound among detectors whose type-I bound is at most a cap."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from wrtest_cli.lfd.certificate import certify
from wrtest_cli.lfd.problem import Problem, Solution, Solver

_MOST_SOLVES = 60
_BRACKET_FACTOR = 4.0
_INSIDE = 1 - 1e-9  # aim just under the cap, so that rounding cannot break it


def solve_capped(problem: Problem, cap: float, solver: Solver, tolerance: float) -> tuple[Problem, Solution]:
    """Search the weights (w, 1), then mix the detectors on either side of the cap: both bounds are convex in them.

    With r1 at the cap, the gap of the weighted problem is the gap in r2, so the solution certifies itself.
    """
    solved: list[tuple[Problem, Solution]] = []
    weight, best = 1.0, None
    for _ in range(_MOST_SOLVES):
        weighted = replace(problem, weights=(weight, 1.0))
        solved.append((weighted, solver.solve(weighted, tolerance / 3)))
        certificates = [solution.certificate for _, solution in solved]
        within = [found for found in certificates if found.bounds[0] <= cap * _INSIDE]
        beyond = [found for found in certificates if found.bounds[0] > cap * _INSIDE]
        if not (within and beyond):
            weight *= _BRACKET_FACTOR if beyond else 1 / _BRACKET_FACTOR
            continue
        below, above = min(within, key=lambda c: c.bounds[1]), min(beyond, key=lambda c: c.bounds[0])
        rise = above.bounds[0] - below.bounds[0]
        share = (cap * _INSIDE - below.bounds[0]) / rise
        tightest, solution = max(solved, key=lambda pair: pair[1].lfds.risk - pair[0].weights[0] * cap)
        ceilings = below.ceilings + share * (above.ceilings - below.ceilings)
        mixed = certify(tightest, ceilings, below.prices + share * (above.prices - below.prices))
        best = tightest, Solution(mixed, solution.lfds)
        chord = (below.bounds[1] - above.bounds[1]) / rise
        if best[1].gap <= tolerance or chord <= 0:
            break
        weight = chord
    return best or solved[-1]


def rejects_any(problem: Problem, solution: Solution) -> bool:
    """Whether the detector rejects the null at any point of the second sample."""
    return bool(np.min(solution.certificate.ceilings[problem.spans[1]]) < 1 - 1e-3)


def smallest_useful_cap(problem: Problem, useless: float, solver: Solver, tolerance: float) -> float | None:
    """To two digits, the least cap under which some row of the second sample is rejected."""
    caps = [
        cap for power in range(-6, 0) for digits in range(10, 100) if (cap := digits / 10.0 ** (1 - power)) > useless
    ]
    at = bisect_left(caps, True, key=lambda cap: rejects_any(*solve_capped(problem, cap, solver, tolerance)))
    return caps[at] if at < len(caps) else None
