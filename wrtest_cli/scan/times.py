"""For each term of the scan: how many of its rows count as one."""

import numpy as np

from wrtest_cli.arrays import Floats, Singles
from wrtest_cli.stats.dependence import correlation_time

_TIMED_ROWS = 20_000
_BLOCK_ROWS = 16


def correlation_times(terms: Singles | Floats) -> Floats:
    """Rounded, since the last digits of a Fourier transform depend on the CPU."""
    return np.array([correlation_time(series.astype(float)) for series in terms[:_TIMED_ROWS].T]).round(3)


def drift_times(terms: Singles) -> Floats:
    """Correlation times again, from the means of blocks: noise hides a faint drift from neighbouring rows."""
    blocks = min(len(terms), _TIMED_ROWS) // _BLOCK_ROWS
    if not blocks:
        return np.ones(terms.shape[1])
    rows = terms[: blocks * _BLOCK_ROWS].astype(float)
    means = rows.reshape(blocks, _BLOCK_ROWS, -1).mean(axis=1)
    of_blocks = correlation_times(means)
    inflation = _BLOCK_ROWS * means.var(axis=0) / np.maximum(rows.var(axis=0), 1e-12)
    return np.where(of_blocks > 1, of_blocks * inflation, 1).round(3)
