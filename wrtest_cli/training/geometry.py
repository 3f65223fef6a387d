"""Samples as the solver sees them: scaled, with repeats merged. It is made afresh for each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, evenly_spaced
from wrtest_cli.features.scaling import Scaling, fit_scaling, tamed
from wrtest_cli.guard.distance import Novelty
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.norms import lengths
from wrtest_cli.lfd.problem import Problem, Sample, distinct_rows, merge_repeats
from wrtest_cli.lfd.search import prepare_search
from wrtest_cli.model.detector import Detector, PairTest, pairs_of
from wrtest_cli.training.options import FitOptions

_NOVELTY_ROWS = 1000


@dataclass(frozen=True)
class Geometry:
    scaling: Scaling
    samples: tuple[Sample, ...]
    point_rows: tuple[Ints, ...]
    novelty: Novelty

    def problems(self, radii: Sequence[float], options: FitOptions) -> list[Problem]:
        loss = LOSSES[options.loss]
        return [
            Problem(
                (self.samples[k], self.samples[m]), (radii[k], radii[m]), loss, options.norm, options.pair_weights(k, m)
            )
            for k, m in pairs_of(len(self.samples))
        ]

    def detector(self, tests: Sequence[PairTest]) -> Detector:
        return Detector(self.scaling, self.samples, tuple(tests), self.novelty)


def fit_geometry(samples: Sequence[Floats], options: FitOptions) -> Geometry:
    scaling = fit_scaling(samples, options.scale)
    merged, point_rows = zip(*(merge_repeats(scaling.apply(rows)) for rows in samples), strict=True)
    constant = np.flatnonzero(np.all([(rows == samples[0][0]).all(axis=0) for rows in samples], axis=0))
    spaced = tamed([rows[evenly_spaced(len(rows), _NOVELTY_ROWS)] for rows in samples])
    distance = _novel_distance([scaling.apply(rows) for rows in spaced], options.norm)
    return Geometry(scaling, merged, point_rows, Novelty(distance, constant, samples[0][0, constant]))


def _novel_distance(samples: list[Floats], norm: str) -> float:
    """A multiple of the widest spacing between a sample's points, plus a few standard deviations of one column."""
    distinct = [rows[distinct_rows(rows)[0]] for rows in samples]
    multiple = 2 + 10 / np.sqrt(sum(map(len, distinct)))  # few points show little of the tails
    distances = []
    for points in [points for points in distinct if len(points) > 1] or [np.vstack(distinct)]:
        spacing = -prepare_search(points, points, norm).best(np.zeros(len(points)), 1.0, count=2).gain[:, 1]
        radius = np.mean(lengths(points - points.mean(axis=0), norm))
        width = max(np.quantile(spacing, 0.998), radius) if radius else 0.0
        distances.append(multiple * width + 3 * np.sqrt(points.var(axis=0).mean()))
    return float(max(distances))
