"""Run the stored rule over labelled logs, just as `detect` would, and set its alarms beside the true events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from wrtest_cli.arrays import Ints, last_index, runs_of
from wrtest_cli.evaluation.truth import Truth
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.inputs import Named, one_by_one
from wrtest_cli.model.model import Model
from wrtest_cli.monitors.events import ALARM, WARNING, Event
from wrtest_cli.monitors.verdicts import Place, Stretch
from wrtest_cli.tables.cells import label_key
from wrtest_cli.tables.distinct import factorize
from wrtest_cli.tables.labels import UNLABELLED
from wrtest_cli.tables.table import Table
from wrtest_cli.tables.times import row_seconds
from wrtest_cli.watch.loop import Watch
from wrtest_cli.watch.stream import StreamOptions
from wrtest_cli.watch.trace import Trace

_DAY = 86_400


@dataclass
class TrueEvent:
    """A run of rows in one file with one faulty label."""

    label: str
    onset: Place
    rows: int
    alarm: Event | None = None  # the first that was raised during it

    @property
    def delay(self) -> int | None:
        """In rows; 0 for an alarm on its very first."""
        return self.alarm.place.position - self.onset.position if self.alarm else None


@dataclass
class Replay:
    trace: Trace
    events: list[TrueEvent] = field(default_factory=list)
    false_alarms: list[Event] = field(default_factory=list)
    normal_rows: int = 0
    row_seconds: float | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def caught(self) -> int:
        return sum(event.alarm is not None for event in self.events)

    @property
    def median_delay(self) -> float | None:
        delays = [event.delay for event in self.events if event.delay is not None]
        return float(np.median(delays)) if delays else None

    @property
    def false_alarms_per_day(self) -> float | None:
        """Of normal rows."""
        days = self.normal_rows * (self.row_seconds or 0) / _DAY
        return len(self.false_alarms) / days if days else None


def replay(model: Model, logs: Sequence[Named], truth: Truth, reading: ReadOptions) -> Replay:
    options = StreamOptions([truth.label] if truth.label else [], None, reading.missing, reading.skip_bad_rows)
    watch = Watch(model, model.rule, options)
    found = Replay(Trace(model))
    alarms = []
    names = [name for name, _ in logs]
    for step in watch.steps(_checked(one_by_one(logs, reading), truth.label)):
        found.trace.add(step)
        for event in watch.events(step):
            alarms += [event] * (event.kind == ALARM)
            found.warnings += [event.reasons] * (event.kind == WARNING)
        if step.rows:
            stretch = step.rows.stretch
            _add_truth(found, stretch, *_labels(model, truth, stretch, names.index(stretch.file)))
            if found.row_seconds is None and stretch.times is not None:
                found.row_seconds = row_seconds(stretch.times, model.schema.time_format)
    onsets = [event.onset.position for event in found.events]
    during = np.searchsorted(onsets, [alarm.place.position for alarm in alarms], side="right") - 1
    for alarm, number in zip(alarms, during.tolist(), strict=True):
        latest = found.events[number] if number >= 0 else None
        if latest and alarm.place.position < latest.onset.position + latest.rows:
            latest.alarm = latest.alarm or alarm
        else:
            found.false_alarms.append(alarm)
    return found


def _checked(tables: Iterator[Table], label: str | None) -> Iterator[Table]:
    for table in tables:
        table.require([label] if label else [], "Check `label`.")
        yield table


def _labels(model: Model, truth: Truth, stretch: Stretch, file: int) -> tuple[Ints, list[str]]:
    """Each row's label as a number, and what each number stands for: a fault, or "" for the null."""
    if not truth.label:
        owner = truth.of_files[file]
        return np.zeros(len(stretch), np.int64), [model.decisions[owner] if owner else ""]
    which, cells = factorize(stretch.kept[0])
    owners = np.array([truth.owner(cell) for cell in cells])
    names = [
        "" if owner == 0 else model.names[owner] if 0 < owner <= model.faults else label_key(cell)
        for cell, owner in zip(cells, owners.tolist(), strict=True)
    ]
    labelled = last_index(owners[which] != UNLABELLED)  # a row without a label goes with the one before
    return np.where(labelled >= 0, which[labelled], len(names)), [*names, ""]


def _add_truth(found: Replay, stretch: Stretch, labels: Ints, names: list[str]) -> None:
    for run in runs_of(labels):
        name = names[labels[run.start]]
        rows = run.stop - run.start
        onset = stretch.place(run.start)
        last = found.events[-1] if found.events else None
        if not name:
            found.normal_rows += rows
        elif last and last.label == name and onset.row > 1 and last.onset.position + last.rows == onset.position:
            last.rows += rows
        else:
            found.events.append(TrueEvent(name, onset, rows))
