"""Let a wild value count as an ordinary extreme, so that one bad reading cannot set a whole column's scale."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats

LARGEST = 1e100  # values are cut to this, so that no square overflows
_TRIMMED_SHARE = 25  # one row in this many, at each end, may be wild
_LEAST_ROWS_FOR_A_CODE = 20
_FENCE = 4.0  # in widths of the rest


def winsorised(samples: Sequence[Floats]) -> list[Floats]:
    """The samples, with values far outside the bulk of their column moved to its edge. They must hold no gaps."""
    pooled = np.clip(np.vstack(samples), -LARGEST, LARGEST)
    trimmed = 1 + len(pooled) // _TRIMMED_SHARE
    if len(pooled) >= 4 * trimmed + 1:
        ranked = np.sort(pooled, axis=0)
        low = _inner_value(ranked, trimmed)
        high = _inner_value(ranked[::-1], trimmed)
        fence = np.where(high > low, _FENCE * (high - low), np.inf)
        np.copyto(pooled, low, where=pooled < low - fence)
        np.copyto(pooled, high, where=pooled > high + fence)
    return np.split(pooled, np.cumsum([len(rows) for rows in samples[:-1]], dtype=int))


def _inner_value(ranked: Floats, trimmed: int) -> Floats:
    """Each column's value after the trimmed ones. A logger repeats its error code, so that counts as one."""
    repeats = (ranked[1:] == ranked[0]).sum(axis=0)
    repeats *= (len(ranked) >= _LEAST_ROWS_FOR_A_CODE) & (repeats < len(ranked) / 4)
    return np.asarray(ranked[trimmed + repeats, np.arange(ranked.shape[1])])


def median_filled(rows: Floats) -> Floats:
    """Each gap takes the median of its column, or 0 where there is none: good enough for a summary statistic."""
    gaps = np.isnan(rows)
    if not gaps.any():
        return rows
    middle = np.maximum((~gaps).sum(axis=0) - 1, 0) // 2
    medians = np.sort(rows, axis=0)[middle, np.arange(rows.shape[1])]  # NaN sorts last
    return np.where(gaps, np.nan_to_num(medians), rows)
