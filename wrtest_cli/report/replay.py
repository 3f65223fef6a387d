"""What `evaluate --replay` prints."""

from wrtest_cli.evaluation.replay import Replay, TrueEvent
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.places import Place
from wrtest_cli.report.console import Page
from wrtest_cli.text import counted

_LISTED_EVENTS = 200
_LISTED_FALSE_ALARMS = 20


def print_replay(page: Page, model: FittedModel, found: Replay) -> None:
    page.say(f"Rule: {model.rule.describe()}.")
    if found.events:
        rows = map(_event_row, found.events[:_LISTED_EVENTS])
        page.table("True events", ["Onset", "label", "rows", "delay", "alarm"], rows, prose=(0, 1, 4))
        _say_how_many_more(page, len(found.events) - _LISTED_EVENTS)
    if found.false_alarms:
        alarms = ([_where(alarm.place), alarm.name] for alarm in found.false_alarms[:_LISTED_FALSE_ALARMS])
        page.table("False alarms", ["At", "name"], alarms, prose=(0, 1))
        _say_how_many_more(page, len(found.false_alarms) - _LISTED_FALSE_ALARMS)
    page.gap()
    median = found.median_delay
    delay = "" if median is None else f", a median of {median:g} {'row' if median == 1 else 'rows'} after their onset"
    page.say(f"Caught {found.caught:,} of {counted(len(found.events), 'event')}{delay}.", "bold")
    each = " for each machine" * (len(found.trace.groups) > 1)
    daily = "" if found.false_alarms_per_day is None else f": {found.false_alarms_per_day:.3g} a day{each}"
    page.say(
        f"{counted(len(found.false_alarms), 'false alarm')} in {counted(found.normal_rows, 'normal row')}{daily}.",
        "bold",
    )
    if (share := found.normal_rows_in_alarm) is not None:
        page.say(f"Normal rows in alarm: {found.alarmed_normal_rows:,} ({share:.1%}).", "bold")


def _event_row(event: TrueEvent) -> list[str]:
    outcome = [f"{event.delay:,}", event.alarm.name] if event.alarm else ["-", "missed"]
    return [_where(event.onset), event.label, f"{event.rows:,}", *outcome]


def _where(place: Place) -> str:
    return f"{place.group}: " * bool(place.group) + place.spelled()


def _say_how_many_more(page: Page, count: int) -> None:
    if count > 0:
        page.say(f"… and {count:,} more. --json lists all.", "dim")
