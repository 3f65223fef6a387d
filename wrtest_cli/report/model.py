"""What `fit` and `show` print: first what a user decides by, then the paper's figures."""

from wrtest_cli.calibration.thresholds import Calibration
from wrtest_cli.evaluation.summary import Summary
from wrtest_cli.model.model import FittedModel
from wrtest_cli.report.alarms import gaps_sentence
from wrtest_cli.report.calibration import support_sentence
from wrtest_cli.report.console import Page
from wrtest_cli.report.plain import interval, upper
from wrtest_cli.report.risk import print_risks
from wrtest_cli.report.sensitivity import print_sensitivity
from wrtest_cli.schema.columns import Schema
from wrtest_cli.text import counted, some_of

_LISTED_RECORDINGS = 12


def print_model(page: Page, model: FittedModel, summary: Summary, calibration: Calibration | None = None) -> None:
    _print_inputs(page, model, summary)
    if calibration:
        page.say(support_sentence(calibration))
    _print_errors(page, model, summary)
    print_sensitivity(page, summary.sensitivity, model.faults > 0)
    _print_scope(page, model, summary)
    _print_recordings(page, model, summary)
    if model.faults:
        print_risks(page, model, summary.pairs)


def print_columns(page: Page, schema: Schema) -> None:
    names = [f"{own.name} ({counted(len(own.levels), 'level')})" if own.levels else own.name for own in schema.columns]
    page.say(f"Columns used ({len(names):,}): {some_of(names)}")
    for reason in dict.fromkeys(schema.ignored.values()):
        page.say(f"Left out ({reason}): {some_of([name for name, why in schema.ignored.items() if why == reason])}")
    if coded := [f"{code:g} in {own.name}" for own in schema.columns for code in own.codes]:
        page.say(f"Taken for gaps: {some_of(coded)}")


def _print_inputs(page: Page, model: FittedModel, summary: Summary) -> None:
    print_columns(page, model.schema)
    if model.provenance.gaps:
        page.say(gaps_sentence(model.provenance.gaps))
    if others := model.provenance.other_class_rows:
        page.say(f"Left out {counted(others, 'row')} of other classes.")
    if leading := [f"{name} {share:.0%}" for name, share in summary.leading_columns.items()]:
        page.say(f"Columns that carry the decision: {', '.join(leading)}")
    if looks := [f"{name} {value}" for name, value in model.features.options.items()]:
        page.say(f"Features: {', '.join(looks)}.")
    if model.schema.group:
        page.say(f"Each value of {model.schema.group} is a recording, and `detect` watches each by itself.")
    if not model.faults:
        watched = "with the rows before it" if model.memory else "by itself"
        page.say(f"No fault was taught: each row is judged {watched}, and alarms as `unknown` if it is unlike these.")
    page.say(f"Rule: {model.rule.describe()}.")


def _print_errors(page: Page, model: FittedModel, summary: Summary) -> None:
    held_out = summary.held_out
    measured = [
        [f"{rate.share:.3f}", interval(rate.interval)] if rate else ["-", "-"]
        for rate in [*held_out.by_hypothesis, held_out.balanced]
    ]
    rows = [
        [
            own.name + " (null)" * (number == 0),
            f"{own.size:,}",
            *measured[number],
            f"{own.ball.radius:.4g}",
            upper(bound),
        ]
        for number, (own, bound) in enumerate(zip(model.hypotheses, summary.bounds, strict=True))
    ]
    rows += [["balanced", "", *measured[-1], "", ""]] * bool(model.faults)
    header = ["Hypothesis", "rows", "held-out error", "95% interval", "radius", "certified bound"]
    page.table("How often a row is decided wrongly" if model.faults else "How often a normal row alarms", header, rows)
    if model.rule.mode != "rows":
        cut = "cut at 0" if model.faults else "novel or not"
        page.say(f"These figures are of single rows, {cut}. The rule adds up many rows, and errs far less.", "dim")
    if held_out.balanced:
        unit = "whole recordings" if model.settings.by_recording else "rows"
        page.say(f"Held-out error: measured on {unit} left out of the fit.", "dim")
    elif model.settings.folds:
        page.say("Held-out error: a sample is too small to fold, so its error is unknown.")
    else:
        page.say("Held-out error: not measured, because of --folds 0.", "dim")
    page.say("Certified bound: the most that the error can be, if new rows lie within the radius of the sample.", "dim")
    if meaning := summary.radius_meaning:
        moves = some_of([f"{move:.2g}" for move in meaning.moves], 4)
        subject = "The radii are" if model.faults else "The radius is"
        page.say(f"{subject} as far as moving every row by {moves} in {meaning.column}.", "dim")
    elif model.detector.guard is None:
        page.say("The radius is a shift in the scan's channels, where 1 is a channel's limit.", "dim")
    if thinned := [f"{own.ball.size:,} rows of {own.name}" for own in model.hypotheses if own.ball.size < own.size]:
        page.say(f"The radius is measured from fewer rows than were given: {some_of(thinned, 4)}.", "dim")


def _print_scope(page: Page, model: FittedModel, summary: Summary) -> None:
    if not summary.rows_are_alike:
        return
    page.gap()
    if not model.settings.by_recording:
        page.say(
            "Rows resemble their neighbours, and a sample has only one recording, so these figures hold for that "
            "recording. Others may do much worse. Collect two or more of each, from other days or machines: give "
            "their files one name with --names, or name the column that tells them apart with --group.",
            "bold",
        )
    if model.faults and not model.features.memory:
        page.say("These rows look like a signal. --span auto describes each by its recent past, and often errs less.")


def _print_recordings(page: Page, model: FittedModel, summary: Summary) -> None:
    recordings = list(summary.by_recording.items())
    if not recordings:
        return
    if len(recordings) > _LISTED_RECORDINGS:
        recordings.sort(key=lambda entry: -max(entry[1].values()))
    rows = (
        [name, *(f"{errors[own]:.3f}" if own in errors else "-" for own in model.names)]
        for name, errors in recordings[:_LISTED_RECORDINGS]
    )
    page.table("Held-out error in each recording", ["Recording", *model.names], rows)
    if len(recordings) > _LISTED_RECORDINGS:
        page.say(f"Those are the worst of {len(recordings):,}. --json lists all.", "dim")
