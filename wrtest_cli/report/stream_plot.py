"""A stream over time: its leading columns and their normal bands, the rule's statistic, the alarms and true events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wrtest_cli.arrays import evenly_spaced
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitoring.trace import Trace
from wrtest_cli.report.figure import COLOURS, label, render
from wrtest_cli.schema.columns import NUMBER

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from wrtest_cli.evaluation.replay import TrueEvent

_TICKS = 6
_MOST_LEVEL_TICKS = 8
_MOST_SHADES = 500
_STATISTICS = {"rows": "score", "batch": "mean score", "cusum": "CUSUM statistic"}


def stream_plot(model: FittedModel, rule: Rule, trace: Trace, path: str, events: Sequence[TrueEvent] = ()) -> bytes:
    columns = trace.leading_columns()

    def draw(figure: Figure) -> None:
        panels = figure.subplots(len(columns) + 1, sharex=True, height_ratios=[*[1] * len(columns), 2])
        *streams, last = panels
        # A line would join one machine's row to another's.
        style: dict[str, Any] = {"linestyle": "", "marker": ".", "markersize": 2} if len(trace.groups) > 1 else {}
        for axes, number in zip(streams, columns, strict=True):
            column = model.schema.columns[number]
            axes.plot(*trace.stream.zigzag(number), color="#555555", linewidth=0.6, **style)
            axes.set_title(label(column.name), loc="left", fontsize=9)
            if levels := column.levels[:_MOST_LEVEL_TICKS]:
                axes.set_yticks(range(len(levels)), list(map(label, levels)))
        _shade_normal_bands(streams, columns, model, trace)
        name = _STATISTICS[rule.mode]
        style |= {"marker": "."} if rule.mode == "batch" else {}
        last.plot(*trace.statistic.zigzag(), color=COLOURS[0], label=name, **style)
        last.axhline(rule.threshold, color="black", linestyle="--", linewidth=0.8, label="threshold")
        last.plot(*trace.alarms.zigzag(), "o", color=COLOURS[1], markersize=6, label="alarm")
        for machine, point in trace.first_alarms.items():
            last.annotate(label(machine, 16), point, (0, 6), textcoords="offset points", ha="center", rotation=90)
        last.set(xlabel="time" if trace.times else "row of this run", ylabel=name)
        if times := sorted(trace.times.items()):
            positions = np.array([position for position, _ in times])  # the earliest lie closest together
            wanted = positions[0] + evenly_spaced(positions[-1] + 1 - positions[0], _TICKS)
            ticks = [times[at] for at in np.unique(np.searchsorted(positions, wanted))]
            last.set_xticks([position for position, _ in ticks], [label(time.strip()) for _, time in ticks])
        _shade(panels, events[:_MOST_SHADES])
        figure.legend(loc="outside lower center", ncols=6)
        fleet = f". All {len(trace.groups):,} machines together" * (len(trace.groups) > 1)
        figure.suptitle(f"Rule: {rule.describe()}{fleet}")

    return render(path, (10, 3.5 + len(columns)), draw)


def _shade_normal_bands(panels: Sequence[Axes], columns: list[int], model: FittedModel, trace: Trace) -> None:
    legend: str | None = "normal band"
    for axes, number in zip(panels, columns, strict=True):
        low, high = trace.normal_bands[number]
        if model.schema.columns[number].kind == NUMBER and not np.isnan(low):  # levels have no order, and so no range
            edge = 4 if low == high else 0  # the band of a constant would be out of sight
            axes.axhspan(low, high, color="#999999", alpha=0.25, linewidth=edge, zorder=0, label=legend)
            legend = None


def _shade(panels: Sequence[Axes], events: Sequence[TrueEvent]) -> None:
    colours: dict[str, str] = {}
    for event in events:
        is_new = event.label not in colours
        colour = colours.setdefault(event.label, COLOURS[2 + len(colours) % 10])
        for axes in panels:
            legend = f"labelled {label(event.label)}" if is_new and axes is panels[-1] else None
            axes.axvspan(event.first - 0.5, event.last + 0.5, color=colour, alpha=0.18, linewidth=0, label=legend)
