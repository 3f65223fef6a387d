"""What the samples show of each column: whether it ever changes, its decimals, and how long it holds a value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.schema.columns import NUMBER, Column, differs
from wrtest_cli.stats.rounding import fewest_decimals
from wrtest_cli.stats.segments import Segments

_LEAST_ROWS_FOR_EACH_LEVEL = 30  # before a column counts as closed
_LEAST_LEVEL_ROWS = 5
_MOST_SURPRISES = 0.002  # the share of ordinary rows that closed columns may be expected to mark as novel
_PART_OF_A_FAULT = 0.25  # a fault that holds one value for this share of its rows is not a stuck sensor
_SPELLED_READINGS = 500  # of a column show its decimals
_NEARLY_ALL = 0.99
_BLOCK_VALUES = 1 << 18
_LEAST_BLOCK_COLUMNS = 8  # a cache line of each row


def with_statistics(columns: Sequence[Column], values: Floats, owners: Ints) -> tuple[Column, ...]:
    """`values` holds the good rows of all samples, in the order of their files."""
    gaps = np.isnan(values)
    lowest = np.fmin.reduce(values, axis=0)
    highest = np.fmax.reduce(values, axis=0)
    numeric = np.array([column.kind == NUMBER for column in columns])
    constant = numeric & ~differs(highest, lowest) & ~_shows_detail(values, lowest, highest) & ~np.isnan(lowest)
    closed = _closed(columns, values, constant, numeric, has_faults=bool(owners.any()))
    is_flag = (lowest == 0) & (highest == 1)
    is_flag[is_flag] = ~((values[:, is_flag] > 0) & (values[:, is_flag] < 1)).any(axis=0)
    can_stick = numeric & ~constant & ~is_flag
    longest_gaps = _longest_runs(gaps[owners == 0])
    described = [
        replace(
            column,
            constant=float(lowest[number]) if constant[number] else None,
            zero_or_one=bool(numeric[number] and is_flag[number]),
            closed=bool(closed[number]),
            longest_repeat=int(can_stick[number]),
            longest_gap=int(longest_gaps[number]),
        )
        for number, column in enumerate(columns)
    ]
    return with_repeats(described, values, owners)


def with_repeats(columns: Sequence[Column], values: Floats, owners: Ints) -> tuple[Column, ...]:
    """With each number's decimals and longest runs. Its `longest_repeat` so far is a floor, and 0 there stays 0."""
    found = list(columns)
    numbers = np.flatnonzero([column.kind == NUMBER for column in columns])
    sample_sizes = np.bincount(owners)
    by_sample = np.argsort(owners, kind="stable") if np.any(owners[1:] < owners[:-1]) else slice(None)
    width = max(_BLOCK_VALUES // len(values), _LEAST_BLOCK_COLUMNS)
    for start in range(0, len(numbers), width):
        block = numbers[start : start + width].tolist()
        readings = _Readings(np.ascontiguousarray(values[:, block][by_sample].T), sample_sizes)
        decimals = readings.decimals()
        floors = np.array([columns[number].longest_repeat for number in block])
        exact, rounded = readings.longest_repeats(decimals * (floors > 0))
        exact = np.maximum(exact, floors) * (exact > 0) * (floors > 0)
        rounded = np.maximum(rounded, exact[:, None]) * (rounded > 0)
        for number, places, longest, coarser in zip(block, decimals.tolist(), exact.tolist(), rounded, strict=True):
            found[number] = replace(
                columns[number],
                decimals=places,
                longest_repeat=longest,
                rounded_repeats=tuple(coarser[:places].tolist()) if longest else (),
            )
    return tuple(found)


def _shows_detail(values: Floats, lowest: Floats, highest: Floats) -> Flags:
    """Rounding leaves a constant two or three spellings. A fine measurement on a large offset has many."""
    detailed = np.zeros(values.shape[1], bool)
    for column in np.flatnonzero((highest > lowest) & ~differs(highest, lowest)):
        detailed[column] = len(np.unique(values[:, column])) > 3
    return detailed


def _closed(columns: Sequence[Column], values: Floats, constant: Flags, numeric: Flags, has_faults: bool) -> Flags:
    """Constants and categories whose every level is common, unless such columns do spring surprises in this table.

    Good and Turing's estimate of how often they do is the share of rows that were a surprise to all the others.
    """
    rows = len(values)
    closed = constant & (rows >= _LEAST_ROWS_FOR_EACH_LEVEL or not has_faults)  # then nothing else would watch it
    usual = np.median(values[:3], axis=0)
    steady = numeric & (differs(values[:_LEAST_ROWS_FOR_EACH_LEVEL], usual).sum(axis=0) <= 1)
    surprises = int(np.sum(differs(values[:, steady], usual[steady]).sum(axis=0) == 1))
    for number in np.flatnonzero(~numeric):
        levels = values[:, number]
        counts = np.bincount(levels[levels >= 0].astype(int), minlength=1)
        rare = counts[counts < _LEAST_LEVEL_ROWS]
        closed[number] = not len(rare) and rows >= _LEAST_ROWS_FOR_EACH_LEVEL * len(counts)
        surprises += rare.tolist() == [1] and rows >= _LEAST_ROWS_FOR_EACH_LEVEL * (len(counts) - 1)
    return closed & (surprises <= _MOST_SURPRISES * rows)


class _Readings:
    """Some columns without their gaps, laid end to end. A *series* is the readings of one column in one sample."""

    def __init__(self, by_column: Floats, sample_sizes: Ints) -> None:
        """`by_column` is column × row, with one sample's rows after another's."""
        present = ~np.isnan(by_column)
        self._counts = np.column_stack([np.count_nonzero(present[:, own], axis=1) for own in Segments(sample_sizes)])
        self._values = by_column.ravel() if present.all() else by_column[present]
        self._series = Segments(self._counts.ravel())
        self._columns = Segments(self._counts.sum(axis=1))
        self._extremes = np.stack([np.fmin.reduce(by_column, axis=1), np.fmax.reduce(by_column, axis=1)])

    def decimals(self) -> Ints:
        """For each column, the fewest that spell nearly all its readings."""
        found = np.zeros(len(self._columns), np.int64)
        has_some = self._columns.sizes > 0
        if has_some.any():
            starts, sizes = self._columns.starts[has_some, None], self._columns.sizes[has_some, None]
            count = min(int(sizes.max()), _SPELLED_READINGS)
            chosen = self._values[starts + np.arange(count) * sizes // count]
            found[has_some] = np.quantile(fewest_decimals(chosen), _NEARLY_ALL, axis=1, method="inverted_cdf")
        return found

    @np.errstate(over="ignore")
    def longest_repeats(self, decimals: Ints) -> tuple[Ints, Ints]:
        """Each column's longest run of one value; and its longest if rounded to 0, 1, … short of its `decimals`.

        A rounded run is 0 where the column then never changes.
        """
        values = self._values
        steps = np.abs(np.diff(values, append=np.inf))
        steps[self._series.lasts[self._series.sizes > 0]] = np.inf
        exact = self._longest(np.flatnonzero(steps == 0))
        rounded = np.zeros((len(decimals), decimals.max()), np.int64)
        close = None
        for places in range(decimals.max()):
            lowest, highest = self._extremes.round(places)
            wanted = (places < decimals) & (lowest < highest)
            if not wanted.any():
                continue
            # Only close neighbours can round alike, and each further decimal leaves about a tenth of them.
            reach = 1.01 * 10.0**-places
            close = np.flatnonzero(steps < reach) if close is None else close[steps[close] < reach]
            pairs = close if wanted.all() else close[self._columns.spread(wanted)[close]]
            alike = values[pairs].round(places) == values[pairs + 1].round(places)
            rounded[:, places] = self._longest(pairs[alike]) * wanted
        return exact, rounded

    def _longest(self, repeated: Ints) -> Ints:
        """From the places of the readings that the next repeats. 0 where holding a value is how some fault shows."""
        firsts = np.flatnonzero(np.diff(repeated, prepend=-2) > 1)
        lengths = np.diff(firsts, append=len(repeated)) + 1
        longest = np.ones(len(self._series), np.int64)
        np.maximum.at(longest, np.searchsorted(self._series.stops, repeated[firsts], side="right"), lengths)
        by_sample = longest.reshape(self._counts.shape)
        is_held = (by_sample > 2) & (by_sample >= _PART_OF_A_FAULT * self._counts)
        return np.asarray(by_sample.max(axis=1) * ~is_held[:, 1:].any(axis=1))


def _longest_runs(marks: Flags) -> Ints:
    longest = np.zeros(marks.shape[1], np.int64)
    for column in np.flatnonzero(marks.any(axis=0)):
        breaks = np.flatnonzero(~marks[:, column])
        longest[column] = np.diff(breaks, prepend=-1, append=len(marks)).max() - 1
    return longest
