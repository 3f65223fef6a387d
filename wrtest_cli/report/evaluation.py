"""What `evaluate` prints."""

from dataclasses import asdict
from typing import Any

from wrtest_cli.evaluation.errors import Evaluation
from wrtest_cli.evaluation.splices import TYPE1_LEVELS, Experiment
from wrtest_cli.model.model import Model
from wrtest_cli.model.rule import Rule
from wrtest_cli.report.console import Page
from wrtest_cli.report.plain import interval, upper
from wrtest_cli.text import counted

_TOP_COLUMNS = 10
_INVERTED_AUC = 0.4


def evaluation_json(
    model: Model, found: Evaluation, experiment: Experiment | None, training_rows: int
) -> dict[str, Any]:
    return {
        "hypotheses": model.names,
        "rule": asdict(model.rule),
        "rows": list(map(len, found.scores)),
        "training_rows": training_rows,
        "type1": found.type1.share,
        "type1_interval": found.type1.interval,
        "type2": found.type2.share,
        "type2_interval": found.type2.interval,
        "auc": found.auc,
        "error_bounds": dict(zip(model.names, model.detector.error_bounds, strict=True)),
        "confusion": found.confusion.tolist(),
        "importance": dict(zip(model.schema.columns, found.importance, strict=True)),
        "delays": [asdict(delay) for delay in experiment.delays] if experiment else [],
    }


def print_evaluation(
    page: Page, model: Model, found: Evaluation, experiment: Experiment | None, training_rows: int
) -> None:
    bounds = model.detector.error_bounds
    unit = {"rows": "rows", "batch": "batches", "cusum": f"windows of {found.trial_rows} rows"}[model.rule.mode]
    page.say(f"Rule: {model.rule.describe()}.")
    if training_rows:
        page.say(f"Left out: {counted(training_rows, 'row')} that the model was fitted on.")
    errors = (
        ("Type I (false alarm)", found.type1, bounds[0]),
        ("Type II (missed fault)", found.type2, max(bounds[1:])),
    )
    page.table(
        "Errors on these rows",
        ["Error", unit, "share", "95% interval", "certified bound"],
        (
            [name, f"{rate.count:,}", f"{rate.share:.3f}", interval(rate.interval), upper(bound)]
            for name, rate, bound in errors
        ),
    )
    page.say("The shares are of the whole rule. The bounds are of one row's score sign, within the radii.", "dim")
    if model.rule == Rule() and any(rate.interval[0] > bound for _, rate, bound in errors):
        page.say("An error exceeds its bound: these rows are novel, or further from their sample than its radius.")
    if max(bounds) >= 1:
        page.say("A bound of 1 or more promises nothing.", "dim")
    page.say(f"AUC {found.auc:.3f}: the chance that a normal row scores above a faulty one.")
    if found.auc < _INVERTED_AUC:
        page.say(
            f"That is worse than guessing. Check the order of the files or classes: {', '.join(model.names)}.", "bold"
        )
    if len(model.hypotheses) > 2:
        rows = (
            [name, *(f"{count:,}" for count in counts), upper(bound)]
            for name, counts, bound in zip(model.names, found.confusion, bounds, strict=True)
        )
        page.table(f"Confusion matrix, in {unit}", ["True \\ decided", *model.names, "certified bound"], rows)
    tried = [
        (drop, name) for drop, name in zip(found.importance, model.schema.columns, strict=True) if drop is not None
    ]
    top = sorted(tried, key=lambda entry: -entry[0])[:_TOP_COLUMNS]
    page.table(
        "Columns that matter most",
        ["Column", "fall in AUC when shuffled"],
        ([name, f"{drop:.3f}"] for drop, name in top),
    )
    if experiment:
        _print_delays(page, experiment, len(found.scores[0]))


def _print_delays(page: Page, experiment: Experiment, null_rows: int) -> None:
    rows = (
        [
            f"{level:g}",
            *(
                text
                for d in experiment.delays
                if d.type1 == level
                for text in (f"{d.mean_delay:.1f}", f"{d.missed:.0%}")
            ),
        ]
        for level in TYPE1_LEVELS
    )
    page.table(
        "Mean rows from a change to its alarm",
        ["Type-I error", "wrtest CUSUM", "missed", "Hotelling T²", "missed"],
        rows,
    )
    page.say("Type-I error is the share of null windows that alarm. A miss counts as the whole window.", "dim")
    windows = min(experiment.sequences, null_rows // (len(experiment.magnitude) // 2))
    if windows * TYPE1_LEVELS[0] < 1:
        page.say(f"With {counted(windows, 'separate null window')}, levels below {1 / windows:.2g} are rough.", "dim")
