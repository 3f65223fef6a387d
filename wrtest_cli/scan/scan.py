"""The fitted scan: from consecutive rows to the excess of every channel."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.scan.channels import WINDOWS, Terms
from wrtest_cli.scan.excess import CALM, FAR, OUTSIDE, PACE_ROWS, SLOW, Layout
from wrtest_cli.scan.readings import Readings
from wrtest_cli.scan.residuals import KINDS, ORDER, OTHERS, Regressions
from wrtest_cli.scan.scales import LARGEST, Scales
from wrtest_cli.stats.windows import widened

MEMORY = WINDOWS[-1] - 1 + ORDER


@dataclass(frozen=True)
class Scan:
    run: float  # the mean run to a false alarm that its limits are set for
    scales: Scales
    regressions: Regressions
    usual_unlikeness: float
    units: Floats  # of the residuals: kind × feature, and last the unlikeness. Infinite for one that is not watched
    terms: Terms
    limits: Floats  # window × side × channel, as `limits.Limits` gives them
    spreads: Floats  # window × channel
    fence: Floats  # side × feature, standardised: the lowest and the highest
    edges: Floats  # the highest excess of each feature's level in the normal rows
    densities: Floats  # for each residual, the share of normal rows that had one
    wanders: Flags  # the normal rows were too short to show how far these features go
    footprints: Floats  # fault × line: the excesses of each taught fault's own rows

    @cached_property
    def layout(self) -> Layout:
        return Layout(len(self.scales.centre))

    def excess(self, readings: Readings) -> Singles:
        """Line × row."""
        standard = self.scales.standardise(readings.features)
        residuals = unscaled_residuals(self.scales.levels(standard), readings, self.regressions, self.usual_unlikeness)
        lowest, highest = self.fence
        is_far = (standard < lowest) | (standard > highest)
        if readings.errors is not None:
            errors = readings.errors * self.scales.gain
            self._forgive_rounding(residuals, errors, readings.ages)
            if is_far.any():
                is_far = (standard + errors < lowest) | (standard - errors > highest)
        residuals *= (1 / self.units).astype(np.float32)
        table = excess_of(residuals, readings.ages, self.terms, self.limits)
        if is_far.any():
            levels = self.layout.levels(table)
            levels[is_far.T] = FAR * np.maximum(levels[is_far.T], 1)
            self.layout.mark_failed(table, is_far)
        return table

    def _forgive_rounding(self, residuals: Singles, errors: Floats, ages: Ints | None) -> None:
        """Each residual moves towards 0 by as much as rounding may have added."""
        is_rounded = np.zeros(len(errors), np.int8)
        is_rounded[np.flatnonzero(errors.ravel() > 0) // errors.shape[1]] = 1
        rows = np.flatnonzero(widened(is_rounded, 1, 1 + ORDER, ages))
        slack = self.regressions.slack(errors, rows, rows if ages is None else ages[rows])
        own = residuals[rows, :-1]
        residuals[rows, :-1] = own - np.clip(own, -slack, slack)

    @cached_property
    def footprint_slots(self) -> Flags:
        """Fault × slot: those that it moves."""
        by_pace = self.layout.by_pace(self.footprints.T)
        moved = by_pace.max(axis=0).T > CALM
        # A fault that is faint to the scan still owns the feature that it moves most, lest that saturate unheard.
        own = by_pace[SLOW, : self.layout.features].T
        levels = self.layout.levels(self.footprints.T).T
        has_moved = (own >= CALM / 2) | (levels > OUTSIDE * self.edges)
        moved[:, : self.layout.features] |= has_moved & (own == own.max(axis=1, keepdims=True))
        return np.asarray(moved)

    @cached_property
    def fence_levels(self) -> Floats:
        """For each feature, the excess of a level at its nearer fence."""
        count = self.layout.features
        room = np.abs(self.fence - [self.scales.modes.min(axis=0), self.scales.modes.max(axis=0)])
        with np.errstate(invalid="ignore"):  # a feature that is not watched has neither
            excess = room / self.units[:count] / self.limits[0, :, :count]
        return np.asarray(np.nan_to_num(excess, nan=np.inf).min(axis=0))

    @cached_property
    def spoils(self) -> Flags:
        """Feature × feature: a fault in the first alone may bring the second's tie half way to its limit.

        It has no columns where features are not taken together.
        """
        count = self.layout.features
        if not len(self.regressions.precision):
            return np.zeros((count, 0), bool)
        others = slice(OTHERS * count, (OTHERS + 1) * count)
        least_limits = self.limits[:, :, others].min(axis=(0, 1)) * self.units[others]
        largest_moves = np.abs(self.regressions.weights.T) * np.minimum(self.regressions.reach, LARGEST)[:, None]
        return np.asarray((largest_moves > least_limits / 2) | np.eye(count, dtype=bool))


def unscaled_residuals(levels: Floats, readings: Readings, regressions: Regressions, usual: float) -> Singles:
    """Row × residual. `usual` is the mean unlikeness of normal rows."""
    residuals = np.empty((len(levels), KINDS * levels.shape[1] + 1), np.float32, order="F")
    regressions.residuals(levels, readings.ages, out=residuals[:, :-1])
    residuals[:, -1] = 0 if readings.unlikeness is None else np.minimum(readings.unlikeness - usual, LARGEST)
    return residuals


def excess_of(residuals: Singles, ages: Ints | None, terms: Terms, limits: Floats) -> Singles:
    """Line × row, from residuals in standard deviations."""
    count = residuals.shape[1] // KINDS
    layout = Layout(count)
    table = np.zeros((layout.lines, len(residuals)), np.float32)
    gains = (np.array([-1, 1])[:, None] / limits / np.array(WINDOWS)[:, None, None]).astype(np.float32)[..., None]
    buffers = np.empty((2, limits.shape[-1], len(residuals)), np.float32)
    for (window, sums), (below, above) in zip(terms.channels(residuals, ages), gains, strict=True):
        width = sums.shape[1]
        shares = np.multiply(sums.T, above[:width], out=buffers[0, :width])
        np.maximum(shares, np.multiply(sums.T, below[:width], out=buffers[1, :width]), out=shares)
        slots = layout.by_pace(table)[bisect_left(PACE_ROWS, window)]
        own, others = slots[:count], slots[count:]
        larger = np.fmax if window == 1 else np.maximum  # only single rows still have their gaps
        larger(own, shares[:count], out=own)
        larger(own, shares[count : 2 * count], out=own)
        larger(others, shares[2 * count : KINDS * count + 1], out=others)
        if window == 1:
            layout.levels(table)[:] = shares[:count]
        else:
            larger(own, shares[KINDS * count + 1 :], out=own)
    return table
