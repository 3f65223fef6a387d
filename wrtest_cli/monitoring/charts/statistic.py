"""One CUSUM statistic, S = max(0, S − score) up to a cap, along the rows of many tracks. All sums are whole units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Flags, Ints
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.track import Statistic
from wrtest_cli.monitoring.verdicts import UNIT
from wrtest_cli.stats.segments import Segments

_LARGEST = 2**58
_NARROWING = 6  # blocks are this much narrower than square: a numpy call costs as much as many plain steps


def cap_of(threshold: float) -> int:
    return math.ceil(min(threshold * UNIT, _LARGEST) - 1e-6) or 1


@dataclass(frozen=True)
class CusumPath:
    """Its arrays have an entry for each row, in track order."""

    before: Sequence[Statistic]  # of each track, as its rows begin
    values: Ints
    cap: int
    rows: TrackedRows

    @staticmethod
    def of(before: Sequence[Statistic], steps: Ints, cap: int, rows: TrackedRows) -> CusumPath:
        values = _capped_sums(np.array([own.value for own in before]), steps, cap, rows.segments)
        return CusumPath(before, values, cap, rows)

    @staticmethod
    def of_marks(before: Sequence[Statistic], marks: Flags, rows: TrackedRows) -> CusumPath:
        """One that is above 0 just at the marked rows."""
        return CusumPath(before, marks.astype(np.int64), 1, rows)

    @cached_property
    def is_high(self) -> Flags:
        return np.asarray(self.values == self.cap)

    def after(self, ends: Ints, pair_sums: Ints | None = None) -> list[Statistic]:
        """As it stands after each of these rows. `pair_sums[k]` adds up the pairs' scores before row k."""
        found = [Statistic()] * len(ends)
        places = np.flatnonzero(self.values[ends])
        if not len(places):
            return found
        ends = ends[places]
        segments = self.rows.segments
        owners = segments.owners[ends]
        zeros = self._last_zero_row[ends]
        firsts = np.maximum(zeros + 1, segments.starts[owners])
        sums = [[]] * len(ends) if pair_sums is None else (pair_sums[ends + 1] - pair_sums[firsts]).tolist()
        figures = np.column_stack([places, owners, zeros, self.values[ends]]).tolist()
        for (place, owner, zero, value), began, totals in zip(figures, self.rows.places(firsts), sums, strict=True):
            before = self.before[owner]
            if zero < 0 and before.value:  # it has been above 0 since before these rows
                if totals and before.totals:
                    totals = [own + earlier for own, earlier in zip(totals, before.totals, strict=True)]
                found[place] = Statistic(value, before.began, tuple(totals))
            else:
                found[place] = Statistic(value, began, tuple(totals))
        return found

    @cached_property
    def _last_zero_row(self) -> Ints:
        return self.rows.segments.last_marked(self.values == 0)


def _capped_sums(starts: Ints, steps: Ints, cap: int, segments: Segments) -> Ints:
    """Exactly what a loop over the rows would give, but with blocks of rows taken side by side.

    Whatever the statistic is as a block begins, it falls by the block's steps so far, and stays between the path that
    began at 0 and the path that began at the cap.
    """
    width = 1 + math.isqrt(len(steps)) // _NARROWING
    # Each row's step, floor and ceiling. A segment's first row is pinned, so nothing before it counts.
    by_row = np.zeros((3, -(-len(steps) // width) * width), np.int64)
    by_row[0, : len(steps)] = steps
    by_row[2] = cap
    by_row[1:, segments.starts] = np.minimum(np.maximum(starts - steps[segments.starts], 0), cap)
    falls, floors, ceilings = np.ascontiguousarray(by_row.reshape(3, -1, width).transpose(0, 2, 1))

    extremes = np.empty((width, 2, falls.shape[1]), np.int64)  # row in its block × from 0, from the cap × block
    both = np.array([[0], [cap]])
    for row in range(width):
        both = np.minimum(np.maximum(both - falls[row], floors[row]), ceilings[row], out=extremes[row])
    falls = np.cumsum(falls, axis=0)

    openings = [0]
    for fall, lowest, highest in zip(falls[-1].tolist(), *both.tolist(), strict=True):
        value = openings[-1] - fall
        openings.append(lowest if value < lowest else highest if value > highest else value)
    path = np.minimum(np.maximum(np.array(openings[:-1]) - falls, extremes[:, 0]), extremes[:, 1])
    return np.asarray(path.T.ravel()[: len(steps)])
