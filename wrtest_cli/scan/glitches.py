"""Keep a few wild values among the normal rows from setting a scale or a limit."""

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.scan.modes import LEAST_MODE_ROWS

_WILD_WIDTHS = 2.0  # beyond the rest of its column
_ROWS_FOR_EACH_WILD = 100  # at least. More are the column's ordinary spread


def _is_wild(series: Floats) -> Flags:
    """The few values that lie far outside the rest of their column."""
    known = np.sum(~np.isnan(series), axis=0)
    trimmed = np.clip(known // 20, 0, np.maximum(LEAST_MODE_ROWS - 1, known // _ROWS_FOR_EACH_WILD))
    ranked = np.sort(series, axis=0)  # NaN sorts last
    low, high = np.take_along_axis(ranked, np.array([trimmed, np.maximum(known - 1 - trimmed, 0)]), axis=0)
    room = np.where(high - low > 1e-9 * np.abs(high), _WILD_WIDTHS * (high - low), np.inf)
    return np.asarray((series < low - room) | (series > high + room))


def without_wild(series: Floats) -> Floats:
    """They become gaps, so that they set no scale."""
    return np.where(_is_wild(series), np.nan, series)


def without_glitches(features: Floats) -> Floats:
    """One short burst of wild values is no part of normal running. Wild values that come again or stay are."""
    is_wild = _is_wild(features)
    bursts = is_wild[0] + np.sum(is_wild[1:] & ~is_wild[:-1], axis=0)
    return np.where(is_wild & (bursts == 1) & (is_wild.sum(axis=0) < LEAST_MODE_ROWS), np.nan, features)
