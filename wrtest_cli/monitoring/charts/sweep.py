"""Take one track through a chunk, from each change in its alarms to the next. See "Alarms" in docs/method.md."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.monitoring.charts.bars import SETTLING_ROWS, Bars, Claims, next_review
from wrtest_cli.monitoring.charts.clearing import Hearing, lapse_of, opening_testimonies, rows_outside, set_patience
from wrtest_cli.monitoring.charts.clues import clues_to
from wrtest_cli.monitoring.charts.evidence import Evidence
from wrtest_cli.monitoring.charts.naming import NAMING_ROWS, Contests, Namer, favoured
from wrtest_cli.monitoring.places import Place
from wrtest_cli.monitoring.track import UNNAMED, Alarm, Alarms
from wrtest_cli.scan.excess import CALM

_LOOK_AHEAD = 256  # rows after a change, lest many changes each cost a pass over all the rows
_LOOK_AHEAD_GROWTH = 8


class Change(NamedTuple):
    at: int  # a row of the chunk
    alarm: Alarm
    is_end: bool


@dataclass(frozen=True)
class Policy:
    """What is the same for all tracks."""

    claims: Claims
    namer: Namer
    contests: Contests
    quiet_rows: float  # the mean run to a false alarm
    feature_memory: int
    feature_columns: Ints


class Sweep:
    def __init__(self, alarms: Alarms, evidence: Evidence, policy: Policy) -> None:
        self._alarms = alarms
        self._evidence = evidence
        self._policy = policy
        self._bars = Bars(alarms, policy.claims)
        self._layout = policy.claims.layout
        self._faults = len(evidence.taught)
        self._changes: list[Change] = []

    def through(self, rows: slice) -> list[Change]:
        crossings = self._evidence.crossings
        start = rows.start
        reach = rows.stop - rows.start
        while start < rows.stop:
            if not self._alarms.standing:
                following = int(np.searchsorted(crossings, start))
                if following == len(crossings) or crossings[following] >= rows.stop:
                    break
                start = int(crossings[following])
                reach = _LOOK_AHEAD if self._bars.is_echoing(self._position(start)) else 1
            stop = min(rows.stop, start + reach, start + self._rows_to_appointment(start) + 1)
            last = self._round(slice(start, stop))
            reach = max(reach * _LOOK_AHEAD_GROWTH * (last == stop - 1), _LOOK_AHEAD)
            reach, start = min(reach, rows.stop - rows.start), last + 1
        return self._changes

    def _position(self, row: int) -> int:
        return int(self._evidence.rows.positions[row])

    def _rows_to_appointment(self, row: int) -> int:
        """To the next review, or to when an alarm must have its name."""
        alarms, position = self._alarms, self._position(row)
        if not alarms.standing:
            return _LOOK_AHEAD
        review = alarms.raised + next_review(position - alarms.raised)
        return min([review, *(alarm.due for alarm in self._unnamed())]) - position

    def _unnamed(self) -> list[Alarm]:
        return [alarm for alarm in self._alarms.standing if alarm.decision == UNNAMED]

    def _taught(self) -> list[int]:
        """The faults that stand, counted from 0, the oldest first."""
        return [alarm.decision - 1 for alarm in self._alarms.standing if 0 < alarm.decision <= self._faults]

    def _round(self, rows: slice) -> int:
        """Goes as far as the first change among these rows, and makes it. Returns the last row taken."""
        alarms, evidence = self._alarms, self._evidence
        position = self._position(rows.start)
        excess = self._bars.audible(evidence.excess[:, rows], position)
        news = self._bars.first_news(excess, position)
        rivals, ready = self._first_ready(rows)
        settled = [alarm for alarm in alarms.standing if alarm.lead is not None and alarm.decision != UNNAMED]
        hearings = [Hearing(alarm, evidence, rows, self._policy.claims.edges) for alarm in settled]
        ends = [hearing.end() for hearing in hearings]

        firsts = [rows.stop - 1, *(end[0] for end in ends if end)]
        firsts += [rows.start + news[0]] if news else []
        firsts += [rows.start + ready[0]] if ready else []
        last = min(firsts)
        taken = last + 1 - rows.start

        for hearing in hearings:
            hearing.keep(last)
        if rivals is not None:
            alarms.rivals = rivals[:, taken - 1].tolist()
        if alarms.standing:
            self._bars.watch(excess[:, :taken])
            self._gather(alarms.standing, slice(rows.start, last + 1), excess[:, :taken])
            self._review_if_due(self._position(last))
        for alarm, end in zip(settled, ends, strict=True):
            if end and end[0] == last:
                self._clear(alarm, last, was_plain=end[1])
        if news and news[0] == taken - 1:
            self._open(last, excess[:, news[0]], news[1])
        if ready and ready[0] == taken - 1:
            self._raise_taught(last, ready[1], excess[:, taken - 1])
        for alarm in self._unnamed():
            if alarm.due <= self._position(last):
                self._name(alarm, last, self._policy.namer.name(alarm, alarms.standing))
        return last

    def _first_ready(self, rows: slice) -> tuple[Ints | None, tuple[int, int] | None]:
        """The sums of any contests, as fault × row; and the first row and taught fault that would be a new alarm."""
        standing = self._taught()
        if len(standing) == self._faults:
            return None, None
        is_ready = self._evidence.is_high[:, rows]
        sums = None
        if standing:
            before = self._alarms.rivals or [0] * self._faults
            sums, wins = self._policy.contests.run(standing, before, self._evidence, rows)
            wins[standing] = False
            is_ready = is_ready & wins
        if not is_ready.any():
            return sums, None
        row, fault = divmod(int(is_ready.T.argmax()), self._faults)
        return sums, (row, fault)

    def _gather(self, alarms: list[Alarm], rows: slice, excess: Singles) -> None:
        """What these rows say of the alarms that still lack a name, or a lead."""
        for alarm in (own for own in alarms if own.decision == UNNAMED and own.due > own.opened):
            votes = np.append(self._evidence.steps[rows].sum(axis=0), self._evidence.pairs[rows].sum(axis=0))
            alarm.votes = (votes + (alarm.votes or 0)).tolist()
            alarm.reached = np.maximum(self._layout.by_pace(excess).max(axis=(0, 2)), alarm.reached or 0).tolist()
        for alarm in (own for own in alarms if own.lead is None):
            features = [slot for slot in alarm.slots if slot < self._layout.features]
            levels = self._layout.levels(excess)[features]
            alarm.first_rows_outside += rows_outside(levels, self._policy.claims.edges[features])

    def _review_if_due(self, position: int) -> None:
        alarms = self._alarms
        age = position - alarms.raised
        if age != next_review(age):
            return
        seen = self._layout.by_pace(alarms.seen).copy()
        self._bars.review(age)
        for alarm in alarms.standing if age == SETTLING_ROWS else ():
            if alarm.lead is None:
                self._settle(alarm, seen, position)

    def _settle(self, alarm: Alarm, seen: Floats, position: int) -> None:
        """From now on it may clear."""
        strengths = seen.max(axis=0)
        if 0 < alarm.decision <= self._faults:
            strengths = self._layout.by_pace(self._policy.claims.footprints[alarm.decision - 1]).max(axis=0)
        candidates = alarm.slots or list(range(self._layout.slots))
        # A broken tie shows in innocent features too, so a feature's own slot leads if one has moved.
        own = [slot for slot in candidates if slot < self._layout.features and strengths[slot] > CALM]
        alarm.lead = max(own or candidates, key=strengths.tolist().__getitem__)
        alarm.slots = sorted({*alarm.slots, alarm.lead})
        alarm.testimonies = opening_testimonies(seen[:, alarm.slots].max(axis=1))
        lapse = self._alarms.lapse
        lapse = lapse if lapse and lapse.feature == self._lead_feature(alarm) else None
        set_patience(alarm, lapse, position, self._policy.quiet_rows, self._policy.feature_memory)

    def _lead_feature(self, alarm: Alarm) -> int:
        return int(self._layout.slot_features[alarm.lead])

    def _clear(self, alarm: Alarm, row: int, was_plain: bool) -> None:
        alarms, position = self._alarms, self._position(row)
        alarms.standing.remove(alarm)
        alarms.rivals = []
        self._bars.end(alarm, position)
        alarms.lapse = lapse_of(alarm, self._lead_feature(alarm), position, was_plain)
        self._changes.append(Change(row, alarm, is_end=True))

    def _open(self, row: int, excess: Singles, lines: Flags) -> None:
        """An alarm for what the scan found. If a taught fault may be behind it, it waits for its name."""
        layout, position = self._layout, self._position(row)
        slots = layout.by_pace(lines).any(axis=0)
        slots[: layout.features] |= layout.levels(lines)
        for waiting in self._unnamed():
            if not (slots & ~self._policy.claims.held_by([waiting])).any():  # it leaps before it is even told
                waiting.due = min(waiting.due, position + NAMING_ROWS)
                return
        chunk = self._evidence.rows.chunk
        values = chunk.values[chunk.order[row], self._policy.feature_columns]
        clues = clues_to(slots, self._policy.claims.closed_by(self._alarms.standing), excess, values)
        slots[: layout.features] |= slots[layout.features : -1]  # what breaks a tie may yet leave its own range
        alarm = Alarm(UNNAMED, self._onset(row), np.flatnonzero(slots).tolist(), clues)
        alarm.due = position + self._policy.namer.rows_to_wait(
            self._evidence, row, excess, slots, self._alarms.standing
        )
        alarm.opened = position
        self._bars.begin(position, excess)
        self._alarms.standing.append(alarm)
        self._gather([alarm], slice(row, row + 1), excess[:, None])

    def _onset(self, row: int) -> Place:
        """Where the channels last left their calm. They stay out of it through an alarm, and for a while after."""
        began = self._evidence.stirring.after(np.array([row]))[0].began
        if began and not self._alarms.standing and began.position > self._alarms.cleared:
            return began
        return self._evidence.rows.places(np.array([row]))[0]

    def _raise_taught(self, row: int, fault: int, excess: Singles) -> None:
        """The first takes the name that the pairwise scores favour."""
        (statistic,) = self._evidence.taught[fault].after(np.array([row]), self._evidence.pair_sums)
        is_second = bool(self._taught())
        decision = fault + 1 if is_second else favoured(statistic.totals, self._faults)
        began = statistic.began
        if began is None or (is_second and began.position <= self._alarms.raised):
            began = self._evidence.rows.places(np.array([row]))[0]
        alarm = next(iter(self._unnamed()), None)
        if alarm is None:
            alarm = Alarm(UNNAMED, began, [], [])
            self._bars.begin(self._position(row), excess)
            self._alarms.standing.append(alarm)
        alarm.began = min(alarm.began, began)
        self._name(alarm, row, decision)

    def _name(self, alarm: Alarm, row: int, decision: int) -> None:
        alarm.decision = decision
        alarm.votes, alarm.reached = [], []
        if decision <= self._faults:
            alarm.clues = []
            self._alarms.rivals = []
            self._bars.expect(alarm)
        self._changes.append(Change(row, alarm, is_end=False))
