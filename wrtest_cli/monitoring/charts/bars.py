"""What counts as news while alarms stand. See "Alarms" in docs/method.md.

Whatever crosses just after an alarm is raised belongs to it. Every other slot then gets a *bar*, well above what it
showed meanwhile, so that the faint edges of one fault raise no more alarms. Reviews free what has since grown quiet.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Singles
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.track import Alarm, Alarms
from wrtest_cli.scan.excess import FAR, PACE_ROWS, QUICK, SLOW, Layout

SETTLING_ROWS = PACE_ROWS[QUICK]  # the shorter windows have then filled
_SLOW_SETTLING_ROWS = SETTLING_ROWS + PACE_ROWS[SLOW]
_REVIEW_GROWTH = 4
_LONGEST_PERIOD = 5120  # between reviews
_FORGETTING_ROWS = 320  # shorter periods do not show how high a level ordinarily goes
_MARGIN = 0.8  # of a limit: some four standard deviations of an excess
_LEAP = 1.5  # a level this many times its highest so far is news, even in a column that is in alarm
_LEAST_LEAP = 1.25


@dataclass(frozen=True)
class Claims:
    """What a model says of its slots."""

    layout: Layout
    spoils: Flags  # as `Scan` has it
    edges: Floats  # for each feature, the excess of its level at the edge of the normal rows
    fence_levels: Floats  # and at its fence
    footprints: Floats  # fault × line
    footprint_slots: Flags  # fault × slot

    @cached_property
    def first_bars(self) -> Floats:
        """For each line, while no alarm stands. A level then counts only in its feature's slot."""
        return np.append(np.ones(self.layout.lines - self.layout.features), np.full(self.layout.features, np.inf))

    def held_by(self, alarms: list[Alarm]) -> Flags:
        held = np.zeros(self.layout.slots, bool)
        for alarm in alarms:
            held[alarm.slots] = True
        return held

    def closed_by(self, alarms: list[Alarm]) -> Flags:
        """The slots that they hold, and those that their features spoil."""
        closed = self.held_by(alarms)
        count = self.layout.features
        if closed[:count].any():
            closed[count : count + self.spoils.shape[1]] |= self.spoils[closed[:count]].any(axis=0)
            closed[-1] = True  # the guard sees every feature
        return closed


def claims_of(model: FittedModel) -> Claims:
    if scan := model.scan:
        return Claims(scan.layout, scan.spoils, scan.edges, scan.fence_levels, scan.footprints, scan.footprint_slots)
    layout = Layout(features=0)
    no_slots = np.zeros((model.faults, layout.slots), bool)
    return Claims(
        layout, np.zeros((0, 0), bool), np.zeros(0), np.zeros(0), np.zeros((model.faults, layout.lines)), no_slots
    )


