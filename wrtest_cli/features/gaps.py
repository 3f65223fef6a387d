"""Fill gaps so that they say nothing. See "Gaps" in docs/method.md."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, evenly_spaced, observed_mean
from wrtest_cli.parallel import blocks_of
from wrtest_cli.stats.covariance import shrunk_precision
from wrtest_cli.stats.outliers import median_filled, winsorised

_BENEFIT_OF_DOUBT = 0.5  # the log-likelihood ratio that a gap adds for the null, at most
_LEAST_SHRINKAGE = 0.02
_MOST_ROWS = 2000
_LARGEST_PULL = 6.0  # standard deviations: a wild value is not passed on to a gap
_SOLVED_VALUES = 1 << 20


@dataclass(frozen=True)
class Filler:
    """A gap takes its mean given the rest of the row, under a Gaussian centred on `anchor`."""

    anchor: Floats
    spread: Floats
    precision: Floats  # of the standardised features; empty in a wide table, where a gap takes the anchor

    def fill(self, rows: Floats) -> Floats:
        gaps = np.isnan(rows)
        if not gaps.any():
            return rows
        filled = np.where(gaps, self.anchor, rows)
        counts = gaps.sum(axis=1)
        for count in np.unique(counts[counts > 0]).tolist() if len(self.precision) else []:
            alike = np.flatnonzero(counts == count)
            for block in blocks_of(len(alike), 1 + _SOLVED_VALUES // count**2):
                chosen = alike[block]
                missing = np.nonzero(gaps[chosen])[1].reshape(len(chosen), count)
                filled[chosen[:, None], missing] += self._offsets(filled[chosen], missing) * self.spread[missing]
        return filled

    def _offsets(self, rows: Floats, missing: Ints) -> Floats:
        """−Λ_mm⁻¹ Λ_mo z_o, for each row's missing features m and observed ones o."""
        with np.errstate(over="ignore"):
            standard = np.clip((rows - self.anchor) / self.spread, -_LARGEST_PULL, _LARGEST_PULL)
        pull = np.take_along_axis(standard @ self.precision, missing, axis=1)
        if (missing == missing[0]).all():  # as a dead sensor leaves them
            return np.asarray(-np.linalg.solve(self.precision[np.ix_(missing[0], missing[0])], pull.T).T)
        among_missing = self.precision[missing[:, :, None], missing[:, None, :]]
        return np.asarray(-np.linalg.solve(among_missing, pull[:, :, None])[:, :, 0])


def without_extremes(samples: Sequence[Floats]) -> list[Floats]:
    """Winsorised, with their gaps still gaps."""
    tame = winsorised([median_filled(rows) for rows in samples])
    return [np.where(np.isnan(rows), np.nan, own) for rows, own in zip(samples, tame, strict=True)]


def fit_filler(samples: Sequence[Floats]) -> Filler:
    """The anchor lies between the null and the fault that differs most there, a little to the null's side."""
    samples = without_extremes([rows[evenly_spaced(len(rows), _MOST_ROWS)] for rows in samples])
    pooled_mean = np.nan_to_num(observed_mean(np.vstack(samples)))
    means = np.array([observed_mean(rows) for rows in samples])
    means = np.where(np.isnan(means), pooled_mean, means)
    residuals = np.vstack([rows - mean for rows, mean in zip(samples, means, strict=True)])
    unit = np.nan_to_num(np.abs(residuals)).max(axis=0) + 1e-300  # keeps squares in range
    spread = unit * np.sqrt(np.nan_to_num(observed_mean((residuals / unit) ** 2)))
    spread = np.where(spread > 0, spread, 1.0)
    shifts = means - means[0]
    shift = np.take_along_axis(shifts, np.abs(shifts).argmax(axis=0)[None], axis=0)[0]
    separation = np.minimum(np.abs(shift) / spread, 1e9) ** 2
    anchor = means[0] + shift * np.maximum(0.5 - _BENEFIT_OF_DOUBT / (separation + 1e-9), 0)
    return Filler(anchor, spread, shrunk_precision(np.nan_to_num(residuals / spread), _LEAST_SHRINKAGE))


def drawn_from_own_sample(rows: Floats, filler: Filler) -> Floats:
    """For training: a gap takes another row's value, so that no heap of filled values marks a sample."""
    gaps = np.isnan(rows)
    if not gaps.any():
        return rows
    filled = np.where(gaps, filler.anchor, rows)
    for feature in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
        donors = rows[~gaps[:, feature], feature]
        filled[gaps[:, feature], feature] = np.random.default_rng(0).choice(donors, gaps[:, feature].sum())
    return filled
