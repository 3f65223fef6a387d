"""The samples, the decision boundary and the least favourable distributions, in a plane."""

from typing import TYPE_CHECKING, Any

import numpy as np

from wrtest_cli.arrays import evenly_spaced
from wrtest_cli.evaluation.plane import Projection
from wrtest_cli.model.model import FittedModel
from wrtest_cli.report.figure import COLOURS, label, render

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LFD_POINTS = 3000


def model_plot(model: FittedModel, seen: Projection, path: str) -> bytes:
    on_a_line = len(seen.labels) == 1

    def draw(figure: Figure) -> None:
        panels = np.atleast_1d(figure.subplots(1, 1 + bool(model.faults), sharex=True))
        (_draw_line if on_a_line else _draw_plane)(model, seen, panels[0])
        if model.faults:
            (_draw_lfds_on_line if on_a_line else _draw_lfds_in_plane)(seen, panels[1])
            panels[1].set_title(f"Least favourable distributions ({label(model.names[0])}, {label(model.names[1])})")
        for axes in panels:
            axes.set(xlabel=label(seen.labels[0], 70), xlim=(seen.grid[0].min(), seen.grid[0].max()))
            if not on_a_line:
                axes.set(ylabel=label(seen.labels[1], 70), ylim=(seen.grid[1].min(), seen.grid[1].max()))
                if seen.scores.min() < 0 < seen.scores.max():
                    axes.contour(*seen.grid, seen.scores, [0], colors="black", linewidths=1)
            axes.legend(loc="upper right")

    return render(path, (11 if model.faults else 6, 4.8), draw)


def _draw_plane(model: FittedModel, seen: Projection, axes: Axes) -> None:
    for number, (name, points) in enumerate(zip(model.names, seen.samples, strict=True)):
        colour = COLOURS[number]
        if not np.isnan(seen.scores).any():
            axes.contourf(*seen.grid, 1.0 * (seen.decisions == number), [0.5, 2], colors=[colour], alpha=0.12)
        size = np.clip(3000 / len(points), 4, 18)
        axes.scatter(points[:, 0], points[:, 1], s=size, color=colour, alpha=0.7, linewidths=0, label=label(name))
    axes.set_title("Samples and decisions (white is unknown)" if not np.isnan(seen.scores).any() else "The sample")


def _draw_lfds_in_plane(seen: Projection, axes: Axes) -> None:
    shown = evenly_spaced(len(seen.lfd_positions), _MOST_LFD_POINTS)
    x, y = seen.lfd_positions[shown].T
    area = np.clip(15_000 / len(seen.lfd_positions), 6, 70) / np.quantile(seen.lfd_masses.max(axis=0), 0.9)
    styles: list[dict[str, Any]] = [
        {"color": COLOURS[0], "alpha": 0.5, "linewidths": 0},
        {"facecolors": "none", "edgecolors": COLOURS[1], "linewidths": 0.5},
    ]
    for number, (mass, style) in enumerate(zip(seen.lfd_masses, styles, strict=True), 1):
        axes.scatter(x, y, s=np.minimum(area * mass[shown], 600), label=f"p{number} (area is mass)", **style)


def _draw_line(model: FittedModel, seen: Projection, axes: Axes) -> None:
    axes.plot(seen.grid[0], seen.scores, color="black", label="score, less the cut")
    axes.axhline(0, color="grey", linewidth=0.6)
    height = np.nan_to_num(np.abs(seen.scores).max(), nan=1.0)
    for number, (name, rows) in enumerate(zip(model.names, seen.samples, strict=True)):
        level = np.full(len(rows), (0.06 - 0.12 * number) * height)
        axes.plot(rows[:, 0], level, "|", color=COLOURS[number], label=label(name))
    axes.set(title="Samples and score", ylabel="score")


def _draw_lfds_on_line(seen: Projection, axes: Axes) -> None:
    positions = np.clip(seen.lfd_positions[:, 0], seen.grid.min(), seen.grid.max())
    for number, mass in enumerate(seen.lfd_masses):
        axes.hist(positions, 40, weights=mass, color=COLOURS[number], alpha=0.5, label=f"p{number + 1}")
    axes.set(ylabel="mass")