def next_review(age: int) -> int:
    """The first that comes at this many rows since the latest alarm, or later."""
    if age <= SETTLING_ROWS:
        return SETTLING_ROWS
    review = _SLOW_SETTLING_ROWS
    while review < min(age, _LONGEST_PERIOD):
        review *= _REVIEW_GROWTH
    return review + _LONGEST_PERIOD * max(-((review - age) // _LONGEST_PERIOD), 0)


class Bars:
    """Works on one track's alarms."""

    def __init__(self, alarms: Alarms, claims: Claims) -> None:
        self._alarms = alarms
        self._claims = claims
        self._layout = claims.layout

    def is_echoing(self, position: int) -> bool:
        """Whether windows still hold rows of a fault that was cleared."""
        return position - self._alarms.cleared <= PACE_ROWS[SLOW]

    def audible(self, excess: Singles, position: int) -> Singles:
        """These rows, from that position on, without such echoes."""
        since = position - self._alarms.cleared
        if not self.is_echoing(position):
            return excess
        excess = excess.copy()
        for pace, rows in enumerate(PACE_ROWS[1:], 1):
            self._layout.by_pace(excess)[pace, :, : max(rows + 1 - since, 0)] = 0
        return excess

    def first_news(self, excess: Singles, position: int) -> tuple[int, Flags] | None:
        """The first of these rows that holds any, and its lines that do."""
        alarms = self._alarms
        if alarms.standing and position - alarms.raised <= SETTLING_ROWS:
            return None
        if not alarms.standing:
            is_news = excess > self._claims.first_bars[:, None]
        elif (np.fmax.reduce(excess, axis=1) > alarms.bars).any():
            is_news = self._over_bars(excess)
        else:
            return None
        row = int(is_news.any(axis=0).argmax())
        return (row, is_news[:, row]) if is_news[:, row].any() else None

    def watch(self, excess: Singles) -> None:
        """Take note of rows that went by while an alarm stood."""
        alarms = self._alarms
        alarms.seen = np.fmax(alarms.seen, np.fmax.reduce(excess, axis=1))
        self._raise_level_bars(self._layout.levels(alarms.seen))

    def begin(self, position: int, row: Singles) -> None:
        """At the row that raises an alarm, before that stands."""
        alarms = self._alarms
        if not alarms.standing:
            alarms.bars = np.full(self._layout.lines, _LEAST_LEAP)
        self._layout.by_pace(alarms.bars)[:] = np.inf
        alarms.raised = position
        alarms.seen = np.zeros(self._layout.lines)
        self.watch(row[:, None])

    def expect(self, alarm: Alarm) -> None:
        """The alarm of a taught fault accounts for all that the fault did in its sample."""
        fault = alarm.decision - 1
        alarm.slots = sorted({*alarm.slots, *np.flatnonzero(self._claims.footprint_slots[fault]).tolist()})
        # The scan cannot tell it from a fault that moves the same slots. If it is that one, the contest will say so.
        slots = self._claims.footprint_slots
        lookalikes = self._claims.footprints[~(slots & ~slots[fault]).any(axis=1)]
        self._raise_level_bars(self._layout.levels(lookalikes.max(axis=0)))

    def review(self, age: int) -> None:
        alarms, layout = self._alarms, self._layout
        seen, bars = layout.by_pace(alarms.seen), layout.by_pace(alarms.bars)
        crossed = (seen > 1).any(axis=0)
        if age <= _SLOW_SETTLING_ROWS:
            unsettled = ((seen > 1) & np.isinf(bars)).any(axis=0)
            newest = alarms.standing[-1]
            newest.slots = sorted(
                {*newest.slots, *np.flatnonzero(unsettled & ~self._claims.held_by(alarms.standing)).tolist()}
            )
        else:
            self._release(crossed)
        if age >= _FORGETTING_ROWS:  # a level that has come down since is news when it goes back up
            layout.levels(alarms.bars)[:] = _LEAST_LEAP
            self._raise_level_bars(layout.levels(alarms.seen))
        if age == SETTLING_ROWS or age >= _FORGETTING_ROWS:  # one that lies near its fence may cross it by chance
            reached = layout.levels(alarms.seen)
            is_near = _LEAP * reached >= self._claims.fence_levels
            self._raise_level_bars(np.where(is_near & (reached < FAR), FAR * np.maximum(reached, 1), 0))
        paces = slice(SLOW if age == SETTLING_ROWS else None)
        bars[paces] = np.minimum(bars, np.maximum(seen + _MARGIN, 1))[paces]
        alarms.seen = np.zeros(layout.lines)

    def end(self, alarm: Alarm, position: int) -> None:
        """Once it no longer stands."""
        self._alarms.cleared = position
        freed = np.array(alarm.slots, np.int64)
        self._layout.by_pace(self._alarms.bars)[:, freed] = 1
        self._layout.levels(self._alarms.bars)[freed[freed < self._layout.features]] = _LEAST_LEAP

    def _over_bars(self, excess: Singles) -> Flags:
        """Line × row. A level's bar rises with it, so only a leap passes it; and only in a feature that is held."""
        layout, standing = self._layout, self._alarms.standing
        bars = self._alarms.bars.copy()
        layout.by_pace(bars)[:, self._claims.closed_by(standing)] = np.inf
        layout.levels(bars)[~self._claims.held_by(standing)[: layout.features]] = np.inf
        is_over = excess > bars[:, None]
        if (leaps := layout.levels(is_over)).any():
            levels = layout.levels(excess)
            leaps[:, 1:] &= ~(levels[:, 1:] <= _LEAP * np.fmax.accumulate(levels[:, :-1], axis=1))
        return is_over

    def _raise_level_bars(self, reached: Floats) -> None:
        levels = self._layout.levels(self._alarms.bars)
        np.maximum(levels, _LEAP * reached, out=levels)

    def _release(self, crossed: Flags) -> None:
        """An alarm keeps its lead, its fault's footprint, and what crossed since the last review."""
        footprints = self._claims.footprint_slots
        for alarm in self._alarms.standing:
            is_taught = 0 < alarm.decision <= len(footprints)
            kept = crossed | footprints[alarm.decision - 1] if is_taught else crossed
            alarm.slots = [slot for slot in alarm.slots if kept[slot] or slot == alarm.lead]
