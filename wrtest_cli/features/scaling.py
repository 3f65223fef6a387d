"""Put features on one footing. Every hypothesis counts equally, and a wild value counts as an ordinary extreme."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.stats.covariance import oas_shrinkage
from wrtest_cli.stats.outliers import LARGEST, winsorised


@dataclass(frozen=True)
class Scaling:
    """z = (row − centre) / spread, then stretched by 1 + stretch[k] along each of `axes`."""

    centre: Floats
    spread: Floats
    axes: Floats  # axis × feature, orthonormal
    stretch: Floats

    def apply(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = rows - self.centre
            scaled /= self.spread
        np.clip(scaled, -LARGEST, LARGEST, out=scaled)
        if len(self.axes):
            scaled += (scaled @ self.axes.T * self.stretch) @ self.axes
        return scaled

    def reach(self, norm: str) -> Floats:
        """A move of length 1 in `norm` changes the features by at most this times a vector of l2 length 1."""
        longest_l2 = np.sqrt(len(self.spread)) if norm == "linf" else 1.0
        return np.asarray(self.spread * longest_l2 / (1 + self.stretch.min(initial=0)))


def fit_scaling(samples: Sequence[Floats], kind: str = "standard", fixed_spreads: Floats | None = None) -> Scaling:
    """The samples must hold no gaps. A feature with a fixed spread above 0 keeps that one."""
    columns = samples[0].shape[1]
    no_axes = np.zeros((0, columns)), np.zeros(0)
    if kind == "none":
        return Scaling(np.zeros(columns), np.ones(columns), *no_axes)
    samples = winsorised(samples)
    constant = np.all([(rows == samples[0][0]).all(axis=0) for rows in samples], axis=0)
    centre = np.where(constant, samples[0][0], np.mean([rows.mean(axis=0) for rows in samples], axis=0))
    unit = np.max([np.abs(rows - centre).max(axis=0) for rows in samples], axis=0) + 1e-300  # keeps squares in range
    spread = unit * np.sqrt(np.mean([(((rows - centre) / unit) ** 2).mean(axis=0) for rows in samples], axis=0))
    if fixed_spreads is not None:
        spread = np.where(fixed_spreads > 0, fixed_spreads, spread)
    standard = Scaling(centre, np.where(spread > 0, spread, 1.0), *no_axes)
    return standard if kind == "standard" else _whitened(standard, samples)


def _whitened(standard: Scaling, samples: Sequence[Floats]) -> Scaling:
    """Mahalanobis units for the covariance within samples, shrunk by the OAS rule."""
    scaled = [standard.apply(rows) for rows in samples]
    residuals = [(rows - rows.mean(axis=0)) / np.sqrt(len(rows) * len(scaled)) for rows in scaled]
    _, singular, axes = np.linalg.svd(np.vstack(sorted(residuals, key=np.ndarray.tobytes)), full_matrices=False)
    variances = singular**2
    total = float(variances.sum())
    if total < 1e-20:
        return standard
    rows = len(samples) ** 2 / sum(1 / len(sample) for sample in samples)
    shrinkage = oas_shrinkage(total, float(variances @ variances), rows, axes.shape[1])
    floor = shrinkage * total / axes.shape[1]
    stretch = np.sqrt(floor / ((1 - shrinkage) * variances + floor)) - 1
    return Scaling(standard.centre, standard.spread * np.sqrt(floor), np.ascontiguousarray(axes), stretch)
