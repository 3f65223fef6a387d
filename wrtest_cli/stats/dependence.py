"""How far neighbouring rows resemble each other, and what that leaves of a sample's size."""

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.stats.outliers import median_filled, winsorised

ALIKE_CORRELATION_TIME = 1.4  # from this correlation time on, rows count as a signal
_EXAMINED_ROWS = 20_000
_EXAMINED_COLUMNS = 200


def correlation_time(series: Floats) -> float:
    """1 + 2 Σ autocorrelations, summed while pairs of them stay positive (Geyer, 1992). At least 1."""
    centred = series - series.mean() if len(series) else series
    if len(series) < 8 or not centred.any():
        return 1.0
    spectrum = np.fft.rfft(centred, 1 << (2 * len(series)).bit_length())
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[: len(series) // 4 * 2]
    pairs = (covariance[::2] + covariance[1::2]) / covariance[0]
    if covariance[1] / covariance[0] < 2 / np.sqrt(len(series)) and pairs[1] < 3 / np.sqrt(len(series)):
        return 1.0
    return max(1.0, 2 * float(np.maximum(np.minimum.accumulate(pairs), 0).sum()) - 1)


def row_correlation_time(rows: Floats) -> float:
    """The correlation time of AR(1) rows whose neighbours are as alike as these, column by column."""
    if len(rows) < 8:
        return 1.0
    rows = winsorised([median_filled(rows[:_EXAMINED_ROWS, evenly_spaced(rows.shape[1], _EXAMINED_COLUMNS)])])[0]
    variance = rows.var(axis=0)
    varying = variance > 0
    if not varying.any():
        return 1.0
    steps = (np.diff(rows[:, varying], axis=0) ** 2).mean(axis=0) / (2 * variance[varying])
    correlation = 1 - float(steps.mean())
    if correlation < 2 / np.sqrt(len(rows)):
        return 1.0
    return (1 + correlation) / max(1 - correlation, 1 / len(rows))
