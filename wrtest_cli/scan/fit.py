"""Fit the scan to normal rows. Every spread and limit comes from residuals that were held out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wrtest_cli.arrays import Floats, Singles, evenly_spaced, observed_mean
from wrtest_cli.scan.channels import WINDOWS, Terms, tame
from wrtest_cli.scan.excess import Layout
from wrtest_cli.scan.glitches import without_glitches, without_wild
from wrtest_cli.scan.limits import FENCE, HeldOutResiduals, Limits
from wrtest_cli.scan.readings import Readings
from wrtest_cli.scan.residuals import KINDS, ORDER, PAST, Regressions, fit_regressions
from wrtest_cli.scan.scales import fit_scales, held_through_gaps, spreads_of
from wrtest_cli.scan.scan import MEMORY, Scan, excess_of, unscaled_residuals
from wrtest_cli.scan.times import correlation_times, drift_times

_FOLDS = 5
_LARGEST_VALUE = 1e290  # so that no sum overflows
_LEAST_READINGS = 10  # fewer show nothing of how a residual varies
_ORDINARY_VALUES = 1_000_000
_ORDINARY_ROWS = (2000, 20_000)
_LEAST_UNIT = 0.01  # of a level's spread: a tie is never taken to be tighter
_WITHIN_BOUND = 0.99  # of the normal residuals. Enough then lie at the bound to show how often that happens
_LEAST_BOUND = 4.5  # standard deviations
_LEAST_STRETCHES = 10  # independent ones, for the normal rows to show how far a feature wanders
_FOOTPRINT_SHARE = 0.9  # of a fault's rows stay within its footprint
_FOOTPRINT_ROWS = 2000


def fit_scan(normal: Readings, run: float, baseline_rows: float = np.inf) -> tuple[Scan, Floats]:
    """The scan for that mean run to a false alarm, and the highest excess of each normal row, held out.

    Each later recording may be off by as much as a mean of `baseline_rows` rows can be.
    """
    features = without_glitches(np.clip(normal.features, -_LARGEST_VALUE, _LARGEST_VALUE))
    rows, count = features.shape
    scales = fit_scales(features)
    standard = scales.standardise(features)
    levels = scales.levels(standard)
    usual = 0.0 if normal.unlikeness is None else float(np.nan_to_num(observed_mean(normal.unlikeness)))
    cuts = np.unique(np.arange(_FOLDS + 1) * rows // _FOLDS).tolist()
    folds = [slice(start, stop) for start, stop in pairwise(cuts)]
    regressions, residuals = _cross_fitted(levels, normal, usual, folds)

    some = without_wild(residuals[evenly_spaced(rows, _ordinary_rows(count))].astype(float))
    units = _units(some, is_pooled=normal.unlikeness is not None)
    residuals *= (1 / units).astype(np.float32)
    ordinary = (some / units).astype(np.float32)
    terms = _fit_terms(residuals, ordinary)
    innovations = np.append(np.tile(PAST * count + np.arange(count), KINDS), KINDS * count)
    series = terms.of(residuals)
    times = correlation_times(series)
    held = HeldOutResiduals(
        values=residuals,
        ordinary=ordinary,
        ages=normal.ages,
        folds=folds,
        terms=terms,
        times=times,
        drift_times=np.maximum(times, drift_times(series)),
        innovations=innovations,
        units=units,
        steps=_steps(standard, units),
        run=run,
        baseline_rows=baseline_rows,
    )
    limits = list(held.limits())

    lowest, highest = np.nan_to_num([np.fmin.reduce(standard), np.fmax.reduce(standard)])
    is_watched = np.isfinite(units[:count])
    room = np.where(is_watched, np.maximum(FENCE * (highest - lowest), 1), np.inf)
    table = _stacked(limits, terms)
    scan = Scan(
        run=run,
        scales=scales,
        regressions=replace(regressions, reach=table[0, :, :count].max(axis=0) * units[:count]),
        usual_unlikeness=usual,
        units=units,
        terms=terms,
        limits=table,
        spreads=np.array([np.resize(own.spreads, len(terms.usual)) for own in limits]),
        fence=np.array([lowest - room, highest + room]),
        edges=(limits[0].seen.max(axis=0) / table[0, :, : len(units)]).max(axis=0)[:count],
        densities=held.densities,
        wanders=is_watched & (rows / times[:count] < _LEAST_STRETCHES),
        footprints=np.zeros((0, Layout(count).lines)),
    )
    held_out = []
    for number, fold in enumerate(folds):
        around = slice(max(fold.start - MEMORY, 0), fold.stop)
        excess = excess_of(residuals[around], normal.part(around).ages, terms, _stacked(limits, terms, number))
        held_out.append(scan.layout.highest(excess)[fold.start - around.start :])
    return scan, np.concatenate(held_out)


def with_footprints(scan: Scan, faults: Sequence[Readings]) -> Scan:
    """What each taught fault does to the channels, so that it is not taken for an unknown one."""
    footprints = []
    for fault in faults:
        table = np.nan_to_num(scan.excess(fault))
        footprint = np.quantile(table[:, evenly_spaced(table.shape[1], _FOOTPRINT_ROWS)], _FOOTPRINT_SHARE, axis=1)
        scan.layout.levels(footprint)[:] = scan.layout.levels(table).max(axis=1)
        footprints.append(footprint)
    return replace(scan, footprints=np.array(footprints, float).reshape(len(faults), scan.layout.lines))


def _ordinary_rows(features: int) -> int:
    """So many show all but the tails."""
    return int(np.clip(_ORDINARY_VALUES // features, *_ORDINARY_ROWS))


def _cross_fitted(levels: Floats, normal: Readings, usual: float, folds: list[slice]) -> tuple[Regressions, Singles]:
    """The regressions on all rows, and each fold's residuals under those on the others."""
    rows, count = levels.shape
    chosen = evenly_spaced(rows, _ordinary_rows(count))
    ages = chosen if normal.ages is None else normal.ages[chosen]
    ordinary = without_wild(levels)
    lags = chosen - np.minimum(np.arange(1 + ORDER)[:, None], ages)
    lagged, is_whole = held_through_gaps(ordinary)[lags], ~np.isnan(ordinary)[lags].any(axis=0)
    residuals = np.empty((rows, KINDS * count + 1), np.float32, order="F")
    for fold in folds:
        train = (chosen < fold.start) | (chosen >= fold.stop) | (len(folds) == 1)
        around = slice(max(fold.start - ORDER, 0), fold.stop)
        regressions = fit_regressions(lagged[:, train], is_whole[train])
        found = unscaled_residuals(levels[around], normal.part(around), regressions, usual)
        residuals[fold] = found[fold.start - around.start :]
    return fit_regressions(lagged, is_whole), residuals


