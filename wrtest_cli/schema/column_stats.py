"""What the samples show of each column: whether it ever changes, and how long it holds a value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.schema.columns import NUMBER, Column, differs

_LEAST_ROWS_FOR_EACH_LEVEL = 30  # before a column counts as closed
_LEAST_LEVEL_ROWS = 5
_MOST_SURPRISES = 0.002  # the share of ordinary rows that closed columns may be expected to mark as novel
_PART_OF_A_FAULT = 0.25  # a fault that holds one value for this share of its rows is not a stuck sensor


def with_statistics(columns: Sequence[Column], values: Floats, owners: Ints) -> tuple[Column, ...]:
    """`values` holds the good rows of all samples, in the order of their files."""
    gaps = np.isnan(values)
    lowest = np.fmin.reduce(values, axis=0)
    highest = np.fmax.reduce(values, axis=0)
    numeric = np.array([column.kind == NUMBER for column in columns])
    constant = numeric & ~differs(highest, lowest) & ~_shows_detail(values, lowest, highest) & ~np.isnan(lowest)
    closed = _closed(columns, values, constant, numeric)
    is_flag = (lowest == 0) & (highest == 1)
    is_flag[is_flag] = ~((values[:, is_flag] > 0) & (values[:, is_flag] < 1)).any(axis=0)
    repeats = _longest_repeats(values, owners) * (numeric & ~constant & ~is_flag)
    longest_gaps = _longest_runs(gaps[owners == 0])
    return tuple(
        replace(
            column,
            constant=float(lowest[number]) if constant[number] else None,
            zero_or_one=bool(numeric[number] and is_flag[number]),
            closed=bool(closed[number]),
            longest_repeat=int(repeats[number]),
            longest_gap=int(longest_gaps[number]),
        )
        for number, column in enumerate(columns)
    )


def _shows_detail(values: Floats, lowest: Floats, highest: Floats) -> Flags:
    """Rounding leaves a constant two or three spellings. A fine measurement on a large offset has many."""
    detailed = np.zeros(values.shape[1], bool)
    for column in np.flatnonzero((highest > lowest) & ~differs(highest, lowest)):
        detailed[column] = len(np.unique(values[:, column])) > 3
    return detailed


def _closed(columns: Sequence[Column], values: Floats, constant: Flags, numeric: Flags) -> Flags:
    """Constants and categories whose every level is common, unless such columns do spring surprises in this table.

    Good and Turing's estimate of how often they do is the share of rows that were a surprise to all the others.
    """
    rows = len(values)
    closed = constant & (rows >= _LEAST_ROWS_FOR_EACH_LEVEL)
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


def _longest_repeats(values: Floats, owners: Ints) -> Ints:
    """The most rows in a run with one value; 0 where holding a value is how some fault shows."""
    repeated = values[1:] == values[:-1]
    longest = np.ones(values.shape[1], np.int64)
    shows_fault = np.zeros(values.shape[1], bool)
    for owner in range(owners.max() + 1):
        own = 1 + _longest_runs(repeated[(owners[1:] == owner) & (owners[:-1] == owner)])
        longest = np.maximum(longest, own)
        shows_fault |= (owner > 0) & (own > 2) & (own >= _PART_OF_A_FAULT * np.sum(owners == owner))
    return longest * ~shows_fault


def _longest_runs(marks: Flags) -> Ints:
    longest = np.zeros(marks.shape[1], np.int64)
    for column in np.flatnonzero(marks.any(axis=0)):
        breaks = np.flatnonzero(~marks[:, column])
        longest[column] = np.diff(breaks, prepend=-1, append=len(marks)).max() - 1
    return longest
