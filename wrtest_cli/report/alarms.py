"""What `detect` says about a run: a line for each alarm, and a summary."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from wrtest_cli.io.write.scores import reason_texts
from wrtest_cli.model.model import Model, ball_guarantee
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.verdicts import UNDECIDED, BatchVerdicts, CusumVerdicts, Stretch, Verdicts
from wrtest_cli.report.plain import warn
from wrtest_cli.text import counted, printable
from wrtest_cli.watch.explain import Reasons

FIRST_ALARMS = 5


def alarm_lines(model: Model, verdicts: Verdicts, keep: Sequence[str], reasons: Reasons | None) -> Iterator[str]:
    explained = reason_texts(model, reasons) if reasons else None
    for number, at in enumerate(np.flatnonzero(verdicts.alarm).tolist()):
        decision, novel = int(verdicts.decision[at]), int(verdicts.novel[at])
        rows, details = f"row {verdicts.row[at]}", [model.names[decision]] if decision else []
        if isinstance(verdicts, BatchVerdicts):
            rows = f"rows {verdicts.first_row[at]}-{verdicts.row[at]}"
        if novel:
            details.append(counted(novel, "novel row") if isinstance(verdicts, BatchVerdicts) else "novel row")
        if isinstance(verdicts, CusumVerdicts):
            began = verdicts.earlier_file if verdicts.began_earlier[at] else verdicts.file
            details.append(f"change began at {began} row {verdicts.change_row[at]}")
        else:
            details.append(f"score {verdicts.score[at]:.3f}")
        kept = "".join(f" {name}={texts[at].strip()}" for name, texts in zip(keep, verdicts.kept, strict=True))
        line = f"ALARM {verdicts.file} {rows}{kept}: {', '.join(details)}"
        if explained:
            nearest = ", ".join(texts[number] for texts in explained[1:])
            line += f"; top columns: {explained[0][number].replace('; ', ', ')}; nearest rows: {nearest}"
        yield printable(line)


class BadRowNotice:
    """Given even with -q: a dead sensor must not pass for a healthy one."""

    def __init__(self) -> None:
        self._told = 0

    def tell(self, count: int, first: str, growth: int = 1) -> None:
        """If the count has outgrown the last one told by that factor."""
        if count > growth * self._told:
            warn(f"Skipped {counted(count, 'bad row')}, the first at {first}.")
            self._told = count


@dataclass
class Summary:
    model: Model
    rule: Rule
    keep: Sequence[str]
    rows: int = 0
    novel_rows: int = 0
    skipped_rows: int = 0
    short_batches: int = 0
    alarms: int = 0
    in_alarm: bool = False
    decisions: dict[str, int] = field(init=False)
    first_alarms: list[str] = field(default_factory=list)
    lost_logs: list[str] = field(default_factory=list)
    waiting_logs: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.decisions = dict.fromkeys(self.model.names, 0)

    def add_rows(self, stretch: Stretch) -> None:
        self.rows += len(stretch.rows)
        self.novel_rows += int(stretch.scores.novel.sum())
        self.skipped_rows += int(np.isnan(stretch.scores.pairs[:, 0]).sum())

    def add_verdicts(self, verdicts: Verdicts, reasons: Reasons | None) -> None:
        self.alarms += int(verdicts.alarm.sum())
        self.short_batches += verdicts.short if isinstance(verdicts, BatchVerdicts) else 0
        counts = np.bincount(verdicts.decision - UNDECIDED, minlength=len(self.decisions) + 1)[1:]
        for name, count in zip(self.decisions, counts.tolist(), strict=True):
            self.decisions[name] += count
        if room := FIRST_ALARMS - len(self.first_alarms):
            self.first_alarms += islice(alarm_lines(self.model, verdicts, self.keep, reasons), room)

    def json(self) -> dict[str, Any]:
        counts = {name: value for name, value in vars(self).items() if name not in ("model", "keep")}
        return counts | {"rule": asdict(self.rule)}

    def print(self, stderr: bool) -> None:
        from wrtest_cli.report.console import Page  # a quiet run from cron never pays for rich

        page, unit = Page(stderr), "batches" if self.rule.mode == "batch" else "rows"
        page.say(f"Rule: {self.rule.describe()}.")
        if guarantee := guarantee_sentence(self.model, self.rule):
            page.say(guarantee)
        counts = {"rows read": self.rows}
        counts |= {f"{unit} decided {name}": count for name, count in self.decisions.items()}
        counts |= {"novel rows": self.novel_rows, "skipped rows": self.skipped_rows, "new alarms": self.alarms}
        page.table("Summary", ["", "count"], ([name, f"{count:,}"] for name, count in counts.items()))
        if self.short_batches:
            page.say(f"{counted(self.short_batches, 'last batch', 'last batches')}: too short to alarm.")
        for log in self.lost_logs:
            page.say(f"{log} was replaced or edited, and what it held was not found. It was read from its start.")
        for log in self.waiting_logs:
            page.say(f"The last line of {log} has no line end, so it waits for a later run.")
        if self.rule.mode == "cusum" and self.in_alarm:
            page.say("Still in alarm: the statistic has not been back to 0.")
        if self.first_alarms and not stderr:
            page.gap()
            print(*self.first_alarms, sep="\n")
            if self.alarms > len(self.first_alarms):
                page.say(f"… and {self.alarms - len(self.first_alarms):,} more. A run with -q or -o lists every alarm.")


def guarantee_sentence(model: Model, rule: Rule) -> str | None:
    bound = ball_guarantee(model, rule)
    if bound is None:
        return None
    claim = f"a batch alarms with probability at most {bound * 1.005:.3g}"
    if rule.mode == "cusum":
        claim = f"the mean run to a false alarm is at least {bound * 0.995:.3g} rows"
    return f"Guarantee: for independent rows from any distribution within the null's radius, {claim}."
