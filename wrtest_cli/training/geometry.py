"""Samples as the solver sees them: scaled, with repeats merged. It is made afresh for each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, evenly_spaced
from wrtest_cli.features.scaling import Scaling, fit_scaling
from wrtest_cli.lfd.error_bound import band_clearance, worst_error
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.problem import Certificate, Empirical, Problem, merge_repeats
from wrtest_cli.lfd.solve import Goal
from wrtest_cli.lfd.type1_cap import Cap
from wrtest_cli.model.scores import pairs_of
from wrtest_cli.training.options import FitOptions, Radii


@dataclass(frozen=True)
class Geometry:
    scaling: Scaling
    centres: tuple[Empirical, ...]  # of each hypothesis's ball
    point_rows: tuple[Ints, ...]  # the first row at each of its points
    sizes: tuple[int, ...]  # how many rows each was made from
    options: FitOptions

    def problems(self, radii: Radii) -> list[Problem]:
        options = self.options
        return [
            Problem(
                samples=(self.centres[first], self.centres[second]),
                radii=(radii[first], radii[second]),
                loss=LOSSES[options.loss],
                norm=options.norm,
                weights=options.pair_weights(first, second),
            )
            for first, second in pairs_of(len(self.centres))
        ]

    def goals(self, tolerance: float, solver: str = "native", from_guard: Floats | None = None) -> list[Goal]:
        """For each pair. A cap applies to the null's worst error, in which the guard's clearance counts too."""

        def null_error(problem: Problem, certificate: Certificate) -> float:
            clearance = band_clearance(problem, certificate, side=0)
            clearance = clearance if from_guard is None else np.minimum(clearance, from_guard)
            return worst_error(clearance, problem.samples[0].mass, problem.radii[0])

        levels = [self.options.pair_cap(first, len(self.centres)) for first, _ in pairs_of(len(self.centres))]
        return [Goal(tolerance, Cap(level, null_error) if level else None, solver) for level in levels]


def fit_geometry(samples: Sequence[Floats], most_rows: int, fixed_spreads: Floats, options: FitOptions) -> Geometry:
    """The samples must hold no gaps."""
    chosen = [evenly_spaced(len(rows), most_rows) for rows in samples]
    samples = [rows[own] for rows, own in zip(samples, chosen, strict=True)]
    scaling = fit_scaling(samples, options.scale, fixed_spreads)
    merged = [merge_repeats(scaling.apply(rows)) for rows in samples]
    point_rows = tuple(own[first_rows] for own, (_, first_rows) in zip(chosen, merged, strict=True))
    return Geometry(scaling, tuple(centre for centre, _ in merged), point_rows, tuple(map(len, samples)), options)
