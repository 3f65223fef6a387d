"""A channel is one residual, or the size of one, added up over one window."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, Ints, Singles
from wrtest_cli.stats.windows import widened

WINDOWS = (1, 2, 4, 16, 64)
_TAMED_REACH = 10.0  # bounds. One row then adds about a third of its limit to the longest window


class Channels(NamedTuple):
    """All those of one window, as row × channel."""

    window: int
    sums: Singles


@dataclass(frozen=True)
class Terms:
    """What the windows add up. Residuals are bounded first, so that no one row can fill a window."""

    bounds: Floats  # for each residual
    sized: Ints  # the residuals whose absolute values are terms too
    usual: Floats  # the mean of each term in normal rows

    def of(self, residuals: Singles) -> Singles:
        """Row × term: the residuals, then the sizes. A gap adds nothing."""
        terms = np.empty((len(residuals), len(self.usual)), np.float32, order="F")
        tamed, sizes = terms[:, : len(self.bounds)], terms[:, len(self.bounds) :]
        tamed[:] = residuals
        tame(tamed, self.bounds.astype(np.float32))
        np.abs(tamed[:, self.sized], out=sizes)
        terms -= self.usual.astype(np.float32)
        return zero_gaps(terms)

    def channels(self, residuals: Singles, ages: Ints | None) -> Iterator[Channels]:
        """From the shortest window up. Single rows are taken as they are, with their gaps, and need no sizes."""
        yield Channels(1, residuals)
        length = 1
        sums = self.of(residuals)
        for window in WINDOWS[1:]:
            sums = widened(sums, length, window // length, ages)
            length = window
            yield Channels(window, sums)


def tame[Values: (Singles, Floats)](values: Values, bounds: Values) -> Values:
    """In place. Beyond its bound a value grows only as its logarithm, and then not at all."""
    beyond = np.flatnonzero((np.fmax.reduce(values) > bounds) | (np.fmin.reduce(values) < -bounds))
    for column in beyond.tolist():
        series, bound = values[:, column], bounds[column]
        rows = np.flatnonzero(np.abs(series) > bound)
        large = series[rows]
        series[rows] = np.copysign(bound, large) * (1 + np.log(np.minimum(np.abs(large) / bound, _TAMED_REACH)))
    return values


def untamed(tamed: Floats, bounds: Floats) -> Floats:
    """The positive value that is tamed to this; infinite where there is none."""
    shares = np.exp(np.minimum(tamed / bounds - 1, _TAMED_REACH))
    return np.where(tamed <= bounds, tamed, np.where(shares <= _TAMED_REACH, bounds * shares, np.inf))


def zero_gaps(series: Singles) -> Singles:
    """In place."""
    cells = series.ravel(order="K")
    cells[np.flatnonzero(np.isnan(cells))] = 0
    return series
