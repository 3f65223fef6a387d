"""Notice a sensor that is stuck, or missing, for far longer than it ever was in the samples.

A run of one value is counted in readings, so gaps neither end it nor add to it. Readings that come with fewer decimals
than the samples had repeat more often, and are held to what the samples would have done if rounded so.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.track import Health
from wrtest_cli.schema.columns import Column
from wrtest_cli.stats.rounding import MOST_DECIMALS, fewest_decimals
from wrtest_cli.stats.segments import Segments

_LEAST_ROWS = 30
_FAR_LONGER = 10  # times the longest run in the samples
_FIRST_RUN_MARGIN = 2  # times the longest rounded run in the samples
_LONGEST_WAIT = 300  # readings. A column that is rounded so coarsely is as good as stuck
_NEVER = np.iinfo(np.int64).max
_STRIDE = 4  # only so many rows apart is a column looked at, until it may hold a long run
_LOOKS_IN_A_RUN = (_LEAST_ROWS - 1) // _STRIDE


class Failure(NamedTuple):
    at: int  # the row at which the limit is reached
    column: int
    rows: int  # that limit. The gaps of a stuck sensor do not count
    value: float  # NaN if the sensor is missing


class SensorHealth:
    def __init__(self, columns: Sequence[Column]) -> None:
        repeats = np.array(list(map(_longest_repeats_by_decimals, columns)))
        gaps = np.array([column.longest_gap for column in columns])
        self._can_stick = repeats[:, MOST_DECIMALS] > 0
        self._repeat_limits = np.where(repeats > 0, np.maximum(_FAR_LONGER * repeats, _LEAST_ROWS), _NEVER)
        self._least_repeat_limits = self._repeat_limits.min(axis=1)
        self._gap_limits = np.maximum(_FAR_LONGER * gaps, _LEAST_ROWS)
        no_values = np.full(len(columns), np.nan)
        self._fresh = Health(no_values, np.zeros_like(gaps), np.zeros_like(gaps), no_values)

    def update(self, rows: TrackedRows, values: Floats) -> tuple[Flags | None, list[Failure]]:
        """Which cells are stuck, if any are, and the failures that begin among these rows.

        A stuck sensor stays so, through any gaps, until it gives another reading.
        """
        segments = rows.segments
        before = Health(*map(np.array, zip(*(track.health or self._fresh for track in rows.tracks), strict=True)))
        # Each track ends so unless it ends in a repeat or near a gap. Those columns are counted in full below.
        is_single = (segments.sizes == 1)[:, None]
        after = Health(
            last_values=values[segments.lasts],
            repeats=np.zeros_like(before.repeats),
            gaps=np.zeros_like(before.gaps),
            earlier_values=np.where(is_single, before.last_values, values[segments.lasts - 1]),
        )
        suspect = _may_hold_a_run(values, segments, before, after)
        stuck, failures = self._find_stuck(values, np.flatnonzero(suspect & self._can_stick), segments, before, after)
        failures += self._find_missing(values, np.flatnonzero(suspect), segments, before, after)
        after.last_values[:, ~self._can_stick] = np.nan
        after.earlier_values[:, ~self._can_stick] = np.nan
        for track, *health in zip(rows.tracks, *after, strict=True):
            track.health = Health(*health)
        return stuck, failures

    def _find_stuck(
        self, values: Floats, columns: Ints, segments: Segments, before: Health, after: Health
    ) -> tuple[Flags | None, list[Failure]]:
        """Among these columns, whose runs it notes in `after`."""
        if not len(columns):
            return None, []
        cells = values[:, columns]
        is_reading = ~np.isnan(cells)
        latest = cells
        if not is_reading.all():
            latest = _taken_at(segments.last_marked(is_reading), cells, before.last_values[:, columns], segments)
        previous = np.roll(latest, 1, axis=0)
        previous[segments.starts] = before.last_values[:, columns]
        repeated = cells == previous
        began = segments.last_marked(is_reading & ~repeated)
        repeats = _count_since(began, repeated, before.repeats[:, columns], segments)

        def reading_before_run(at: Ints, slots: Ints) -> Floats:
            first = began[at, slots]
            carried = before.earlier_values[segments.owners[at], columns[slots]]
            return np.where(first < 0, carried, previous[first, slots])

        after.last_values[:, columns] = latest[segments.lasts]
        after.repeats[:, columns] = repeats[segments.lasts]
        after.earlier_values[:, columns] = reading_before_run(segments.lasts[:, None], np.arange(len(columns)))

        held_for = repeats + 1  # the reading that is repeated counts too
        at, slots = np.nonzero(held_for >= self._least_repeat_limits[columns])
        if not len(at):
            return None, []
        # One round value proves nothing, since a dead sensor often reads 0. The reading before must be round too.
        held, earlier = latest[at, slots], reading_before_run(at, slots)
        own_decimals = fewest_decimals(held)
        decimals = np.maximum(own_decimals, fewest_decimals(earlier))
        limits = self._repeat_limits[columns[slots], decimals]
        # Yet the rounding may have begun with this very run. A short wait tells.
        with np.errstate(over="ignore"):
            may_be_first = np.abs(held - earlier) <= 10.0**-own_decimals
        wait = self._repeat_limits[columns[slots], own_decimals] // _FAR_LONGER * _FIRST_RUN_MARGIN
        limits = np.where(may_be_first & (wait <= _LONGEST_WAIT), np.maximum(limits, wait), limits)
        stuck = np.zeros(values.shape, bool)
        stuck[at, columns[slots]] = held_for[at, slots] >= limits
        begins = (held_for[at, slots] == limits) & is_reading[at, slots]
        found = zip(at[begins].tolist(), columns[slots[begins]].tolist(), limits[begins].tolist(), strict=True)
        failures = [Failure(row, column, limit, float(values[row, column])) for row, column, limit in found]
        return stuck if stuck.any() else None, failures

    def _find_missing(
        self, values: Floats, columns: Ints, segments: Segments, before: Health, after: Health
    ) -> list[Failure]:
        """Among these columns, whose gaps it notes in `after`."""
        gaps = np.isnan(values[:, columns])
        has_gaps = gaps.any(axis=0)
        if not has_gaps.any():
            return []
        columns, gaps = columns[has_gaps], gaps[:, has_gaps]
        missing_for = _count_since(segments.last_marked(~gaps), gaps, before.gaps[:, columns], segments)
        after.gaps[:, columns] = missing_for[segments.lasts]
        limits = self._gap_limits[columns]
        found = np.argwhere(missing_for == limits).tolist()
        return [Failure(at, int(columns[slot]), int(limits[slot]), np.nan) for at, slot in found]


def _longest_repeats_by_decimals(column: Column) -> tuple[int, ...]:
    """For readings with 0, 1, … decimals, up to full precision."""
    rounded = column.rounded_repeats
    return rounded + (column.longest_repeat,) * (MOST_DECIMALS + 1 - len(rounded))


def _may_hold_a_run(values: Floats, segments: Segments, before: Health, after: Health) -> Flags:
    """The columns that may hold a long run of one value or of none, or where a run reaches either end of a track."""
    still = ~_moves(values[:-1:_STRIDE], values[1::_STRIDE])
    for _ in range(_LOOKS_IN_A_RUN - 1):
        still = still[1:] & still[:-1]
    firsts = values[segments.starts]
    at_start = np.isnan(firsts) | (firsts == before.last_values)
    at_end = ~_moves(after.earlier_values, after.last_values)
    return np.asarray(still.any(axis=0) | at_start.any(axis=0) | at_end.any(axis=0))


def _moves(earlier: Floats, later: Floats) -> Flags:
    """Both are readings, and they differ."""
    return (earlier < later) | (earlier > later)


def _count_since(breaks: Ints, marks: Flags, carried: Ints, segments: Segments) -> Ints:
    """The marks since each cell's break, which is a row. Where that is −1, its track's `carried` count goes on."""
    totals = segments.cumsum(marks.astype(np.int64))
    return totals - _taken_at(breaks, totals, -carried, segments)


def _taken_at[Cells: (Floats, Ints)](rows: Ints, cells: Cells, by_track: Cells, segments: Segments) -> Cells:
    """For each cell, the one at that row of its column; or its track's own, where the row is −1."""
    return np.where(rows < 0, segments.spread(by_track), np.take_along_axis(cells, rows, axis=0))
