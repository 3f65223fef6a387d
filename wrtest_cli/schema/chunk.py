"""Rows as every command gets them from a table: values in a model's columns, each with its time and its machine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wrtest_cli.arrays import Flags, Floats, Ints, Texts, evenly_spaced
from wrtest_cli.schema.times import check_order, row_seconds
from wrtest_cli.stats.segments import Segments

_TIMED_ROWS = 5000  # of a recording show its order and its pace
_CHECKED_RECORDINGS = 20  # the machines of one log share a logger, and parsing times is slow


@dataclass(frozen=True)
class Group:
    """A value of the group column. Rows without one share the empty name."""

    key: str = ""  # the same for all its spellings
    name: str = ""  # as first typed


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of one table. Its arrays are in the table's order.

    In *track order*, the rows of one recording follow those of another, each still in their own order.
    """

    file: str
    first_row: int  # counted from 1
    values: Floats  # row × column, with NaN all across a bad row
    bad: Flags
    times: Texts | None = None
    time_column: str | None = None
    kept: Sequence[Texts] = ()  # other cells that the caller asked for
    group_numbers: Ints | None = None  # places in `groups`. None where the table has no group column
    groups: Sequence[Group] = field(default_factory=lambda: [Group()])  # all that the table has shown so far
    written_at: float | None = None  # seconds since 1970, where a file or a pipe shows it

    def __len__(self) -> int:
        return len(self.values)

    def head(self, rows: int) -> Chunk:
        return replace(
            self,
            values=self.values[:rows],
            bad=self.bad[:rows],
            times=None if self.times is None else self.times[:rows],
            kept=[cells[:rows] for cells in self.kept],
            group_numbers=None if self.group_numbers is None else self.group_numbers[:rows],
        )

    @staticmethod
    def joined(parts: Sequence[Chunk]) -> Chunk:
        """Of one table."""

        def whole(arrays: Sequence[Any]) -> Any:
            return arrays[0] if len(arrays) == 1 or arrays[0] is None else np.concatenate(arrays)

        return replace(
            parts[0],
            values=whole([part.values for part in parts]),
            bad=whole([part.bad for part in parts]),
            times=whole([part.times for part in parts]),
            kept=list(map(whole, zip(*(part.kept for part in parts), strict=True))),
            group_numbers=whole([part.group_numbers for part in parts]),
        )

    @cached_property
    def recordings(self) -> list[Group]:
        """Those that have rows here, in track order."""
        return [self.groups[number] for number in np.flatnonzero(self._rows_by_group).tolist()]

    @cached_property
    def segments(self) -> Segments:
        """The recordings' rows, in track order."""
        return Segments(self._rows_by_group[self._rows_by_group > 0])

    @cached_property
    def order(self) -> Ints:
        """For each row in track order, its place in the chunk."""
        if self.group_numbers is None:
            return np.arange(len(self))
        narrow = self.group_numbers.astype(np.min_scalar_type(len(self.groups)))  # numpy sorts these by radix
        return np.argsort(narrow, kind="stable")

    def in_track_order[Kind: np.generic](self, by_row: NDArray[Kind]) -> NDArray[Kind]:
        return by_row if len(self.segments) == 1 else by_row.take(self.order, axis=0)

    def in_table_order[Kind: np.generic](self, by_row: NDArray[Kind]) -> NDArray[Kind]:
        """The reverse of `in_track_order`."""
        return by_row if len(self.segments) == 1 else by_row.take(self._inverse_order, axis=0)

    def check_oldest_first(self, time_format: str | None) -> None:
        for recording in evenly_spaced(len(self.segments), _CHECKED_RECORDINGS).tolist():
            check_order(self.file, self.time_column or "", self.first_times(recording), time_format)

    def row_seconds(self, time_format: str | None) -> float | None:
        """The usual step between the rows of one recording, as the longest shows it."""
        return row_seconds(self.first_times(int(self.segments.sizes.argmax())), time_format)

    def first_times(self, recording: int) -> Texts:
        if self.times is None:
            return np.zeros(0, object)
        rows = self.order[self.segments.starts[recording] : self.segments.stops[recording]]
        return self.times[rows[:_TIMED_ROWS]].astype(str).astype(object)  # `fit` may have read a clock as numbers

    @cached_property
    def _rows_by_group(self) -> Ints:
        return np.array([len(self)]) if self.group_numbers is None else np.bincount(self.group_numbers)

    @cached_property
    def _inverse_order(self) -> Ints:
        inverse = np.empty(len(self), np.int64)
        inverse[self.order] = np.arange(len(self))
        return inverse
