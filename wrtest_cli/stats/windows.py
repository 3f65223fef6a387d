"""Sums and means over the rows that end at each row.

Each is added up in an order that depends on the window alone. A running sum would be quicker, but its rounding would
depend on where a log was cut, and one wild value would stay in it for ever.
"""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from wrtest_cli.arrays import Floats


def delayed(series: Floats, rows: int) -> Floats:
    """The first row stands in for those before it."""
    rows = min(rows, len(series))
    return np.concatenate([np.repeat(series[:1], rows, axis=0), series[: len(series) - rows]]) if rows else series


def _plus_delayed[Series: NDArray[Any]](series: Series, other: Series, rows: int) -> Series:
    total = np.empty_like(series)
    total[:rows] = series[:rows]
    np.add(series[rows:], other[: max(len(other) - rows, 0)], out=total[rows:])
    return cast(Series, total)


def widened[Series: NDArray[Any]](sums: Series, length: int, factor: int) -> Series:
    """From sums over `length` rows to sums over `factor` times as many, by doubling."""
    if factor == 1:
        return sums
    even = widened(_plus_delayed(sums, sums, length), 2 * length, factor // 2)
    return _plus_delayed(sums, even, length) if factor % 2 else even


def window_means(series: Floats, length: int) -> Floats:
    """Of the values that there are: NaN only where a whole window is gaps."""
    gaps = np.isnan(series)
    if not gaps.any():
        return widened(series, 1, length) / np.minimum(np.arange(1, len(series) + 1), length)[:, None]
    with np.errstate(invalid="ignore"):
        return np.asarray(widened(np.where(gaps, 0.0, series), 1, length) / widened(1.0 - gaps, 1, length))
