"""What `calibrate threshold` prints."""

from wrtest_cli.calibration.thresholds import Calibration
from wrtest_cli.report.alarms import guarantee_sentence
from wrtest_cli.report.console import Page
from wrtest_cli.text import counted


def print_calibration(page: Page, found: Calibration, guarantee: float | None) -> None:
    rule, null = found.rule, found.null
    if rule.arl is not None:
        page.say(f"Target: on average, at least {rule.arl:,.0f} normal rows to a false alarm.")
    else:
        unit = f"batches of {counted(rule.batch_size or 1, 'row')}" if rule.mode == "batch" else "rows"
        page.say(f"Target: at most {100 * (rule.alpha or 0):g}% of normal {unit} alarm.")
    page.say(f"Rule: {rule.describe()}.")
    source = f", {null.out_of_fold:,} of them by their out-of-fold scores" if null.out_of_fold else ""
    blocks = f"Neighbours are alike, so they count in blocks of {found.block_length}." if found.block_length > 1 else ""
    page.say(f"Data: {counted(len(null.scores), 'null row')}{source}. {blocks}")
    if null.left_out:
        page.say(f"Left out: {counted(null.left_out, 'row')} that the model was fitted on.")
    page.say(support_sentence(found))
    if guarantee is not None:
        page.say(guarantee_sentence(rule, guarantee))


def support_sentence(found: Calibration) -> str:
    low, high = found.interval
    if found.rule.arl is not None and low == high:  # a scan alone has no threshold to choose
        return "Each limit is set for that target from these rows' spread and tails, and errs on the quiet side."
    if found.rule.arl is not None:
        shown = f"about {_rows(found.achieved)} rows to a false alarm (likely {_rows(low)} to {_rows(high)})"
    else:
        shown = f"{100 * found.achieved:.3g}% alarm (likely {100 * low:.3g}% to {100 * high:.3g}%)"
    reach = " That is extrapolated: the rows cannot show rarer events." * found.extrapolated
    return f"These rows support: {shown}. The threshold errs on the quiet side.{reach}"


def _rows(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}" if count < 1e12 else f"{count:.0e}"
