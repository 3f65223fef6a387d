"""The guard for normal rows that resemble their neighbours. See "The guard" in docs/method.md.

Each feature has three residuals: its level, its value given the other features, and its value given its own past.
A *channel* is one of those, or its size, averaged over one of a few windows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.features.gaps import Filler
from wrtest_cli.novelty.profile import (
    LARGEST_RESIDUAL,
    LEAST_SHRINKAGE,
    conditional_map,
    standardising_filler,
)
from wrtest_cli.novelty.protocol import Judgement, without_faults
from wrtest_cli.stats.covariance import shrunk_precision
from wrtest_cli.stats.windows import delayed, widened, window_means

_WINDOWS = (4, 16, 64)  # each four times the one before
_ORDER = 4  # of the autoregression
_DRIFT_WINDOW = 16
_WANDERING = 0.4  # the share of a feature's variance that lies between the folds
_WANDER_WIDENING = 16.0
_SLOW_WIDENING = 0.5
_AVERAGED_LIMIT = 20.0  # standard deviations: one wild row does not keep a whole window in alarm
_LEAST_UNIT = 0.01
_RESIDUALS = 3


@dataclass(frozen=True)
class Dynamics:
    """What is refitted in each fold."""

    mean: Floats  # of the standardised features
    joint: Filler  # of the steady ones
    autoregression: Floats  # age × feature

    def residuals(self, standard: Floats, steady: Floats, ages: Ints | None = None) -> Floats:
        """Row × 3 features, NaN at gaps."""
        filled = self.joint.fill(steady) - self.joint.anchor
        given_others = filled @ conditional_map(self.joint.precision) if len(self.joint.precision) else filled
        given_past = filled.copy()
        for lag, weights in enumerate(self.autoregression, 1):
            given_past -= weights * delayed(filled, lag, ages)
        residuals = np.hstack([standard - self.mean, given_others, given_past])
        gaps = np.isnan(standard)
        return np.where(np.tile(gaps, _RESIDUALS), np.nan, residuals) if gaps.any() else residuals


@dataclass(frozen=True)
class SignalGuard:
    centre: Floats
    gain: Floats  # 0 for a feature that never changed
    wanders: Flags  # such a feature is measured from its own recent mean
    dynamics: Dynamics
    units: Floats  # of the residuals
    sizes: Floats  # their usual absolute values, in those units
    channel_gains: Floats  # channel × residual
    novel_at: float
    memory: int = _WINDOWS[-1] + _DRIFT_WINDOW + _ORDER

    def judge(self, rows: Floats, ages: Ints | None = None) -> Judgement:
        return without_faults(self.of_residuals(self._residuals(rows, ages), ages))

    def blame(self, rows: Floats, ages: Ints | None = None) -> Floats:
        powers = self._powers(self._residuals(rows, ages), ages).reshape(len(rows), _RESIDUALS, -1)
        return np.asarray(powers.sum(axis=1, dtype=float) ** 0.5)

    def steepness(self, reach: Floats) -> float:
        """Its ball is drawn round the channels themselves, in units of the normal rows' edge."""
        return 1.0

    def inputs(self, rows: Floats, ages: Ints | None = None) -> tuple[Floats, Floats]:
        """The features standardised, and the same less the drift of those that wander."""
        with np.errstate(over="ignore"):
            standard = np.clip((rows - self.centre) * self.gain, -LARGEST_RESIDUAL, LARGEST_RESIDUAL)
        if not self.wanders.any():
            return standard, standard
        steady = standard.copy()
        steady[:, self.wanders] -= window_means(standard[:, self.wanders], _DRIFT_WINDOW, ages)
        return standard, steady

    def channels(self, residuals: Floats, ages: Ints | None = None) -> Iterator[Singles]:
        """Each is row × residual. A gap adds nothing to any."""
        values = (residuals / self.units).astype(np.float32)
        bounded = np.clip(values, -_AVERAGED_LIMIT, _AVERAGED_LIMIT)
        sizes = np.abs(bounded) - self.sizes.astype(np.float32)
        if (gaps := np.isnan(values)).any():
            values[gaps] = bounded[gaps] = sizes[gaps] = 0
        yield np.clip(values, -LARGEST_RESIDUAL, LARGEST_RESIDUAL)
        for sums in (bounded, sizes):
            for window in _WINDOWS:
                sums = widened(sums, window // 4, 4, ages)
                yield sums

    def _residuals(self, rows: Floats, ages: Ints | None) -> Floats:
        return self.dynamics.residuals(*self.inputs(rows, ages), ages)

    def _powers(self, residuals: Floats, ages: Ints | None) -> Singles:
        total = np.zeros(residuals.shape, np.float32)
        for channel, gain in zip(self.channels(residuals, ages), self.channel_gains.astype(np.float32), strict=True):
            squares = channel * gain
            squares *= squares
            total += squares * squares
        return total

    def of_residuals(self, residuals: Floats, ages: Ints | None = None) -> Floats:
        return np.asarray(self._powers(residuals, ages).sum(axis=1, dtype=float) ** 0.25)


def fit_signal_guard(
    runs: Sequence[Floats], folds: Sequence[tuple[Flags, Flags]], fixed_spreads: Floats
) -> tuple[SignalGuard, Floats]:
    """From stretches of consecutive normal rows, and each fold's held-out and training rows among them all.

    Returns the guard, whose edge is still to be set, and the rows' out-of-fold unlikeness.
    """
    rows = np.vstack(runs)
    filler, varies = standardising_filler(rows, np.zeros(rows.shape[1]), fixed_spreads)
    gain = varies / filler.spread
    standard = np.clip(np.nan_to_num((rows - filler.anchor) * gain), -_AVERAGED_LIMIT, _AVERAGED_LIMIT)
    between = np.minimum(np.var([standard[held].mean(axis=0) for held, _ in folds], axis=0), 1.0)
    unset = np.zeros(0)
    guard = SignalGuard(
        filler.anchor, gain, between > _WANDERING, Dynamics(unset, filler, unset), unset, unset, unset, np.inf
    )
    inputs = [guard.inputs(run) for run in runs]
    steady = np.clip(np.nan_to_num(np.vstack([own for _, own in inputs])), -_AVERAGED_LIMIT, _AVERAGED_LIMIT)

    residuals = np.full((len(rows), _RESIDUALS * rows.shape[1]), np.nan)
    run_starts = np.cumsum([len(run) for run in runs[:-1]], dtype=int)
    by_run = np.split(residuals, run_starts)
    for held, train in folds:
        dynamics = _fit_dynamics(standard, steady, train)
        for out, own, chosen in zip(by_run, inputs, np.split(held, run_starts), strict=True):
            if chosen.any():
                out[chosen] = dynamics.residuals(*own)[chosen]

    guard = replace(guard, dynamics=_fit_dynamics(standard, steady, np.ones(len(rows), bool)))
    guard = _with_units(guard, by_run, fixed_spreads)
    held_out = np.concatenate([guard.of_residuals(own) for own in by_run])
    return replace(guard, channel_gains=guard.channel_gains / _widening(between)), held_out


def _fit_dynamics(standard: Floats, steady: Floats, train: Flags) -> Dynamics:
    mean = steady[train].mean(axis=0)
    centred = steady - mean
    joint = Filler(mean, np.ones(len(mean)), shrunk_precision(centred[train], LEAST_SHRINKAGE))
    ages = [delayed(centred, age)[train] for age in range(_ORDER + 1)]
    products = np.array([[np.einsum("rf,rf->f", one, other) for other in ages] for one in ages[1:]]).transpose(2, 0, 1)
    ridge = 1e-6 * (products[:, :1, 1:2] + 1) * np.eye(_ORDER)
    weights = np.linalg.solve(products[:, :, 1:] + ridge, products[:, :, :1])[:, :, 0]
    return Dynamics(standard[train].mean(axis=0), joint, np.ascontiguousarray(weights.T))


def _with_units(guard: SignalGuard, by_run: Sequence[Floats], fixed_spreads: Floats) -> SignalGuard:
    """Every spread comes from held-out residuals."""
    residuals = np.clip(np.nan_to_num(np.vstack(by_run)), -_AVERAGED_LIMIT, _AVERAGED_LIMIT)
    least = np.tile(np.where(fixed_spreads > 0, 1.0, _LEAST_UNIT), _RESIDUALS)
    units = np.maximum(np.sqrt((residuals**2).mean(axis=0)), least)
    guard = replace(guard, units=units, sizes=np.abs(residuals).mean(axis=0) / units)
    squares = sum(np.array([np.einsum("rc,rc->c", part, part) for part in guard.channels(own)]) for own in by_run)
    independent = np.sqrt([1, *_WINDOWS, *_WINDOWS])[:, None]  # the spread of a sum of unrelated residuals
    spreads = np.maximum(np.sqrt(squares / len(residuals)), 0.3 * independent)
    spreads[0] = 1.0
    return replace(guard, channel_gains=1 / spreads)


def _widening(between: Floats) -> Floats:
    """Slow channels have seen few independent stretches, and the level of a feature that wanders has seen fewer."""
    slow = (1 + _SLOW_WIDENING * np.sqrt([1, *_WINDOWS, *_WINDOWS])) / (1 + _SLOW_WIDENING)
    return np.asarray(np.outer(slow, np.concatenate([1 + _WANDER_WIDENING * between**2, np.ones(2 * len(between))])))
