"""The monitoring loop: each chunk's rows find their tracks, are scored, and are judged by the rule's chart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from wrtest_cli.errors import InputError
from wrtest_cli.limits import MOST_MACHINES, MOST_VALUES
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring import notices
from wrtest_cli.monitoring.baseline_check import baseline_warnings
from wrtest_cli.monitoring.charts.choice import chart_for
from wrtest_cli.monitoring.counts import RunCounts
from wrtest_cli.monitoring.events import ALARM, Event, warning
from wrtest_cli.monitoring.explain import Explainer
from wrtest_cli.monitoring.fleet import Fleet
from wrtest_cli.monitoring.intake import Arrival, Intake
from wrtest_cli.monitoring.key_rows import KeyRowPicker
from wrtest_cli.monitoring.silence import note_sightings, stale_warnings
from wrtest_cli.monitoring.update import Update
from wrtest_cli.parallel import imap
from wrtest_cli.schema.chunk import Chunk

_LIVE_GROWTH = 10  # on a live pipe, skipped rows are told again each time that their count grows so


@dataclass(frozen=True)
class WatchOptions:
    explained: float = 0  # reasons are found for so many first alarms
    stale_seconds: float | None = None  # a machine's longest silence
    group_column: str | None = None  # that should tell the machines apart


class Watch:
    def __init__(self, model: FittedModel, options: WatchOptions, fleet: Fleet | None = None) -> None:
        """With a `fleet`, this run goes on from an earlier one, and later ones will go on from it."""
        rule = model.rule
        self.model = model
        self.rule = rule
        self.fleet = fleet or Fleet()
        self.counts = RunCounts(dict.fromkeys(model.decisions, 0))
        self.explainer = Explainer(model)
        self.time_column: str | None = None
        self._options = options
        self._goes_on = fleet is not None
        self._joins_files = self._goes_on or rule.mode == "cusum"  # they are then parts of one log
        self._intake = Intake.of(model, rule)
        self._chart = chart_for(model)
        self._picker = KeyRowPicker(model, self._chart, lowest=rule.mode == "batch")
        self._origin = 0
        self._told_bad_rows = 0
        self._rows_at_roll_call = 0

    @property
    def in_alarm(self) -> bool:
        return any(track.in_alarm for track in self.fleet.all_tracks)

    @property
    def groups_in_alarm(self) -> list[str]:
        return [track.name for track in self.fleet.all_tracks if track.in_alarm and track.name]

    def push(self, chunks: Iterator[Chunk], is_live: bool) -> Iterator[Update]:
        """The rows of one table. Each update still lacks its reasons, which `explained` may add on any thread."""
        first = next(chunks, None)
        if first is None:
            return
        self.time_column = first.time_column or self.time_column
        if self._joins_files or self.model.needs_order:
            first.check_oldest_first(self.model.schema.time_format)
        if first.first_row == 1:
            yield from self.end_of_file()
            if not self._joins_files:
                yield Update(warnings=self._parting_warnings())
                self.fleet = Fleet()
        self._origin = self.counts.rows + 1 - first.first_row
        # Scoring ahead would hold back a live pipe's rows. A fleet's chunks are long enough to be shared out singly.
        mapper = map if is_live or first.group_numbers is not None else imap
        for arrival, scores in mapper(self._scored, self._arrivals(chain([first], chunks))):
            yield self._judged(arrival, scores, is_live)

    def finish(self) -> Iterator[Update]:
        """At the end of a run."""
        yield from self.end_of_file()
        warnings = self._untold_bad_rows(growth=1) + self._parting_warnings() + self._blindness()
        yield Update(warnings=warnings, last_alarms=self._last_alarms(), origin=self._origin)

    def end_of_file(self) -> Iterator[Update]:
        """Judge the batches that end with it. In a log that goes on, a batch of a set size waits for its rows."""
        if self._goes_on and self.rule.batch_size:
            return
        tracks = list(self.fleet.tracks.values())
        for verdicts in self._chart.finish(tracks):
            self.counts.add_verdicts(verdicts)
            cases = self._picker.finish(tracks, verdicts) if self._options.explained else None
            yield Update(verdicts=verdicts, cases=cases, origin=self._origin)

    def explained(self, update: Update) -> Update:
        if update.cases is None or update.verdicts is None:
            return update
        return replace(update, reasons=self.explainer.explain(update.cases, update.verdicts.alarms))

    def events(self, update: Update) -> Iterator[Event]:
        return update.events(self.model.decisions, self.explainer)

    def check_fleet_size(self, chunks: Sequence[Chunk]) -> None:
        """Refuse rows that would take the fleet past its limit."""
        model, known = self.model, self.fleet.tracks
        kept_values = (1 + model.memory + model.features.warm_up) * len(model.schema.columns)
        most = max(min(MOST_MACHINES, MOST_VALUES // kept_values), 1)
        new = {group.key for chunk in chunks for group in chunk.recordings if group.key not in known}
        if new and len(known) + len(new) > most:
            reason = f" for a model that keeps {kept_values:,} values of each" * (most < MOST_MACHINES)
            raise InputError(
                f"{chunks[-1].file}: the group column names more than the limit of {most:,} machines{reason}. "
                "Check that `group` is the right column, or split the fleet among several logs, each with its own "
                "`state`. With `group=off`, all rows are one machine's."
            )

    def _arrivals(self, chunks: Iterable[Chunk]) -> Iterator[Arrival]:
        for chunk in chunks:
            self.check_fleet_size([chunk])
            yield self._intake.take(self.fleet.assign(chunk))

    def _scored(self, arrival: Arrival) -> tuple[Arrival, Scores]:
        return arrival, arrival.context.scores(self.model)

    def _judged(self, arrival: Arrival, scores: Scores, is_live: bool) -> Update:
        rows = arrival.rows
        verdicts = self._chart.update(rows, scores)
        cases = None
        if self.counts.alarms < self._options.explained:
            cases = self._picker.update(arrival, scores, verdicts)
        self.counts.add_rows(rows, scores, self.model.schema.names)
        if verdicts:
            self.counts.add_verdicts(verdicts)
        for track in np.flatnonzero(rows.segments.first_marked(~np.isnan(scores.guard)) >= 0).tolist():
            rows.tracks[track].was_scored = True
        note_sightings(rows)

        warnings = notices.sensor_warnings(arrival, self.model.schema) + baseline_warnings(self.model, arrival)
        if (column := self._options.group_column) and rows.chunk.group_numbers is None and not rows.positions[0]:
            warnings.append(notices.ungrouped_warning(rows.chunk.file, column))
        if is_live:  # the end of the run may never come
            warnings += self._untold_bad_rows(_LIVE_GROWTH)
            if self.counts.rows - self._rows_at_roll_call >= len(self.fleet.tracks):
                warnings += self._roll_call(is_final=False)
        return Update(rows, scores, verdicts, warnings, cases, origin=self._origin)

    def _last_alarms(self) -> list[Event]:
        """Those that were still waiting for their names. With a state, they wait on for the next run's rows."""
        alarms = [] if self._goes_on else [own for track in self.fleet.all_tracks for own in self._chart.overdue(track)]
        self.counts.alarms += len(alarms)
        names = self.model.decisions
        return [
            Event(ALARM, names[own.decision], own.began, own.began, self.explainer.of_clues(own.clues))
            for own in alarms
        ]

    def _untold_bad_rows(self, growth: int) -> list[Event]:
        """If their count has outgrown the last one told by that factor."""
        counts = self.counts
        if counts.first_bad_row is None or counts.bad_rows <= growth * self._told_bad_rows:
            return []
        self._told_bad_rows = counts.bad_rows
        return [notices.skipped_warning(counts.bad_rows, counts.first_bad_row)]

    def _roll_call(self, is_final: bool = True) -> list[Event]:
        self._rows_at_roll_call = self.counts.rows
        patience = self._options.stale_seconds
        return [] if patience is None else stale_warnings(self.fleet, patience, self.model.schema.time_format, is_final)

    def _parting_warnings(self) -> list[Event]:
        """Of the machines, before their tracks are saved or dropped. With a state, later rows may yet be scored."""
        if self._goes_on or self.counts.skipped_rows == self.counts.rows:
            return self._roll_call()
        return self._roll_call() + notices.unscored_group_warnings(self.model, self.fleet.tracks.values())

    def _blindness(self) -> list[Event]:
        """A run that could not have alarmed must not pass for a healthy one."""
        counts, rule = self.counts, self.rule
        if self._goes_on or not counts.rows:
            return []
        if counts.skipped_rows == counts.rows:
            return [notices.unscored_warning(self.model, counts.rows)]
        if rule.calibrated and counts.short_batches == counts.entries:
            message = f"No batch reached {rule.batch_size:,} rows, so none could alarm. Give more rows, or use `state`."
            return [warning("no scores", message)]
        return []
