"""Put columns on one footing. Every hypothesis counts equally, and a wild value counts as an ordinary extreme."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats

LARGEST = 1e100  # values are cut to this, so that no square overflows
_TRIMMED_SHARE = 25  # one row in this many, at each end, may be wild
_LEAST_ROWS_FOR_A_CODE = 20
_FENCE = 4.0  # in widths of the rest


@dataclass(frozen=True)
class Scaling:
    """z = (row − centre) / spread, then stretched by 1 + stretch[k] along each of `axes`."""

    centre: Floats
    spread: Floats
    axes: Floats
    stretch: Floats

    def apply(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (rows - self.centre) / self.spread
        np.clip(scaled, -LARGEST, LARGEST, out=scaled)
        if len(self.axes):
            scaled += (scaled @ self.axes.T * self.stretch) @ self.axes
        return scaled


def tamed(samples: Sequence[Floats]) -> list[Floats]:
    """The samples with values far outside the bulk of their column, such as a logger's -9999, moved to its edge."""
    pooled = np.clip(np.vstack(samples), -LARGEST, LARGEST)
    trimmed = 1 + len(pooled) // _TRIMMED_SHARE
    if len(pooled) >= 4 * trimmed + 1:
        ranked = np.sort(pooled, axis=0)
        low, high = _inner_value(ranked, trimmed), _inner_value(ranked[::-1], trimmed)
        fence = np.where(high > low, _FENCE * (high - low), np.inf)
        np.copyto(pooled, low, where=pooled < low - fence)
        np.copyto(pooled, high, where=pooled > high + fence)
    return np.split(pooled, np.cumsum([len(rows) for rows in samples[:-1]]))


def _inner_value(ranked: Floats, trimmed: int) -> Floats:
    """Each column's value after the trimmed ones. A logger repeats its error code, so that counts as one."""
    repeats = (ranked[1:] == ranked[0]).sum(axis=0)
    repeats *= (len(ranked) >= _LEAST_ROWS_FOR_A_CODE) & (repeats < len(ranked) / 4)
    return np.asarray(ranked[trimmed + repeats, np.arange(ranked.shape[1])])


def fit_scaling(samples: Sequence[Floats], kind: str) -> Scaling:
    columns = samples[0].shape[1]
    no_axes = np.zeros((0, columns)), np.zeros(0)
    if kind == "none":
        return Scaling(np.zeros(columns), np.ones(columns), *no_axes)
    samples = tamed(samples)
    constant = np.all([(rows == samples[0][0]).all(axis=0) for rows in samples], axis=0)
    centre = np.where(constant, samples[0][0], np.mean([rows.mean(axis=0) for rows in samples], axis=0))
    unit = np.max([np.abs(rows - centre).max(axis=0) for rows in samples], axis=0) + 1e-300  # keeps squares in range
    spread = unit * np.sqrt(np.mean([(((rows - centre) / unit) ** 2).mean(axis=0) for rows in samples], axis=0))
    standard = Scaling(centre, np.where(spread > 0, spread, 1.0), *no_axes)
    return standard if kind == "standard" else _whitened(standard, samples)


def _whitened(standard: Scaling, samples: Sequence[Floats]) -> Scaling:
    """Mahalanobis units for the covariance within samples, shrunk by the OAS rule (Chen et al., 2010)."""
    scaled = [standard.apply(rows) for rows in samples]
    residuals = [(rows - rows.mean(axis=0)) / np.sqrt(len(rows) * len(scaled)) for rows in scaled]
    _, singular, axes = np.linalg.svd(np.vstack(sorted(residuals, key=np.ndarray.tobytes)), full_matrices=False)
    variances, columns = singular**2, axes.shape[1]
    total, squares = variances.sum(), variances @ variances
    if total < 1e-20:
        return standard
    rows = len(samples) ** 2 / sum(1 / len(sample) for sample in samples)
    shrinkage = min(1.0, (squares + total**2) / max((rows + 1) * (squares - total**2 / columns), 1e-300))
    floor = shrinkage * total / columns
    stretch = np.sqrt(floor / ((1 - shrinkage) * variances + floor)) - 1
    return Scaling(standard.centre, standard.spread * np.sqrt(floor), np.ascontiguousarray(axes), stretch)
