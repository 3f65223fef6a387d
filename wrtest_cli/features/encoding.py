"""Turn each row's values into numbers between which distances make sense. Gaps stay NaN."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.features.catalogue import Catalogue
from wrtest_cli.schema.columns import NUMBER, Column, differs

# That of a flag which is on half the time. Standardising would make a rare flag a wild value.
LEVEL_SPREAD = 0.5


@dataclass(frozen=True)
class Encoding:
    """Any two levels of a column lie 1 apart. A level that no sample had is a gap."""

    columns: tuple[Column, ...]

    @cached_property
    def catalogue(self) -> Catalogue:
        owners = np.repeat(np.arange(len(self.columns)), [_width(column) for column in self.columns])
        discrete = np.array([column.kind != NUMBER or column.zero_or_one for column in self.columns])
        return Catalogue(owners, [""] * len(owners), LEVEL_SPREAD * discrete[owners])

    @cached_property
    def signals(self) -> Ints:
        """The features that are measurements which vary."""
        varies = np.array([column.constant is None for column in self.columns])
        return np.flatnonzero(varies[self.catalogue.columns] & (self.catalogue.fixed_spreads == 0))

    @property
    def measurements(self) -> Ints:
        """The columns of those."""
        return self.catalogue.columns[self.signals]

    @cached_property
    def _special(self) -> list[int]:
        return [at for at, column in enumerate(self.columns) if column.kind != NUMBER or column.constant is not None]

    def encode(self, values: Floats) -> Floats:
        if not self._special:
            return values
        owners = self.catalogue.columns
        encoded = values[:, owners]
        for number in self._special:
            first = int(np.searchsorted(owners, number))
            column = self.columns[number]
            encoded[:, first : first + _width(column)] = _encoded(column, values[:, [number]])
        return encoded


def _width(column: Column) -> int:
    """Each common level has a feature, and the rare ones share one more. One feature serves for two levels."""
    kinds = column.common_levels + (len(column.levels) > column.common_levels)
    return kinds if kinds > 2 else 1


def _encoded(column: Column, values: Floats) -> Floats:
    if column.constant is not None:
        return np.where(np.isnan(values) | differs(values, np.array(column.constant)), values, column.constant)
    pooled = np.minimum(values, column.common_levels)
    width = _width(column)
    return np.where(values >= 0, pooled if width == 1 else (pooled == np.arange(width)) / np.sqrt(2), np.nan)
