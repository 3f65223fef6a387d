"""How strange one row is among normal rows. See "The guard" in docs/method.md."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Floats, distinct_rows, evenly_spaced, observed_mean
from wrtest_cli.features.gaps import Filler, without_extremes
from wrtest_cli.parallel import blocks_of
from wrtest_cli.stats.centres import cluster_centres
from wrtest_cli.stats.covariance import shrunk_precision

_LARGEST_RESIDUAL = 1e4  # standard deviations
_LEAST_SHRINKAGE = 0.001
_LEAST_ROWS_FOR_A_SPREAD = 5
_MOST_ROWS = 4000
_MOST_CENTRES = 64
_ROWS_FOR_EACH_CENTRE = 3
_NEIGHBOUR_SHARE = 0.7
_SOFTENING = 0.5  # a squared distance: no one cluster makes a row quite ordinary
_BLOCK_VALUES = 1 << 16
_LEAST_SLACK = 0.6  # standard deviations. Less widens a residual by under 6%


def _eighth_powers(values: Floats) -> Floats:
    """Summed and rooted, they give little more than the largest value, yet count several that are nearly as large."""
    powers = values * values
    powers *= powers
    powers *= powers
    return powers


def _conditional_map(precision: Floats) -> Floats:
    """Takes standardised rows to each feature's residual given all the others, in standard deviations."""
    return np.asarray(precision / np.sqrt(precision.diagonal()))


@dataclass(frozen=True)
class Profile:
    """Strangeness is the sum of two views, each times its weight.

    One is the largest residual: of a feature by itself, or given the others. The other is the distance to the nearest
    few clusters of normal rows, (Σ d⁻⁸)^(−1/8), which notices a row that falls between two operating modes.
    """

    filler: Filler  # the normal rows' means, spreads and precision
    varies: Floats  # 1 for a feature that is watched, 0 for one that never changed
    centres: Floats  # cluster × feature, standardised
    weights: Floats

    def standardise(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            standard = (self.filler.fill(rows) - self.filler.anchor) / self.filler.spread
        return np.asarray(np.clip(standard, -_LARGEST_RESIDUAL, _LARGEST_RESIDUAL, out=standard) * self.varies)

    def slack(self, errors: Floats) -> Floats | None:
        """Row × feature: what such errors in the first features may add to each residual given the others."""
        count = errors.shape[1]
        weights = np.abs(self._conditional[:count]) / self.filler.spread[: len(self._conditional), None][:count]
        if not len(weights) or (errors.max(axis=0) @ weights).max() < _LEAST_SLACK:
            return None
        slack = errors @ weights
        return np.asarray(slack * (slack >= _LEAST_SLACK))

    def strangeness(self, standard: Floats, slack: Floats | None = None) -> Floats:
        size = max(_BLOCK_VALUES // max(standard.shape[1], len(self.centres)), 64)
        views = (
            self.views(standard[block], None if slack is None else slack[block])
            for block in blocks_of(len(standard), size)
        )
        return np.concatenate([self.weights @ own for own in views])

    def views(self, standard: Floats, slack: Floats | None = None) -> Floats:
        """View × row."""
        columns = np.ascontiguousarray(standard.T)  # sums and minima are quicker across rows than along them
        powers = _eighth_powers(columns).sum(axis=0)
        if len(self._conditional):
            residuals = self._conditional.T @ columns
            if slack is not None:
                residuals = np.maximum(np.abs(residuals) - slack.T, 0)
            powers += _eighth_powers(residuals).sum(axis=0)
        # |z − c|² + softening, as one product
        sizes = np.einsum("cr,cr->r", columns, columns)
        nearness = self._distance_map @ np.vstack([columns, sizes, np.ones_like(sizes)])
        np.reciprocal(nearness, out=nearness)
        nearness *= nearness
        nearness = np.einsum("kr,kr->r", nearness, nearness)
        return np.sqrt(np.sqrt(np.sqrt([powers, 1 / nearness])))

    def blame(self, standard: Floats) -> Floats:
        """A wild value raises other features' conditional residuals too, so its own offset counts as well."""
        nearest = (standard @ self.centres.T - (self.centres**2).sum(axis=1) / 2).argmax(axis=1)
        offsets = np.abs(standard - self.centres[nearest])
        return np.asarray(offsets * np.abs(standard @ self._conditional) if len(self._conditional) else offsets**2)

    def steepness(self, reach: Floats) -> float:
        """By interpolation, ‖v‖₈ ≤ ‖v‖∞^¾ ‖v‖₂^¼."""
        standard = self.varies * reach / self.filler.spread
        largest = longest = float(standard.max())
        if len(self._conditional):
            residuals = standard[:, None] * np.hstack([np.eye(len(standard)), self._conditional])
            largest = float(np.linalg.norm(residuals, axis=0).max())
            longest = float(np.linalg.norm(residuals, 2))
        return float(self.weights @ [largest**0.75 * longest**0.25, standard.max()])

    @cached_property
    def _distance_map(self) -> Floats:
        sizes = (self.centres**2).sum(axis=1) + _SOFTENING
        return np.column_stack([-2 * self.centres, np.ones_like(sizes), sizes])

    @cached_property
    def _conditional(self) -> Floats:
        return _conditional_map(self.filler.precision)


def _standardising_filler(normal: Floats, fallback_spreads: Floats, fixed_spreads: Floats) -> tuple[Filler, Floats]:
    """The normal rows' means and spreads, with no precision yet; and which features vary at all."""
    normal = without_extremes([normal])[0]
    centre = np.nan_to_num(observed_mean(normal))
    offsets = normal - centre
    unit = np.nan_to_num(np.abs(offsets)).max(axis=0) + 1e-300  # keeps squares in range
    spread = unit * np.sqrt(np.nan_to_num(observed_mean((offsets / unit) ** 2)))
    known = (np.fmax.reduce(normal) > np.fmin.reduce(normal)) & (len(normal) >= _LEAST_ROWS_FOR_A_SPREAD)
    spread = np.where(fixed_spreads > 0, fixed_spreads, np.where(known, spread, fallback_spreads))
    return Filler(centre, np.where(spread > 0, spread, 1.0), np.zeros((0, 0))), (spread > 0).astype(float)


def fit_profile(normal: Floats, fallback_spreads: Floats, fixed_spreads: Floats) -> Profile:
    """`fallback_spreads` serve where the normal rows show none, and are 0 where no sample does."""
    normal = without_extremes([normal[evenly_spaced(len(normal), _MOST_ROWS)]])[0]
    filler, varies = _standardising_filler(normal, fallback_spreads, fixed_spreads)
    profile = Profile(filler, varies, np.zeros((0, normal.shape[1])), np.ones(2))
    precision = shrunk_precision(profile.standardise(normal), _LEAST_SHRINKAGE)
    profile = replace(profile, filler=replace(filler, precision=precision))
    standard = profile.standardise(normal)
    clusters = int(np.clip(len(normal) // _ROWS_FOR_EACH_CENTRE, 1, _MOST_CENTRES))
    # Among flags and counts, repeats would take every centre, and leave a rare pattern none.
    distinct = standard[np.sort(distinct_rows(standard)[0])]
    profile = replace(profile, centres=cluster_centres(distinct, clusters))
    typical = np.maximum(profile.views(standard).mean(axis=1), [1.0, 0.3])
    return replace(profile, weights=np.array([1 - _NEIGHBOUR_SHARE, _NEIGHBOUR_SHARE]) / typical)
