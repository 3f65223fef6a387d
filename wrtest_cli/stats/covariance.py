"""Covariances that stay invertible with few rows."""

import numpy as np

from wrtest_cli.arrays import Floats

_MOST_JOINT_COLUMNS = 300  # in a wider table, columns are treated one by one
_ROWS_TO_SPARE = 2  # for each column


def shrunk_precision(residuals: Floats, least_shrinkage: float) -> Floats:
    """The inverse covariance of centred, standardised rows, shrunk towards the identity. Empty for a wide table."""
    rows, columns = residuals.shape
    if columns > _MOST_JOINT_COLUMNS:
        return np.zeros((0, 0))
    covariance = residuals.T @ residuals / max(rows, 1)
    share = oas_shrinkage(float(np.trace(covariance)), float((covariance**2).sum()), rows, columns)
    # With rows to spare, the tight ties between columns are real, and shrinking would hide their breaking.
    share = max(share * min(1.0, (_ROWS_TO_SPARE * columns / max(rows, 1)) ** 3), least_shrinkage)
    return np.asarray(np.linalg.inv((1 - share) * covariance + share * np.eye(columns)), float)


def oas_shrinkage(trace: float, trace_of_square: float, rows: float, columns: int) -> float:
    """The OAS rule (Chen et al., 2010)."""
    spread = (rows + 1) * (trace_of_square - trace**2 / columns)
    return min(1.0, (trace_of_square + trace**2) / spread) if spread > 0 else 1.0
