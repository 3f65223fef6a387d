"""The least type-II bound among detectors whose type-I bound is at most a cap."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.lfd.certificate import certify
from wrtest_cli.lfd.problem import Certificate, Problem, Solution, Solver

_MOST_SOLVES = 60
_BRACKET_FACTOR = 4.0
_HALVINGS = 30
_INSIDE = 1 - 1e-9  # aim just under the cap, so that rounding cannot break it


@dataclass(frozen=True)
class Cap:
    level: float
    type1: Callable[[Problem, Certificate], float]  # the bound that is capped

    def holds(self, problem: Problem, certificate: Certificate) -> bool:
        return self.type1(problem, certificate) <= self.level * _INSIDE


def solve_capped(problem: Problem, cap: Cap, solver: Solver, tolerance: float) -> tuple[Problem, Solution]:
    """Search the weights (w, 1), then mix the certificates on either side of the cap: a mix is a certificate too.

    Returns the problem with the weights under which the mix is optimal, to within its gap.
    """
    solved: list[tuple[Problem, Solution]] = []
    within: list[Certificate] = []
    beyond: list[Certificate] = []
    weight = 1.0
    best = None
    for _ in range(_MOST_SOLVES):
        weighted = replace(problem, weights=(weight, 1.0))
        solution = solver.solve(weighted, tolerance / 3)
        solved.append((weighted, solution))
        (within if cap.holds(problem, solution.certificate) else beyond).append(solution.certificate)
        if not within and not rejects_any(weighted, solution):  # still more weight could only reject less
            break
        if not (within and beyond):
            weight *= _BRACKET_FACTOR if beyond else 1 / _BRACKET_FACTOR
            continue
        below = min(within, key=lambda found: found.bounds[1])
        above = min(beyond, key=lambda found: found.bounds[0])
        share = _largest_share(problem, cap, below, above)
        mixes = [(trial, Solution(_mixed(trial, below, above, share), own.lfds)) for trial, own in solved]
        best = min(mixes, key=lambda mix: mix[1].gap)
        rise = above.bounds[0] - below.bounds[0]
        fall = below.bounds[1] - above.bounds[1]
        if best[1].gap <= tolerance or rise <= 0 or fall <= 0:
            break
        weight = fall / rise  # at which the two are equally good
    return best or solved[-1]


def _mixed(problem: Problem, below: Certificate, above: Certificate, share: float) -> Certificate:
    ceilings = below.ceilings + share * (above.ceilings - below.ceilings)
    return certify(problem, ceilings, below.prices + share * (above.prices - below.prices))


def _largest_share(problem: Problem, cap: Cap, below: Certificate, above: Certificate) -> float:
    """How much of `above` the cap allows in a mix."""
    share = 0.0
    for halving in range(1, _HALVINGS + 1):
        trial = share + 0.5**halving
        if cap.holds(problem, _mixed(problem, below, above, trial)):
            share = trial
    return share


def rejects_any(problem: Problem, solution: Solution) -> bool:
    """Whether the detector rejects the null at any point of the second sample."""
    return bool(np.min(solution.certificate.ceilings[problem.spans[1]]) < 1 - 1e-3)


def smallest_useful_cap(problem: Problem, useless: Cap, solver: Solver, tolerance: float) -> float | None:
    """To two digits, the least cap under which some row of the second sample is rejected."""

    def is_useful(level: float) -> bool:
        cap = replace(useless, level=level)
        weighted, solution = solve_capped(problem, cap, solver, tolerance)
        return rejects_any(weighted, solution) and cap.holds(weighted, solution.certificate)

    two_digits = [digits / 10.0**places for places in range(7, 1, -1) for digits in range(10, 100)]
    levels = [level for level in two_digits if level > useless.level]
    at = bisect_left(levels, True, key=is_useful)
    return levels[at] if at < len(levels) else None
