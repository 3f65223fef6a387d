"""Readings that come with fewer decimals than the normal rows had. Each is known only to within half a step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.features.encoding import Encoding
from wrtest_cli.schema.columns import Column
from wrtest_cli.stats.outliers import LARGEST

_COARSEST_STEP = 2.0  # in ranges of the column. A coarser one would leave nothing of the measurement
_FINEST_STEP = 0.002  # the same. A finer one disturbs not even the tightest tie
_LEAST_DIGITS = 2  # of a rounded constant. With fewer, it is more likely a new setting


@dataclass(frozen=True)
class Rounding:
    """One entry for each encoded feature."""

    columns: Ints
    least_decimals: Ints
    most_decimals: Ints  # below the least where no rounding matters
    holds_zero: Floats  # 1 where the normal rows come near 0, else 0: a sensor that drops to 0 is not rounding

    def errors(self, values: Floats) -> Floats | None:
        """Row × feature: how far each reading may lie from the truth. None if none is rounder than it should be."""
        features = np.flatnonzero(self.most_decimals >= self.least_decimals)
        if not len(features):
            return None
        decimals = self.most_decimals[features]
        cells = values if len(features) == values.shape[1] else values[:, self.columns[features]]
        rows, slots = np.divmod(np.flatnonzero(_is_spelled(cells, decimals)), len(features))
        if not len(rows):
            return None
        errors = np.zeros((len(values), len(self.columns)))
        readings, decimals, features = cells[rows, slots], decimals[slots], features[slots]
        while len(rows):  # each decimal less leaves about a tenth of the readings that were round by chance
            errors[rows, features] = 0.5 * 10.0**-decimals * np.where(readings == 0, self.holds_zero[features], 1)
            rounder = (decimals > self.least_decimals[features]) & _is_spelled(readings, decimals - 1)
            rows, features = rows[rounder], features[rounder]
            readings, decimals = readings[rounder], decimals[rounder] - 1
        return errors


def _is_spelled(values: Floats, decimals: Ints) -> Flags:
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = values * 10.0**decimals
        scaled -= np.rint(scaled)
    return np.asarray(np.abs(scaled, out=scaled) < 1e-6)


def rounding_of(encoding: Encoding, normal: Floats) -> Rounding:
    """From the values of the normal rows."""
    columns = encoding.catalogue.columns
    lowest, highest = (
        np.clip(np.nan_to_num(extreme.reduce(normal)), -LARGEST, LARGEST)[columns] for extreme in (np.fmin, np.fmax)
    )
    ranges = np.maximum(highest - lowest, 1e-100)
    decimals = np.array([column.decimals or 0 for column in encoding.columns])[columns]
    least = np.maximum(np.ceil(-np.log10(_COARSEST_STEP * ranges).round(9)), 0).astype(np.int64)
    most = np.minimum(np.floor(-np.log10(_FINEST_STEP * ranges).round(9)), decimals - 1).astype(np.int64)
    return Rounding(columns, least, most, ((lowest - ranges / 2 <= 0) & (highest + ranges / 2 >= 0)).astype(float))


class RoundedConstants:
    """A constant that is merely written more briefly has not changed."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._spellings = [
            (number, column.constant, spellings)
            for number, column in enumerate(columns)
            if column.constant and (spellings := _briefer_spellings(column.constant, column.decimals or 0))
        ]

    def restored(self, values: Floats) -> Floats:
        values = values.copy() if self._spellings else values
        for column, constant, spellings in self._spellings:
            values[np.isin(values[:, column], spellings), column] = constant
        return values


def _briefer_spellings(constant: float, decimals: int) -> list[float]:
    least = max(_LEAST_DIGITS - 1 - int(np.floor(np.log10(abs(constant)))), 1)
    return [round(constant, places) for places in range(least, decimals)]
