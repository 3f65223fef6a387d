"""Sums and means over the rows that end at each row.

Each is added up in an order that depends on the window alone. A running sum would be quicker, but its rounding would
depend on where a log was cut, and one wild value would stay in it for ever.

Where the rows are several recordings, `ages` says how many rows of its own stand before each. No window then reaches
back past a start.
"""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from wrtest_cli.arrays import Floats, Ints


def delayed(series: Floats, rows: int, ages: Ints | None = None) -> Floats:
    """A recording's first row stands in for those before it."""
    rows = min(rows, len(series))
    if not rows:
        return series
    earlier = np.concatenate([np.repeat(series[:1], rows, axis=0), series[: len(series) - rows]])
    if ages is not None:
        young = np.flatnonzero(ages < rows)
        earlier[young] = series[young - ages[young]]
    return earlier


def _plus_delayed[Series: NDArray[Any]](series: Series, other: Series, rows: int, ages: Ints | None) -> Series:
    total = np.empty_like(series)
    np.add(series[rows:], other[: max(len(other) - rows, 0)], out=total[rows:])
    young = slice(rows) if ages is None else np.flatnonzero(ages < rows)
    total[young] = series[young]
    return cast(Series, total)


def widened[Series: NDArray[Any]](sums: Series, length: int, factor: int, ages: Ints | None = None) -> Series:
    """From sums over `length` rows to sums over `factor` times as many, by doubling."""
    if factor == 1:
        return sums
    even = widened(_plus_delayed(sums, sums, length, ages), 2 * length, factor // 2, ages)
    return _plus_delayed(sums, even, length, ages) if factor % 2 else even


def window_means(series: Floats, length: int, ages: Ints | None = None) -> Floats:
    """Of the values that there are: NaN only where a whole window is gaps."""
    gaps = np.isnan(series)
    if not gaps.any():
        counts = np.minimum(1 + (np.arange(len(series)) if ages is None else ages), length)
        return widened(series, 1, length, ages) / counts[:, None]
    sums = widened(np.where(gaps, 0.0, series), 1, length, ages)
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / widened(1.0 - gaps, 1, length, ages))
