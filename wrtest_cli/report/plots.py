"""The plots of `calibrate radius` and `evaluate`."""

from typing import TYPE_CHECKING

import numpy as np

from wrtest_cli.arrays import evenly_spaced
from wrtest_cli.evaluation.splices import EXAMPLE_LEVEL, Experiment
from wrtest_cli.report.figure import COLOURS, label, render
from wrtest_cli.stats.roc import roc_curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from wrtest_cli.api.evaluating import Evaluation
    from wrtest_cli.training.radius_curve import RadiusCurve

_DETECTORS = {"wrtest": "wrtest CUSUM", "hotelling": "Hotelling T²"}


def radius_plot(found: RadiusCurve, path: str) -> bytes:
    def draw(figure: Figure) -> None:
        totals = [sum(point.radii[:2]) for point in found.curve]
        errors, risk, divergence = panels = figure.subplots(1, 3, sharex=True)
        for colour, name in zip(COLOURS, found.curve[0].error_bounds, strict=False):
            bounds = [point.error_bounds[name] for point in found.curve]
            errors.plot(totals, bounds, "o-", color=colour, label=f"bound for {label(name)}")
        errors.plot(
            totals, [point.held_out_error for point in found.curve], "s-", color="black", label="held-out error"
        )
        risk.plot(totals, [point.risk for point in found.curve], "o-", color="#555555")
        divergence.plot(totals, [point.divergence for point in found.curve], "o-", color="#555555")
        marks = {
            "auto": sum(found.radii[:2]),
            "bootstrap": sum(found.bootstrap_radii[:2]),
            "overlap (W1)": found.distance,
        }
        titles = "certified bounds and held-out error", "certified risk", "divergence between the LFDs"
        for axes, title in zip(panels, titles, strict=True):
            for style, (name, total) in zip(("-", "--", ":"), marks.items(), strict=True):
                axes.axvline(total, color="grey", linestyle=style, label=name if axes is risk else None)
            axes.set(title=title, xlabel="sum of the two radii", xscale="log", ylim=(0, 1.1 * axes.get_ylim()[1]))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        figure.legend(loc="outside lower center", ncols=6)

    return render(path, (11, 3.8), draw)


def evaluation_plot(found: Evaluation, path: str) -> bytes:
    model, errors = found.model, found.errors
    scores = [sample.scores.null for sample in found.samples]

    def draw(figure: Figure) -> None:
        *roc, histogram = np.atleast_1d(figure.subplots(1, 1 + (errors.auc is not None)))
        if errors.type1 and errors.type2:
            false_alarms, detections = roc_curve(scores[0], np.concatenate(scores[1:]))
            shown = np.concatenate([[0], evenly_spaced(len(detections), 2000), [-1]])
            roc[0].plot(false_alarms[shown], detections[shown], color=COLOURS[0], label=f"rows, AUC {errors.auc:.3f}")
            roc[0].plot([0, 1], [0, 1], ":", color="grey")
            roc[0].plot(errors.type1.share, 1 - errors.type2.share, "o", color=COLOURS[1], label="the rule")
            roc[0].set(title="ROC", xlabel="false alarms (type-I error)", ylabel="faults detected")
            roc[0].legend(loc="lower right")
        bins = np.histogram_bin_edges(np.concatenate(scores), 40)
        for colour, name, own in zip(COLOURS, model.decisions, scores, strict=False):
            if len(own):
                histogram.hist(
                    own, bins, weights=np.full(len(own), 1 / len(own)), color=colour, alpha=0.5, label=label(name)
                )
        cut = model.rule.threshold if model.rule.mode == "rows" else 0
        histogram.axvline(cut, color="black", linestyle="--", linewidth=0.8)
        histogram.set(title="Scores", xlabel="score (positive speaks for the null)", ylabel="share of rows")
        histogram.legend()

    return _experiment_plot(found.experiment, path) if found.experiment else render(path, (10, 4.2), draw)


def _experiment_plot(experiment: Experiment, path: str) -> bytes:
    """The paper's Figure 3."""

    def draw(figure: Figure) -> None:
        panels = figure.subplot_mosaic(
            [["wrtest", "delay"], ["hotelling", "delay"], ["raw", "delay"]], width_ratios=[3, 2]
        )
        rows = np.arange(1, len(experiment.magnitude) + 1)
        for colour, (key, name) in zip(COLOURS, _DETECTORS.items(), strict=False):
            delays = [delay for delay in experiment.delays if delay.detector == key]
            threshold = next(delay.threshold for delay in delays if delay.type1 == EXAMPLE_LEVEL)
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
            f"(a) One sequence. Shaded: after the change. Dashed: threshold at type-I error {EXAMPLE_LEVEL:g}"
        )
        panels["delay"].set(
            title="(b) Detection delay", xlabel="type-I error", ylabel="mean delay (rows)", ylim=(0, None)
        )
        panels["delay"].legend()

    return render(path, (12, 5), draw)
