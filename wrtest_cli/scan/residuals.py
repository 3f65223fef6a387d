"""Three ways in which a feature can surprise: by its level, given its own past, and given the other features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.features.gaps import Filler

LEVEL, PAST, OTHERS = range(3)
KINDS = 3
ORDER = 4  # of the autoregression
_LEAST_SHRINKAGE = 1e-4  # keeps a column and its copy invertible
_SHRINKAGE = 0.03  # times the features for each row
_LEAST_VARIANCE = 0.01  # of a feature that is constant in one fold's training rows
_MOST_JOINT_FEATURES = 300


@dataclass(frozen=True)
class Regressions:
    """What is expected of each level. Levels are standardised, and measured from their mode."""

    mean: Floats
    autoregression: Floats  # lag × feature
    precision: Floats  # empty where the features are too few or too many to take together
    reach: Floats  # no level counts for more among the others, lest one gross fault spoil every residual

    def residuals(self, levels: Floats, ages: Ints | None, out: Singles) -> None:
        """Fills row × (kind × feature), with NaN where a gap or a recording's start leaves one unknown."""
        count = len(self.mean)
        level, past, others = out[:, :count], out[:, count : 2 * count], out[:, 2 * count :]
        level[:] = levels
        np.subtract(level, self._usual_past, out=past)
        for lag, weights in enumerate(self._autoregression, 1):
            past[lag:] -= weights * level[:-lag]
        past[slice(ORDER) if ages is None else ages < ORDER] = np.nan
        if not len(self.precision):
            others[:] = 0
            return
        bounded = levels - self.mean
        np.minimum(np.maximum(bounded, -self.reach, out=bounded), self.reach, out=bounded)
        np.subtract(bounded.T, self.weights @ self._filler.fill(bounded).T, out=others.T, casting="same_kind")

    def slack(self, errors: Floats, rows: Ints, ages: Ints) -> Floats:
        """At some rows, of these ages: the most that errors of these sizes in the levels can add to each residual."""
        own = errors[rows]
        past = own.copy()
        for lag, weights in enumerate(self.autoregression, 1):
            past += np.abs(weights) * errors[rows - np.minimum(lag, ages)]
        others = own + own @ np.abs(self.weights.T) if len(self.precision) else own
        return np.hstack([own, past, others])

    @cached_property
    def weights(self) -> Floats:
        """Feature × feature: the weight of the second in what is expected of the first."""
        return np.asarray(np.eye(len(self.precision)) - self.precision / self.precision.diagonal()[:, None])

    @cached_property
    def _autoregression(self) -> Singles:
        return self.autoregression.astype(np.float32)

    @cached_property
    def _usual_past(self) -> Singles:
        return np.asarray(self.mean * (1 - self.autoregression.sum(axis=0)), np.float32)

    @cached_property
    def _filler(self) -> Filler:
        return Filler(np.zeros(len(self.mean)), np.ones(len(self.mean)), self.precision)


def fit_regressions(lagged: Floats, is_whole: Flags) -> Regressions:
    """By least squares. `lagged` holds levels as lag × row × feature, from lag 0, with their gaps filled.

    `is_whole` is row × feature: where none was filled. A filled value would pass for a smooth signal.
    """
    _, rows, features = lagged.shape
    mean = lagged[0].mean(axis=0)
    centred = lagged - mean
    whole = centred * is_whole
    products = np.array([[np.einsum("rf,rf->f", one, other) for other in whole] for one in whole[1:]])
    products = products.transpose(2, 0, 1)
    ridge = 1e-6 * (products[:, :1, 1:2] + 1) * np.eye(ORDER)
    weights = np.linalg.solve(products[:, :, 1:] + ridge, products[:, :, :1])[:, :, 0]
    precision = np.zeros((0, 0))
    if 1 < features <= _MOST_JOINT_FEATURES:
        covariance = centred[0].T @ centred[0] / rows
        shrinkage = _LEAST_SHRINKAGE + _SHRINKAGE * features / rows
        precision = np.linalg.inv(covariance + np.diag(shrinkage * np.maximum(covariance.diagonal(), _LEAST_VARIANCE)))
    return Regressions(mean, np.ascontiguousarray(weights.T), precision, np.full(features, np.inf))
