"""What `evaluate` prints."""

from wrtest_cli.api.evaluating import Evaluation
from wrtest_cli.evaluation.splices import TYPE1_LEVELS, Experiment
from wrtest_cli.report.console import Page
from wrtest_cli.report.plain import interval, upper
from wrtest_cli.text import counted

_TOP_COLUMNS = 10
_HELD = {True: "held", False: "did not hold", None: ""}


def print_evaluation(page: Page, found: Evaluation) -> None:
    model, errors = found.model, found.errors
    unit = {"rows": "rows", "batch": "batches", "cusum": f"windows of {errors.trial_rows} rows"}[model.rule.mode]
    page.say(f"Rule: {model.rule.describe()}.")
    if found.training_rows:
        page.say(f"Left out: {counted(found.training_rows, 'row')} that the model was fitted on.")
    if found.counts.other_classes:
        page.say(f"Left out: {counted(found.counts.other_classes, 'row')} of other classes.")
    rates = {"Type I (false alarm)": errors.type1, "Type II (missed fault)": errors.type2}
    rows = (
        [name, f"{rate.count:,}", f"{rate.share:.3f}", interval(rate.interval)] for name, rate in rates.items() if rate
    )
    page.table("Errors on these rows", ["Error", unit, "share", "95% interval"], rows)
    if errors.auc is not None:
        page.say(f"AUC {errors.auc:.3f}: the chance that a normal row scores above a faulty one.")
    _print_bounds(page, found)
    if model.faults > 1:
        rows = (
            [name, *(f"{count:,}" for count in counts)]
            for name, counts in zip(model.names, errors.confusion, strict=True)
            if counts.any()
        )
        page.table(f"Confusion matrix, in {unit}", ["True \\ decided", *model.decisions], rows)
    tried = [(fall, name) for fall, name in zip(found.importance, model.schema.names, strict=True) if fall is not None]
    if top := sorted(tried, key=lambda entry: -entry[0])[:_TOP_COLUMNS]:
        header = ["Column", "fall in AUC without it"]
        page.table("Columns that matter most", header, ([name, f"{fall:.3f}"] for fall, name in top))
    if found.experiment:
        _print_delays(page, found.experiment, len(found.samples[0]))


def _print_bounds(page: Page, found: Evaluation) -> None:
    entries = zip(found.model.names, found.errors.row_errors, found.bounds, found.bounds_held, strict=True)
    rows = [
        [name, f"{rate.count:,}", f"{rate.share:.3f}", upper(bound), _HELD[held]]
        for name, rate, bound, held in entries
        if rate
    ]
    if rows:
        header = ["Hypothesis", "rows", "decided wrongly", "certified bound", ""]
        page.table("Single rows against their bounds", header, rows, prose=(0, 4))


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
