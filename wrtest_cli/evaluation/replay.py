"""Run the stored rule over labelled logs, just as `detect` would, and set its alarms beside the true events."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter

import numpy as np

from wrtest_cli.arrays import Flags, Ints, runs_of
from wrtest_cli.evaluation.truth import Truth
from wrtest_cli.io.read.chunks import RowOptions
from wrtest_cli.io.read.stream import watched
from wrtest_cli.io.read.table import Table
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.events import ALARM, WARNING, Event
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.places import Place
from wrtest_cli.monitoring.trace import Trace
from wrtest_cli.monitoring.verdicts import Verdicts
from wrtest_cli.monitoring.watch import Watch, WatchOptions
from wrtest_cli.schema.cells import label_key
from wrtest_cli.schema.distinct import factorize
from wrtest_cli.schema.labels import UNLABELLED

_DAY = 86_400


@dataclass
class TrueEvent:
    """A run of one machine's rows with one faulty label."""

    label: str
    onset: Place
    rows: int
    first: int  # these two count the rows of the whole replay, from 1
    last: int
    alarm: Event | None = None  # the first that was raised during it

    @property
    def delay(self) -> int | None:
        """In the machine's own rows; 0 for an alarm on its very first."""
        return self.alarm.place.position - self.onset.position if self.alarm else None


@dataclass
class Replay:
    trace: Trace
    events: list[TrueEvent] = field(default_factory=list)
    false_alarms: list[Event] = field(default_factory=list)
    normal_rows: int = 0
    alarmed_normal_rows: int = 0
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
    def normal_rows_in_alarm(self) -> float | None:
        """As a share. One endless alarm catches every event, and counts as a single false alarm."""
        return self.alarmed_normal_rows / self.normal_rows if self.normal_rows else None

    @property
    def false_alarms_per_day(self) -> float | None:
        """Of one machine's normal rows."""
        days = self.normal_rows * (self.row_seconds or 0) / _DAY
        return len(self.false_alarms) / days if days else None


class _BatchTally:
    """Counts the normal rows of batches that alarm. A batch may be judged long after its first rows went by."""

    def __init__(self) -> None:
        self._waiting: dict[str, int] = {}  # machine → the normal rows of its open batch

    def add(self, rows: TrackedRows, is_normal: Flags, verdicts: Verdicts | None) -> int:
        """Of the batches that end among these rows."""
        segments = rows.segments
        names = [track.name for track in rows.tracks]
        ends, alarms = np.zeros((2, len(rows)), bool)
        if verdicts:
            in_table = verdicts.places.rows - rows.chunk.first_row
            ends[in_table] = True
            alarms[in_table] = verdicts.alarm
        ends, alarms = map(rows.chunk.in_track_order, (ends, alarms))
        counts = is_normal.astype(np.int64)
        counts[segments.starts] += [self._waiting.get(name, 0) for name in names]
        lasts = np.union1d(np.flatnonzero(ends), segments.lasts)
        by_batch = np.add.reduceat(counts, np.append(0, lasts[:-1] + 1))
        still_open = by_batch[np.searchsorted(lasts, segments.lasts)] * ~ends[segments.lasts]
        self._waiting.update(zip(names, still_open.tolist(), strict=True))
        return int(by_batch[alarms[lasts]].sum())

    def finish(self, verdicts: Verdicts) -> int:
        """Of the batches that end with their file."""
        counts = np.array([self._waiting.pop(place.group) for place in verdicts.places])
        return int(counts[verdicts.alarm].sum())


def replay_logs(
    model: FittedModel, tables: Iterator[Table], names: list[str], truth: Truth, options: RowOptions
) -> Replay:
    """`names` are those of the tables."""
    watch = Watch(model, WatchOptions(group_column=options.group_column(model.schema)))
    found = Replay(Trace(model))
    by_group: dict[str, list[TrueEvent]] = {}
    alarms = []
    batches = _BatchTally()
    options = replace(options, keep=[truth.label] if truth.label else [])
    for update in watched(watch, _checked(tables, truth.label), options):
        found.trace.add(update)
        for event in watch.events(update):
            alarms += [(update.origin + event.place.row, event)] * (event.kind == ALARM)
            found.warnings += [event.reasons] * (event.kind == WARNING)
        if rows := update.rows:
            labels, faults = _labels(model, truth, rows, names.index(rows.chunk.file))
            is_normal = np.array(faults)[labels] == ""
            found.normal_rows += int(is_normal.sum())
            if model.rule.mode == "batch":
                found.alarmed_normal_rows += batches.add(rows, is_normal, update.verdicts)
            elif update.verdicts:
                in_alarm = rows.chunk.in_track_order(update.verdicts.decision) > 0
                found.alarmed_normal_rows += int(np.sum(is_normal & in_alarm))
            _add_true_events(by_group, rows, labels, faults, update.origin)
            found.row_seconds = found.row_seconds or rows.chunk.row_seconds(model.schema.time_format)
        elif update.verdicts:
            found.alarmed_normal_rows += batches.finish(update.verdicts)

    found.events = sorted(chain(*by_group.values()), key=attrgetter("first"))
    for row, alarm in alarms:
        own = by_group.get(alarm.place.group, [])
        begun = bisect_right(own, row, key=attrgetter("first"))
        if begun and row <= (latest := own[begun - 1]).last:
            latest.alarm = latest.alarm or alarm
        else:
            found.false_alarms.append(alarm)
    return found


def _checked(tables: Iterator[Table], label: str | None) -> Iterator[Table]:
    for table in tables:
        table.require([label] if label else [], "Check `label`.")
        yield table


def _labels(model: FittedModel, truth: Truth, rows: TrackedRows, file: int) -> tuple[Ints, list[str]]:
    """Each row's label as a number, and what each number stands for: a fault, or "" for the null."""
    if not truth.label:
        owner = truth.of_files[file]
        return np.zeros(len(rows), np.int64), [model.decisions[owner] if owner else ""]
    which, cells = factorize(rows.chunk.in_track_order(rows.chunk.kept[0]))
    owners = np.array([truth.owner(cell) for cell in cells])
    names = [
        "" if owner == 0 else model.names[owner] if 0 < owner <= model.faults else label_key(cell)
        for cell, owner in zip(cells, owners.tolist(), strict=True)
    ]
    labelled = rows.segments.last_marked(owners[which] != UNLABELLED)  # a row without one goes with the one before
    return np.where(labelled >= 0, which[labelled], len(names)), [*names, ""]


def _add_true_events(
    by_group: dict[str, list[TrueEvent]], rows: TrackedRows, labels: Ints, faults: list[str], origin: int
) -> None:
    runs = [run for run in runs_of(rows.segments.owners * len(faults) + labels) if faults[labels[run.start]]]
    onsets = rows.places(np.array([run.start for run in runs], np.int64))
    ends = rows.places(np.array([run.stop - 1 for run in runs], np.int64))
    for run, onset, end in zip(runs, onsets, ends, strict=True):
        event = TrueEvent(faults[labels[run.start]], onset, run.stop - run.start, origin + onset.row, origin + end.row)
        own = by_group.setdefault(onset.group, [])
        if own and _goes_on(own[-1], event):
            own[-1].rows += event.rows
            own[-1].last = event.last
        else:
            own.append(event)


def _goes_on(earlier: TrueEvent, later: TrueEvent) -> bool:
    """Positions run on from one file into the next only where the files are one log."""
    return earlier.label == later.label and earlier.onset.position + earlier.rows == later.onset.position
