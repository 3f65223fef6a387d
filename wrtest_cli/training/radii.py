"""The least radii whose bounds cover the held-out errors. See "Radii" in docs/method.md."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.lfd.error_bound import covering_radius, worst_error
from wrtest_cli.lfd.nearest import nearest
from wrtest_cli.lfd.problem import Solution
from wrtest_cli.lfd.solve import new_solver
from wrtest_cli.model.bounds import clearances
from wrtest_cli.parallel import imap
from wrtest_cli.stats.outliers import winsorised
from wrtest_cli.training.geometry import Geometry
from wrtest_cli.training.options import Radii

ROUGH_TOLERANCE = 3e-3  # a rough solve still has a true band, and errs no differently
_MOST_STEPS = 8
_AIM = 0.012  # above each target
_CLOSE_ENOUGH = 0.012
_LARGEST_TARGET = 0.95
_LARGEST_STEP = 4.0
_LEAST_SHARE = 0.02  # of the largest radius
_SHORTFALL_COST = 5.0  # against an excess of the same size


class RadiusSearch:
    """A bound depends on the radii twice: through the budget, and through the band that they give.

    Each step solves for the band, and then reads off the budget at which each bound would meet its target.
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

    def cover(self, targets: Sequence[float], start: Radii) -> Radii:
        aims = np.minimum(np.add(targets, _AIM), _LARGEST_TARGET)
        masses = [centre.mass for centre in self._geometry.centres]
        radii = np.array(start)
        best, least_miss = radii, np.inf
        for _ in range(_MOST_STEPS):
            found = self._clearances(tuple(radii.tolist()))
            if found is None:
                radii = radii / 2
                best = best if least_miss < np.inf else radii
                continue
            excess = np.array(list(map(worst_error, found, masses, radii, strict=True))) - aims
            miss = float(np.sum(np.maximum(excess, -_SHORTFALL_COST * (excess + _AIM))))
            if miss < least_miss:
                best, least_miss = radii, miss
            if np.abs(excess).max() <= _CLOSE_ENOUGH:
                best = radii
                break
            radii = _towards(radii, np.array(list(map(covering_radius, found, masses, aims, strict=True))))
        return tuple(best.tolist())

    def _clearances(self, radii: Radii) -> list[Floats] | None:
        """None if some pair's balls overlap."""
        problems = self._geometry.problems(radii)

        def solve(pair: int) -> Solution:
            return self._solvers[pair].solve(problems[pair], ROUGH_TOLERANCE * min(problems[pair].weights))

        solutions = [solve(0)] if len(problems) == 1 else imap(solve, range(len(problems)))
        solved = [(problem, solution.certificate) for problem, solution in zip(problems, solutions, strict=True)]
        if any(certificate.risk > 0.98 * problem.constant_risk for problem, certificate in solved):
            return None
        return clearances(solved, len(radii), self._from_guard)


def _towards(radii: Floats, wanted: Floats) -> Floats:
    """The shares follow at once. The total goes half way, since the band moves with it."""
    wanted = np.maximum(wanted, _LEAST_SHARE * radii.max())
    growth = np.clip(wanted.sum() / radii.sum(), _LARGEST_STEP**-2, _LARGEST_STEP**2) ** 0.6
    return np.asarray(wanted / wanted.sum() * radii.sum() * growth)
