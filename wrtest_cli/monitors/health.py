"""Notice a sensor that is stuck, or missing, for far longer than it ever was in the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, last_index
from wrtest_cli.tables.schema import Column

_LEAST_ROWS = 30
_FAR_LONGER = 10  # times the longest run in the samples
_STRIDE = 8


@dataclass(frozen=True)
class HealthState:
    """For each column: its last value, and for how many rows it has had that value or has had none."""

    last_values: Floats
    repeats: Ints
    gaps: Ints

    @staticmethod
    def fresh(columns: int) -> HealthState:
        return HealthState(np.full(columns, np.nan), np.zeros(columns, np.int64), np.zeros(columns, np.int64))


class Failure(NamedTuple):
    at: int  # the row at which the limit is reached
    column: int
    rows: int  # that limit
    value: float  # NaN if the sensor is missing


class SensorHealth:
    def __init__(self, columns: Sequence[Column], state: HealthState) -> None:
        self.state = state
        repeats = np.array([column.longest_repeat for column in columns])
        gaps = np.array([column.longest_gap for column in columns])
        self._repeat_limits = np.where(
            repeats > 0, np.maximum(_FAR_LONGER * repeats, _LEAST_ROWS), np.iinfo(np.int64).max
        )
        self._gap_limits = np.maximum(_FAR_LONGER * gaps, _LEAST_ROWS)

    def update(self, values: Floats) -> tuple[Flags | None, list[Failure]]:
        """Which cells are stuck, if any are, and the failures that begin among these rows."""
        state = self.state
        repeated = np.vstack([values[:1] == state.last_values, values[1:] == values[:-1]])
        stuck_columns, held_for, repeats = _runs(repeated, state.repeats)
        gap_columns, missing_for, gaps = _runs(np.isnan(values), state.gaps)
        self.state = HealthState(values[-1].copy(), repeats, gaps)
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


def _runs(marks: Flags, carried: Ints) -> tuple[Ints, Ints, Ints]:
    """The columns that may hold a long run of marks; its length at each of their rows; and every column's last."""
    sampled = marks[::_STRIDE]
    inside = (sampled[2:] & sampled[1:-1] & sampled[:-2]).any(axis=0)
    columns = np.flatnonzero(inside | marks[0] | marks[-1])
    breaks = last_index(~marks[:, columns])
    lengths = np.arange(len(marks))[:, None] - breaks + np.where(breaks < 0, carried[columns], 0)
    last = np.zeros_like(carried)
    last[columns] = lengths[-1]
    return columns, lengths, last
