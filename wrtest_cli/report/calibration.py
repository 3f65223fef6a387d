"""What `calibrate threshold` prints."""

from dataclasses import asdict
from typing import Any

from wrtest_cli.calibration.thresholds import Calibration, NullScores
from wrtest_cli.model.model import Model, ball_guarantee
from wrtest_cli.report.alarms import guarantee_sentence
from wrtest_cli.report.console import Page
from wrtest_cli.stats.rates import held_out_error, measured_rate
from wrtest_cli.text import counted


def calibration_json(model: Model, found: Calibration) -> dict[str, Any]:
    return {
        "threshold": found.rule.threshold,
        "rule": asdict(found.rule),
        "null_rows": len(found.null.scores),
        "out_of_fold_rows": found.null.out_of_fold,
        "left_out_rows": found.null.left_out,
        "block_length": found.block_length,
        "achieved": found.achieved,
        "interval": found.interval,
        "extrapolated": found.extrapolated,
        "guarantee": ball_guarantee(model, found.rule),
    }


def print_calibration(page: Page, model: Model, found: Calibration) -> None:
    rule, null, (low, high) = found.rule, found.null, found.interval
    if rule.arl is not None:
        target = f"on average, at least {rule.arl:,.0f} normal rows to a false alarm"
        shown = f"about {_rows(found.achieved)} rows to a false alarm (likely {_rows(low)} to {_rows(high)})"
    else:
        unit = f"batches of {counted(rule.batch_size or 1, 'row')}" if rule.mode == "batch" else "rows"
        target = f"at most {100 * (rule.alpha or 0):g}% of normal {unit} alarm"
        shown = f"{100 * found.achieved:.3g}% alarm (likely {100 * low:.3g}% to {100 * high:.3g}%)"
    page.say(f"Target: {target}.")
    page.say(f"Rule: {rule.describe()}.")
    source = f", {null.out_of_fold:,} of them by their out-of-fold scores" if null.out_of_fold else ""
    blocks = f"Neighbours are alike, so they count in blocks of {found.block_length}." if found.block_length > 1 else ""
    page.say(f"Data: {counted(len(null.scores), 'null row')}{source}. {blocks}")
    if null.left_out:
        page.say(f"Left out: {counted(null.left_out, 'row')} that the model was fitted on.")
    _warn_of_faulty_rows(page, model, null)
    page.say(f"These rows support: {shown}. The threshold errs on the quiet side.")
    if found.extrapolated:
        page.say("This is extrapolated: the target is far beyond the data, which cannot show rarer events.", "bold")
    if guarantee := guarantee_sentence(model, rule):
        page.say(guarantee)


def _warn_of_faulty_rows(page: Page, model: Model, null: NullScores) -> None:
    expected, seen = held_out_error(model).by_hypothesis[0], measured_rate(null.scores.null < 0)
    if expected and seen.interval[0] > expected.interval[1]:
        page.say(
            f"{seen.share:.0%} of these rows look faulty, against {expected.share:.0%} of the held-out null rows. "
            "Check that all are normal: a fault among them makes the rule deaf to it.",
            "bold",
        )


def _rows(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}" if count < 1e12 else f"{count:.0e}"
