"""The table of what a model can hear."""

from wrtest_cli.evaluation.sensitivity import Steps
from wrtest_cli.report.console import Page

_LISTED_COLUMNS = 60


def print_sensitivity(page: Page, steps: dict[str, Steps], has_faults: bool) -> None:
    if not steps:
        return
    rows = ([name, _size(own.at_once), _size(own.lasting)] for name, own in list(steps.items())[:_LISTED_COLUMNS])
    page.table("The step that alarms, in each column's own units", ["Column", "at once", "if it lasts"], rows)
    if len(steps) > _LISTED_COLUMNS:
        page.say(f"… and {len(steps) - _LISTED_COLUMNS:,} more. --json lists all.", "dim")
    sooner = " A taught fault may be heard sooner." * has_faults
    page.say(f"A step in one column, up or down, that alarms about nine times in ten.{sooner}", "dim")


def _size(step: float | None) -> str:
    if step is None:
        return "-"
    return f"{float(f'{step:.2g}'):,.0f}" if 100 <= step < 1e12 else f"{step:.2g}"
