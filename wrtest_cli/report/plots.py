"""The plots of `detect`, `calibrate radius` and `evaluate`."""

from typing import TYPE_CHECKING

import numpy as np

from wrtest_cli.arrays import evenly_spaced
from wrtest_cli.model.model import Model
from wrtest_cli.model.rule import Rule
from wrtest_cli.report.figure import COLOURS, label, render
from wrtest_cli.stats.roc import roc_curve
from wrtest_cli.watch.trace import Trace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from wrtest_cli.evaluation.errors import Evaluation
    from wrtest_cli.evaluation.splices import Experiment
    from wrtest_cli.training.radius_curve import RadiusCurve

_DETECTORS = {"wrtest": "wrtest CUSUM", "hotelling": "Hotelling T²"}


def stream_plot(model: Model, rule: Rule, trace: Trace, path: str) -> bytes:
    def draw(figure: "Figure") -> None:
        *streams, last = figure.subplots(
            len(trace.columns) + 1, sharex=True, height_ratios=[*[1] * len(trace.columns), 2]
        )
        position, values = trace.stream.zigzag()
        for axes, column, series in zip(streams, trace.columns, values.T, strict=True):
            axes.plot(position, series, color="#555555", linewidth=0.6)
            axes.set_title(label(model.schema.columns[column]), loc="left", fontsize=9)
        name = {"rows": "score", "batch": "mean score", "cusum": "CUSUM statistic"}[rule.mode]
        last.plot(*trace.statistic.zigzag(), color=COLOURS[0], marker="." if rule.mode == "batch" else "", label=name)
        last.axhline(rule.threshold, color="black", linestyle="--", linewidth=0.8, label="threshold")
        last.plot(trace.alarms.position, trace.alarms.low, "o", color=COLOURS[1], markersize=5, label="alarm")
        last.set(xlabel="row of this run", ylabel=name)
        figure.legend(loc="outside lower center", ncols=3)
        figure.suptitle(f"Rule: {rule.describe()}")

    return render(path, (10, 3.5 + len(trace.columns)), draw)


def radius_plot(found: "RadiusCurve", path: str) -> bytes:
    def draw(figure: "Figure") -> None:
        totals = [sum(point.radii[:2]) for point in found.curve]
        panels = {
            "risk": "certified risk",
            "divergence": "divergence between the LFDs",
            "held_out_error": "held-out error",
        }
        marks = {
            "auto": sum(found.radii[:2]),
            "bootstrap": sum(found.bootstrap_radii[:2]),
            "overlap (W1)": found.distance,
        }
        for axes, (key, title) in zip(figure.subplots(1, 3, sharex=True), panels.items(), strict=True):
            axes.plot(totals, [getattr(point, key) for point in found.curve], "o-", color=COLOURS[0])
            for colour, style, (name, total) in zip(COLOURS[1:], ("-", "--", ":"), marks.items(), strict=False):
                axes.axvline(total, color=colour, linestyle=style, label=name if key == "risk" else None)
            axes.set(title=title, xlabel="sum of the two radii", xscale="log", ylim=(0, 1.1 * axes.get_ylim()[1]))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        figure.legend(loc="outside lower center", ncols=3)

    return render(path, (11, 3.8), draw)


def evaluation_plot(model: Model, found: "Evaluation", path: str) -> bytes:
    def draw(figure: "Figure") -> None:
        roc, histogram = figure.subplots(1, 2)
        false_alarms, detections = roc_curve(found.scores[0], np.concatenate(found.scores[1:]))
        shown = np.concatenate([[0], evenly_spaced(len(detections), 2000), [-1]])
        roc.plot(false_alarms[shown], detections[shown], color=COLOURS[0], label=f"single rows, AUC {found.auc:.3f}")
        roc.plot([0, 1], [0, 1], ":", color="grey")
        roc.plot(found.type1.share, 1 - found.type2.share, "o", color=COLOURS[1], label=f"the rule ({model.rule.mode})")
        roc.set(title="ROC", xlabel="false alarms (type-I error)", ylabel="faults detected")
        roc.legend(loc="lower right")
        bins = np.histogram_bin_edges(np.concatenate(found.scores), 40)
        for colour, name, scores in zip(COLOURS, model.names, found.scores, strict=False):
            histogram.hist(
                scores, bins, weights=np.full(len(scores), 1 / len(scores)), color=colour, alpha=0.5, label=label(name)
            )
        histogram.axvline(
            model.rule.threshold if model.rule.mode == "rows" else 0, color="black", linestyle="--", linewidth=0.8
        )
        histogram.set(title="Scores", xlabel="score (positive speaks for the null)", ylabel="share of rows")
        histogram.legend()

    return render(path, (10, 4.2), draw)


def experiment_plot(experiment: "Experiment", level: float, path: str) -> bytes:
    """The paper's Figure 3."""

    def draw(figure: "Figure") -> None:
        panels = figure.subplot_mosaic(
            [["wrtest", "delay"], ["hotelling", "delay"], ["raw", "delay"]], width_ratios=[3, 2]
        )
        rows = np.arange(1, len(experiment.magnitude) + 1)
        for colour, (key, name) in zip(COLOURS, _DETECTORS.items(), strict=False):
            delays = [delay for delay in experiment.delays if delay.detector == key]
            threshold = next(delay.threshold for delay in delays if delay.type1 == level)
            panels[key].plot(rows, experiment.examples[key], color=colour)
            panels[key].axhline(threshold, color="black", linestyle="--", linewidth=0.8)
            panels[key].set(ylabel=name)
            panels["delay"].plot(
                [d.type1 for d in delays], [d.mean_delay for d in delays], "o-", color=colour, label=name
            )
        panels["raw"].plot(rows, experiment.magnitude, color="#555555", linewidth=0.7)
        panels["raw"].set(xlabel="row", ylabel="raw magnitude")
        for key in (*_DETECTORS, "raw"):
            panels[key].axvspan(len(rows) / 2 + 0.5, len(rows), color="grey", alpha=0.12, linewidth=0)
        panels["wrtest"].set_title(
            f"(a) One sequence. Shaded: after the change. Dashed: threshold at type-I error {level:g}"
        )
        panels["delay"].set(
            title="(b) Detection delay", xlabel="type-I error", ylabel="mean delay (rows)", ylim=(0, None)
        )
        panels["delay"].legend()

    return render(path, (12, 5), draw)
