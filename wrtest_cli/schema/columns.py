"""What a model remembers of its table. Rows are matrices of *values*: a number, or a level's number, or NaN."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints

NUMBER, CATEGORY, FLAG = "number", "category", "flag"
UNSEEN = -1.0  # the value of a level that no sample had
ROUNDING = 1e-6  # a number that differs from a constant by less than this share of it is that constant


@dataclass(frozen=True)
class Column:
    name: str
    kind: str = NUMBER
    levels: tuple[str, ...] = ()  # as first typed, the commonest first
    common_levels: int = 0  # how many of them count singly; the rarer ones count as one
    codes: tuple[float, ...] = ()  # numbers that stand for a gap
    zero_or_one: bool = False  # a flag written in numbers
    constant: float | None = None  # its only number in all the samples
    closed: bool = False  # a new level, or a change in the constant, was not to be expected
    longest_repeat: int = 0  # readings in a run of one value, in the samples; 0 if it cannot be called stuck
    longest_gap: int = 0  # rows in a run with none
    decimals: int | None = None  # the fewest that spell nearly all the samples' readings, if it is a number
    rounded_repeats: tuple[int, ...] = ()  # `longest_repeat`, had they been rounded to 0, 1, … decimals, short of those

    def spelled(self, value: float) -> str:
        """A value as the user would type it."""
        if np.isnan(value):
            return ""
        if self.kind == NUMBER:
            return repr(float(value))
        return "a new level" if value == UNSEEN else self.levels[int(value)]


@dataclass(frozen=True)
class Clock:
    """The column that says when each row was taken."""

    column: str
    format: str | None = None  # for strptime; None leaves it to the first cell
    row_seconds: float | None = None  # the usual step, where the samples show it


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    ignored: dict[str, str]  # name → why it was left out
    layout: list[str]  # every column of the first file, which names those of a file without a header
    files: list[str]
    label: str | None = None
    group: str | None = None
    clock: Clock | None = None
    missing: tuple[str, ...] = ()  # what the user declared to be a gap, in any column
    allows_gaps: bool = True  # if not, a row with a gap is a bad row

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def time_column(self) -> str | None:
        return self.clock.column if self.clock else None

    @property
    def time_format(self) -> str | None:
        return self.clock.format if self.clock else None

    @cached_property
    def _closed(self) -> Ints:
        return np.flatnonzero([column.closed for column in self.columns])

    @cached_property
    def _closed_constants(self) -> Floats:
        """NaN for a category."""
        return np.array([self.columns[number].constant for number in self._closed], float)

    def surprises(self, values: Floats) -> tuple[Ints, Flags]:
        """The closed columns, and for each row which of them hold something new."""
        found = values[:, self._closed]
        constants = self._closed_constants
        return self._closed, np.where(np.isnan(constants), found == UNSEEN, differs(found, constants))


def differs(values: Floats, constants: Floats) -> Flags:
    """By more than rounding. A gap never differs."""
    with np.errstate(over="ignore"):
        return np.abs(values - constants) > np.where(constants == 0, 1e-12, ROUNDING * np.abs(constants))
