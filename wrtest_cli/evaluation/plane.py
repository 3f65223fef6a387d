"""A model as it looks in one plane, or along its one feature: samples, scores and least favourable distributions."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, evenly_spaced
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.model.bounds import row_rule
from wrtest_cli.model.model import FittedModel
from wrtest_cli.stats.outliers import LARGEST, winsorised

_MOST_POINTS = 1500
_GRID = 120
_GRID_VALUES = 5e6
_LINE_POINTS = 600


@dataclass(frozen=True)
class Projection:
    """Every position has one or two coordinates."""

    labels: list[str]
    samples: list[Floats]  # each hypothesis's positions
    lfd_positions: Floats  # of the first pair's points
    lfd_masses: Floats  # p1 and p2; no rows where no fault was taught
    grid: Floats  # coordinate × the grid's shape
    scores: Floats  # on the grid, measured from the cut. NaN where a score needs the rows before
    decisions: Ints


def project(model: FittedModel) -> Projection:
    balls = [hypothesis.ball.features for hypothesis in model.hypotheses]
    samples = winsorised([points[evenly_spaced(len(points), _MOST_POINTS)] for points in balls])
    origin, down, up, labels = _plane(model, samples)
    flat = [(rows - origin) @ down for rows in samples]
    low, high = np.vstack(flat).min(axis=0), np.vstack(flat).max(axis=0)
    margin = np.where(high > low, (0.08 if model.faults else 0.3) * (high - low), 1.0)
    steps = _LINE_POINTS if len(low) == 1 else int(np.clip(np.sqrt(_GRID_VALUES / len(origin)), 20, _GRID))
    grid = np.array(np.meshgrid(*np.linspace(low - margin, high + margin, steps).T))
    on_grid = origin + grid.reshape(len(grid), -1).T @ up
    scores = model.detector.score(on_grid)
    rule = row_rule(model)
    points = np.clip(np.vstack(balls[:2]), -LARGEST, LARGEST)
    return Projection(
        labels=labels,
        samples=flat,
        lfd_positions=(points - origin) @ down,
        lfd_masses=model.detector.tests[0].solution.lfds.masses if model.faults else np.zeros((0, len(points))),
        grid=grid,
        scores=(scores.null - rule.threshold).reshape(grid[0].shape),
        decisions=rule.row_decisions(scores).reshape(grid[0].shape),
    )


def _plane(model: FittedModel, samples: list[Floats]) -> tuple[Floats, Floats, Floats, list[str]]:
    """position = (row − origin) @ down, and row = origin + position @ up; and the name of each coordinate.

    Above two features: along the line between the first two samples' means, and the widest spread across it.
    """
    width = samples[0].shape[1]
    if width <= 2 and width == len(model.schema.columns):
        columns = model.schema.columns
        labels = [f"{own.name} (0 is {own.levels[0]})" if own.levels else own.name for own in columns]
        return np.zeros(width), np.eye(width), np.eye(width), labels
    scaling = fit_scaling(samples, "standard", model.features.catalogue.fixed_spreads)
    scaled = [scaling.apply(rows) for rows in samples]
    pooled = np.vstack(scaled)
    pooled = pooled[evenly_spaced(len(pooled), 500)]
    along = scaled[min(1, model.faults)].mean(axis=0) - scaled[0].mean(axis=0)
    first_label = "along the difference of the means" if along.any() else "widest direction"
    along = along / np.linalg.norm(along) if along.any() else _widest(pooled)
    axes = np.stack([along, _widest(pooled - np.outer(pooled @ along, along))])
    labels = [f"{first_label} (standard deviations)", "widest direction across it"]
    return scaling.centre, (axes / scaling.spread).T, axes * scaling.spread, labels


def _widest(centred: Floats) -> Floats:
    return np.asarray(np.linalg.svd(centred, full_matrices=False)[2][0])
