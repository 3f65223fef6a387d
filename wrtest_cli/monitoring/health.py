"""Notice a sensor that is stuck, or missing, for far longer than it ever was in the samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.track import Health
from wrtest_cli.schema.columns import Column
from wrtest_cli.stats.segments import Segments

_LEAST_ROWS = 30
_FAR_LONGER = 10  # times the longest run in the samples
_STRIDE = 8  # a run of the least length holds three rows that lie so far apart


class Failure(NamedTuple):
    at: int  # the row at which the limit is reached
    column: int
    rows: int  # that limit
    value: float  # NaN if the sensor is missing


class SensorHealth:
    def __init__(self, columns: Sequence[Column]) -> None:
        repeats = np.array([column.longest_repeat for column in columns])
        gaps = np.array([column.longest_gap for column in columns])
        never = np.iinfo(np.int64).max
        self._repeat_limits = np.where(repeats > 0, np.maximum(_FAR_LONGER * repeats, _LEAST_ROWS), never)
        self._gap_limits = np.maximum(_FAR_LONGER * gaps, _LEAST_ROWS)
        self._fresh = Health(np.full(len(columns), np.nan), np.zeros_like(repeats), np.zeros_like(gaps))

    def update(self, rows: TrackedRows, values: Floats) -> tuple[Flags | None, list[Failure]]:
        """Which cells are stuck, if any are, and the failures that begin among these rows."""
        segments = rows.segments
        before = Health(*map(np.array, zip(*(track.health or self._fresh for track in rows.tracks), strict=True)))
        repeated = np.empty(values.shape, bool)
        np.equal(values[1:], values[:-1], out=repeated[1:])
        repeated[segments.starts] = values[segments.starts] == before.last_values
        stuck_columns, held_for, repeats = _runs(repeated, before.repeats, segments)
        gap_columns, missing_for, gaps = _runs(np.isnan(values), before.gaps, segments)
        for track, *health in zip(rows.tracks, values[segments.lasts], repeats, gaps, strict=True):
            track.health = Health(*health)

        held_for += 1  # the row that is repeated counts too
        failures = []
        for columns, lengths, limits in (
            (stuck_columns, held_for, self._repeat_limits),
            (gap_columns, missing_for, self._gap_limits),
        ):
            for at, slot in np.argwhere(lengths == limits[columns]).tolist():
                column = int(columns[slot])
                failures.append(Failure(at, column, int(limits[column]), float(values[at, column])))
        past_limit = held_for >= self._repeat_limits[stuck_columns]
        if not past_limit.any():
            return None, failures
        stuck = np.zeros(values.shape, bool)
        stuck[:, stuck_columns] = past_limit
        return stuck, failures


def _runs(marks: Flags, carried: Ints, segments: Segments) -> tuple[Ints, Ints, Ints]:
    """The columns that may hold a long run of marks; its length at each of their rows; and each track's last."""
    sampled = marks[::_STRIDE]
    inside = (sampled[2:] & sampled[1:-1] & sampled[:-2]).any(axis=0)
    columns = np.flatnonzero(inside | marks[segments.starts].any(axis=0) | marks[segments.lasts].any(axis=0))
    last = np.zeros_like(carried)
    if not len(columns):
        return columns, np.zeros((len(marks), 0), np.int64), last
    breaks = segments.last_marked(~marks[:, columns])
    breaks_before = segments.spread(segments.starts[:, None] - 1 - carried[:, columns])
    lengths = np.arange(len(marks))[:, None] - np.where(breaks < 0, breaks_before, breaks)
    last[:, columns] = lengths[segments.lasts]
    return columns, lengths, last
