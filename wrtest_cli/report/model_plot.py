"""The samples, the decision boundary and the least favourable distributions, in a plane."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.features.scaling import fit_scaling, tamed
from wrtest_cli.model.detector import decide
from wrtest_cli.model.model import Model
from wrtest_cli.report.figure import COLOURS, label, render

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_POINTS = 1500
_GRID = 120
_GRID_VALUES = 5e6


@dataclass(frozen=True)
class _Plane:
    """coordinates = (row − origin) @ project, and row = origin + coordinates @ lift."""

    origin: Floats
    project: Floats
    lift: Floats
    labels: list[str]


def model_plot(model: Model, path: str) -> bytes:
    def draw(figure: "Figure") -> None:
        samples = tamed([h.rows[evenly_spaced(len(h.rows), _MOST_POINTS)] for h in model.hypotheses])
        left, right = figure.subplots(1, 2, sharex=True)
        if samples[0].shape[1] == 1:
            _draw_line(model, samples, left, right)
        else:
            _draw_plane(model, samples, left, right)
        right.set_title(f"Least favourable distributions ({label(model.names[0])}, {label(model.names[1])})")
        for axes in (left, right):
            axes.legend(loc="upper right")

    return render(path, (11, 4.8), draw)


def _plane(model: Model, samples: list[Floats]) -> _Plane:
    """Above two dimensions: along the line between the first two samples' means, and the widest spread across it."""
    if samples[0].shape[1] == 2:
        names = [*model.schema.columns, f"{model.schema.columns[0]}, a row earlier"]
        return _Plane(np.zeros(2), np.eye(2), np.eye(2), [label(name) for name in names[:2]])
    scaling = fit_scaling(samples, "standard")
    scaled = [scaling.apply(rows) for rows in samples]
    along = scaled[1].mean(axis=0) - scaled[0].mean(axis=0)
    along = along / np.linalg.norm(along) if along.any() else np.eye(1, len(along))[0]
    pooled = np.vstack(scaled)
    pooled = pooled[evenly_spaced(len(pooled), 500)]
    axes = np.stack([along, np.linalg.svd(pooled - np.outer(pooled @ along, along), full_matrices=False)[2][0]])
    labels = ["along the difference of the means (standard deviations)", "widest direction across it"]
    return _Plane(scaling.centre, (axes / scaling.spread).T, axes * scaling.spread, labels)


def _lfds(model: Model) -> tuple[Floats, Floats]:
    points = np.vstack([model.hypotheses[k].rows[model.point_rows[k]] for k in (0, 1)])
    return np.clip(points, -1e100, 1e100), model.detector.tests[0].solution.lfds.masses


def _draw_plane(model: Model, samples: list[Floats], left: "Axes", right: "Axes") -> None:
    plane = _plane(model, samples)
    flat = [(rows - plane.origin) @ plane.project for rows in samples]
    low, high = np.vstack(flat).min(axis=0), np.vstack(flat).max(axis=0)
    margin = np.where(high > low, 0.08 * (high - low), 1.0)
    steps = int(np.clip(np.sqrt(_GRID_VALUES / len(plane.origin)), 20, _GRID))
    x, y = np.meshgrid(*np.linspace(low - margin, high + margin, steps).T)
    scores = model.detector.score(plane.origin + np.column_stack([x.ravel(), y.ravel()]) @ plane.lift)
    regions = decide(scores.pairs, len(samples)).reshape(x.shape)
    for k, (name, points) in enumerate(zip(model.names, flat, strict=True)):
        inside = scores.null.reshape(x.shape) * (1 - 2 * k) if len(samples) == 2 else (regions == k) - 0.5
        left.contourf(x, y, inside, [0, 1e9], colors=[COLOURS[k]], alpha=0.12)
        left.scatter(
            points[:, 0],
            points[:, 1],
            s=np.clip(3000 / len(points), 4, 18),
            color=COLOURS[k],
            alpha=0.7,
            linewidths=0,
            label=label(name),
        )
    points, masses = _lfds(model)
    shown = evenly_spaced(len(points), 2 * _MOST_POINTS)
    area = np.clip(15_000 / len(points), 6, 70) / np.quantile(masses.max(axis=0), 0.9)
    for k, mass in enumerate(masses):
        style: dict[str, Any] = (
            {"facecolors": "none", "edgecolors": COLOURS[k], "linewidths": 0.5}
            if k
            else {"color": COLOURS[k], "alpha": 0.5, "linewidths": 0}
        )
        position = (points[shown] - plane.origin) @ plane.project
        right.scatter(
            position[:, 0],
            position[:, 1],
            s=np.minimum(area * mass[shown], 600),
            label=f"p{k + 1} (area is mass)",
            **style,
        )
    for axes in (left, right):
        if scores.null.min() < 0 < scores.null.max():
            axes.contour(x, y, scores.null.reshape(x.shape), [0], colors="black", linewidths=1)
        axes.set(xlabel=plane.labels[0], ylabel=plane.labels[1], xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    left.set_title("Samples and decision boundary" + (" (projected on a plane)" if len(plane.origin) > 2 else ""))


def _draw_line(model: Model, samples: list[Floats], left: "Axes", right: "Axes") -> None:
    low, high = np.vstack(samples).min(), np.vstack(samples).max()
    grid = np.linspace(low - 0.1 * (high - low), high + 0.1 * (high - low), 600)
    score = model.detector.score(grid[:, None]).null
    left.plot(grid, score, color="black", label="score")
    left.axhline(0, color="grey", linewidth=0.6)
    for k, (name, rows) in enumerate(zip(model.names, samples, strict=True)):
        left.plot(
            rows[:, 0],
            np.full(len(rows), (0.06 - 0.12 * k) * np.abs(score).max()),
            "|",
            color=COLOURS[k],
            label=label(name),
        )
    points, masses = _lfds(model)
    for k, mass in enumerate(masses):
        right.hist(np.clip(points[:, 0], low, high), 40, weights=mass, color=COLOURS[k], alpha=0.5, label=f"p{k + 1}")
    left.set(title="Samples and score", xlabel=label(model.schema.columns[0]), ylabel="score")
    right.set(xlabel=label(model.schema.columns[0]), ylabel="mass")
