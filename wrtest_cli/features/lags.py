"""Join each row with the rows before it."""

import numpy as np

from wrtest_cli.arrays import Floats


def with_lags(rows: Floats, lags: int) -> Floats:
    """One window for each row that has `lags` − 1 before it: the row itself first, then the older ones."""
    if lags == 1:
        return rows
    count = max(len(rows) - lags + 1, 0)
    return np.hstack([rows[lags - 1 - age : lags - 1 - age + count] for age in range(lags)])


class LagWindow:
    """Lags for a stream that comes in pieces. A window that lacks a row holds NaN."""

    def __init__(self, lags: int, columns: int) -> None:
        self.history = np.full((lags - 1, columns), np.nan)

    def forget(self) -> None:
        self.history = np.full_like(self.history, np.nan)

    def join(self, rows: Floats) -> Floats:
        if not len(self.history):
            return rows
        joined = np.vstack([self.history, rows])
        self.history = joined[len(rows) :].copy()
        return with_lags(joined, len(self.history) + 1)
