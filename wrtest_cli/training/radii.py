"""The radii at which each certified bound meets its target. See "Radii" in docs/method.md."""

import time
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_UP, Context

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.lfd.certificate import certify
from wrtest_cli.lfd.error_bound import covering_radius
from wrtest_cli.lfd.nearest import nearest
from wrtest_cli.lfd.problem import Problem, Solution
from wrtest_cli.lfd.solve import Goal, is_useful, new_solver, solve_roughly
from wrtest_cli.model.bounds import clearances
from wrtest_cli.parallel import imap
from wrtest_cli.stats.outliers import winsorised
from wrtest_cli.training.bands import Bands
from wrtest_cli.training.geometry import Geometry
from wrtest_cli.training.options import Radii

_MOST_STEPS = 12  # three are usual
_LARGEST_TARGET = 0.95
_LEAST_SHARE = 0.02  # of the largest radius: a bound that is too high at any radius must still speak of some ball
_LARGEST_FACTOR = 4.0  # by which one step changes a radius
_NEAR = 0.05  # radii within this share of each other nearly share a band
_DIGITS = 6


class RadiusSearch:
    """A bound depends on the radii twice: through the budget, and through the band that they give.

    Each step solves for the band, and reads off the budgets at which its bounds would equal their targets. The search
    ends at a band that is optimal for those very budgets, so the bounds are exact however it came there.
    """

    def __init__(self, geometry: Geometry, from_guard: Floats) -> None:
        self._geometry = geometry
        self._from_guard = from_guard
        self._solvers = [new_solver(problem) for problem in geometry.problems((1.0,) * len(geometry.centres))]

    def first_guess(self, targets: Sequence[float]) -> Radii:
        """As if that share of each sample went half way to the nearest point of another."""
        centres = self._geometry.centres
        distances = []
        for own in centres:
            others = np.vstack([other.points for other in centres if other is not own])
            some = own.points[evenly_spaced(len(own), 100)]
            distances.append(np.median(nearest(some, others, self._geometry.options.norm)[0]))
        spread = np.mean([points.std(axis=0).mean() for points in winsorised([own.points for own in centres])])
        return tuple((np.multiply(targets, np.maximum(distances, spread / 4 or 1.0)) / 2).tolist())

    def cover(self, targets: Sequence[float], start: Radii, tolerance: float) -> Bands | None:
        """None if no radius gives a useful detector. Where the bounds jump past their targets, the nearest bands."""
        radii = _rounded_up(np.array(start))
        pace = 1.0  # the share of the way to the budgets that a step goes, in ratios
        last_move = np.zeros(len(radii))
        proposer = None  # the last bands, if these radii are their budgets
        least_miss, nearest_bands = np.inf, None
        for _ in range(_MOST_STEPS):
            bands = self._solve(radii, tolerance)
            if bands and proposer and (restated := _restated(proposer, bands, tolerance)):
                return restated
            budgets = self._budgets(bands, targets) if bands else radii / _LARGEST_FACTOR
            move = np.log(budgets / radii)
            miss = float(np.abs(move).max())
            if bands and miss < least_miss:
                least_miss, nearest_bands = miss, bands
            if move @ last_move < -(last_move @ last_move) / 2:  # the last step overshot by over half
                pace /= 2
            last_move = move
            if (pace == 1 or miss < _NEAR * pace) and miss <= np.log(_LARGEST_FACTOR):
                radii, proposer = budgets, bands
            else:
                factors = np.clip(np.exp(pace * move), 1 / _LARGEST_FACTOR, _LARGEST_FACTOR)
                radii, proposer = _rounded_up(radii * factors), None
        return nearest_bands

    def _solve(self, radii: Floats, tolerance: float) -> Bands | None:
        """None if some pair has no useful detector, or none that is within the tolerance."""
        started = time.perf_counter()
        problems = self._geometry.problems(tuple(radii.tolist()))
        goal = Goal(tolerance / 2)  # leaves half the gap for `_restated`

        def solve(pair: int) -> tuple[Problem, Solution]:
            return solve_roughly(problems[pair], goal, self._solvers[pair])

        solved = [solve(0)] if len(problems) == 1 else list(imap(solve, range(len(problems))))
        if not all(is_useful(problem, solution, goal) and solution.gap <= tolerance for problem, solution in solved):
            return None
        return Bands(tuple(radii.tolist()), solved, time.perf_counter() - started)

    def _budgets(self, bands: Bands, targets: Sequence[float]) -> Floats:
        certificates = [(problem, solution.certificate) for problem, solution in bands.solved]
        found = clearances(certificates, len(targets), self._from_guard)
        masses = [centre.mass for centre in self._geometry.centres]
        budgets = np.array(list(map(covering_radius, found, masses, np.minimum(targets, _LARGEST_TARGET), strict=True)))
        return _rounded_up(np.maximum(budgets, _LEAST_SHARE * (budgets.max() or max(bands.radii))))


def _rounded_up(radii: Floats) -> Floats:
    """So that no bound falls short of its target, and no CPU's own last digit reaches the solver."""
    context = Context(prec=_DIGITS, rounding=ROUND_UP)
    return np.array([float(context.create_decimal(radius * (1 + 1e-9))) for radius in radii.tolist()])


def _restated(earlier: Bands, later: Bands, tolerance: float) -> Bands | None:
    """The earlier bands at the later radii, if the later lower bounds show that they are optimal there too."""
    solved = []
    for (_, old), (problem, new) in zip(earlier.solved, later.solved, strict=True):
        certificate = certify(problem, old.certificate.ceilings, old.certificate.prices)
        solved.append((problem, Solution(certificate, new.lfds)))
    return replace(later, solved=solved) if all(solution.gap <= tolerance for _, solution in solved) else None