def _units(residuals: Floats, is_pooled: bool) -> Floats:
    units = np.maximum(spreads_of(residuals), _LEAST_UNIT)
    units[np.sum(~np.isnan(residuals), axis=0) < _LEAST_READINGS] = np.inf
    # However few the rows, the guard has already put its word on a scale of its own.
    units[-1] = (units[-1] if np.isfinite(units[-1]) else 1.0) if is_pooled else np.inf
    return np.asarray(units)


def _steps(standard: Floats, units: Floats) -> Floats:
    """For each residual: the least step of its feature, if that counts things. A flag has no further step to take."""
    count = standard.shape[1]
    rises = np.diff(np.sort(standard, axis=0), axis=0)
    steps = np.where(rises > 0, rises, np.inf).min(axis=0, initial=np.inf)
    steps[np.sum(rises > 0, axis=0) < 2] = 0
    # A residual much narrower than its level has no steps of its own.
    is_wide = units[:-1] > np.tile(units[:count], KINDS) / 2
    return np.append(np.tile(steps, KINDS) * is_wide / units[:-1], 0)


def _fit_terms(residuals: Singles, ordinary: Singles) -> Terms:
    count = residuals.shape[1] // KINDS
    bounds = np.maximum(np.quantile(np.abs(np.nan_to_num(ordinary)), _WITHIN_BOUND, axis=0), _LEAST_BOUND, dtype=float)
    bounded: Floats = tame(residuals.astype(np.float64), bounds)
    sized = PAST * count + np.arange(count)  # a feature that grows noisy shows it best once its drift is taken out
    usual = np.concatenate([observed_mean(bounded), observed_mean(np.abs(bounded[:, sized]))])
    return Terms(bounds, sized, np.nan_to_num(usual))


def _stacked(limits: list[Limits], terms: Terms, fold: int | None = None) -> Floats:
    """Window × side × channel."""
    table = np.full((len(WINDOWS), 2, len(terms.usual)), np.inf)
    for out, own in zip(table, limits, strict=True):
        found = own.without(fold)
        out[:, : found.shape[1]] = found
    table[:, 0, len(terms.bounds) - 1] = np.inf  # a row cannot be too like the samples
    return table
