"""What `detect` says about a run: a line for each alarm and warning, and a summary."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from wrtest_cli.api.job import Job, Outcome
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import UNKNOWN
from wrtest_cli.monitoring.events import ALARM, CLEARED, WARNING, Event
from wrtest_cli.report.plain import print_warnings
from wrtest_cli.text import counted, printable, some_of, with_flags

PRINTED_EVENTS = 1000
_FIRST_ALARMS = 5


class Announcer:
    """Tells of warnings as they come, and under -q of alarms too."""

    def __init__(self, job: Job, announces: bool, on_stderr: bool) -> None:
        self._mode = job.rule.mode
        self._keep = job.arguments.row_options.keep
        self._group_column = job.group_column
        self._explain = job.arguments.get("explain")
        self._announces = announces
        self._file = sys.stderr if on_stderr else sys.stdout
        self._time_column: str | None = None

    def hear(self, warnings: Sequence[Event], events: Iterator[Event], time_column: str | None) -> None:
        self._time_column = time_column
        if self._announces and (lines := "\n".join(self.lines(events))):
            print(lines, file=self._file, flush=True)
        print_warnings([warning.reasons for warning in warnings])

    def lines(self, events: Iterable[Event]) -> Iterator[str]:
        """One for each alarm."""
        return (printable(self._line(event)) for event in events if event.kind == ALARM)

    def clearing_line(self, event: Event) -> str:
        group = f" {self._group_column}={event.place.group}" * bool(event.place.group)
        return printable(f"cleared {event.place.spelled()}{group}: {event.name}")

    def _line(self, alarm: Event) -> str:
        _, file, row, time, group = alarm.place
        began = alarm.began
        in_one_file = self._mode == "batch" and began is not None and began.file == file and began.row <= row
        rows = f"rows {began.row}-{row}" if began and in_one_file else f"row {row}"
        if group and self._group_column not in self._keep:
            rows += f" {self._group_column}={group}"
        if time and self._time_column not in self._keep:
            rows += f" {self._time_column}={time}"
        if alarm.kept:
            rows += "".join(f" {name}={text.strip()}" for name, text in zip(self._keep, alarm.kept, strict=False))
        details = alarm.name
        if alarm.novel_rows:
            details += f", {counted(alarm.novel_rows, 'novel row')}" if self._mode == "batch" else ", novel row"
        if self._mode == "cusum" and began:
            details += f", change began at {began.spelled()}"
        else:
            details += f", score {alarm.score:.3f}"
            details += f", batch began at {began.spelled()}" if began and not in_one_file else ""
        if self._explain:
            details += f"; top columns: {alarm.reasons}; nearest rows: {alarm.nearest}"
        return f"ALARM {file} {rows}: {details}"


def outcome_figures(rule: Rule, outcome: Outcome, announcer: Announcer) -> dict[str, Any]:
    counts = outcome.counts
    return {
        "rule": rule.figures(),
        "rows": counts.rows,
        "groups": len(counts.groups),
        "novel_rows": counts.novel_rows,
        "skipped_rows": counts.skipped_rows,
        "short_batches": counts.short_batches,
        "gaps": counts.gaps,
        "alarms": counts.alarms,
        "in_alarm": outcome.in_alarm,
        "groups_in_alarm": outcome.groups_in_alarm,
        "decisions": counts.decisions,
        "first_alarms": list(islice(announcer.lines(outcome.events), _FIRST_ALARMS)),
        "events": [event._replace(reasons=with_flags(event.reasons)).record() for event in outcome.events],
        "lost_logs": outcome.lost_logs,
        "waiting_logs": outcome.waiting_logs,
        "warnings": outcome.warnings,
    }


def print_outcome(rule: Rule, outcome: Outcome, announcer: Announcer, stderr: bool) -> None:
    from wrtest_cli.report.console import Page  # a quiet run from cron never pays for rich

    counts = outcome.counts
    page = Page(stderr)
    if lines := _listed(outcome, announcer):
        print(*lines, "", sep="\n", file=sys.stderr if stderr else sys.stdout, flush=True)
    page.say(f"Rule: {rule.describe()}.")
    if outcome.guarantee is not None:
        page.say(guarantee_sentence(rule, outcome.guarantee))
    unit = "batches" if rule.mode == "batch" else "rows"
    shown = {"rows read": counts.rows} | ({"machines": len(counts.groups)} if counts.groups else {})
    shown |= {f"{unit} decided {name}": count for name, count in counts.decisions.items()}
    shown |= {"novel rows": counts.novel_rows, "rows with no score": counts.skipped_rows, "new alarms": counts.alarms}
    page.table("Summary", ["", "count"], ([name, f"{count:,}"] for name, count in shown.items()))
    if counts.gaps:
        page.say(gaps_sentence(counts.gaps))
    if counts.short_batches and rule.calibrated:
        page.say(f"{counted(counts.short_batches, 'last batch', 'last batches')}: too short to alarm.")
    for log in outcome.waiting_logs:
        page.say(f"The last line of {log} is not complete, so it waits for a later run.")
    if rule.mode == "cusum" and outcome.in_alarm:
        which = f" ({some_of(outcome.groups_in_alarm)})" * bool(outcome.groups_in_alarm)
        page.say(f"Still in alarm{which}: the rows have not been normal for long enough.")


def _listed(outcome: Outcome, announcer: Announcer) -> list[str]:
    lines = []
    for event in outcome.events:
        if event.kind == CLEARED:
            lines.append(announcer.clearing_line(event))
        elif event.kind != WARNING:
            lines += announcer.lines([event])
    if untold := outcome.counts.alarms - sum(event.kind == ALARM for event in outcome.events):
        lines.append(f"… and {untold:,} more. A run with -q, -o or --events gives every alarm.")
    return lines


def gaps_sentence(gaps: dict[str, int]) -> str:
    return f"Gaps: {some_of([f'{name} {count:,}' for name, count in gaps.items()])}"


def guarantee_sentence(rule: Rule, bound: float) -> str:
    claim = f"a full batch alarms with probability at most {bound * 1.005:.3g}"
    if rule.mode == "cusum":
        which = "" if rule.novel == "ignore" or rule.shared_statistic else f", `{UNKNOWN}` ones aside,"
        claim = f"the mean run to a false alarm{which} is at least {bound * 0.995:.3g} rows"
    return f"Guarantee: for independent rows from any distribution within the null's radius, {claim}."
