"""What a model can hear: for each measurement, in its own units, the step that alarms at once, and if it lasts.

Both are the larger of a step up and a step down, and alarm about nine times in ten. A taught fault may be heard sooner.
"""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, evenly_spaced
from wrtest_cli.features.window import Window
from wrtest_cli.model.bounds import row_rule
from wrtest_cli.model.model import FittedModel
from wrtest_cli.novelty.protocol import Guard
from wrtest_cli.scan.channels import untamed
from wrtest_cli.scan.residuals import KINDS, OTHERS, PAST
from wrtest_cli.scan.scan import Scan
from wrtest_cli.stats.segments import Segments

_SURE = 0.9
_NOISE = 1.3  # standard deviations that noise takes off a step, one time in ten
_TRIED_ROWS = 20
_LEAST_TRIED_ROWS = 3
_MOST_TRIED_VALUES = 100_000  # in one round, so that this is a small part of any fit
_STEP_RANGE = (0.25, 256.0)  # in spreads of the column
_ROUNDS = 8  # of bisection: within 2%


@dataclass(frozen=True)
class Steps:
    """None where no step does."""

    at_once: float | None
    lasting: float | None


def sensitivity(model: FittedModel) -> dict[str, Steps]:
    """Empty where the guard is off, or where a table is too wide to try a step in every column."""
    encoding = model.features.encoding
    if model.scan:
        steps = _of_scan(model.scan, _scan_threshold(model))[:, encoding.signals]
    elif model.detector.guard and model.rule.novel == "alarm" and not model.rule.shared_statistic:
        steps = _of_single_rows(model, model.detector.guard)
    else:
        return {}
    return {
        model.schema.names[column]: Steps(*(float(f"{step:.3g}") if np.isfinite(step) else None for step in own))
        for column, own in zip(encoding.measurements.tolist(), steps.T.tolist(), strict=False)
    }


def _scan_threshold(model: FittedModel) -> float:
    """The excess that alarms."""
    if model.rule.mode == "cusum":
        return 1.0 if model.faults else model.rule.threshold
    return float(np.exp(-model.rule.threshold))


def _of_scan(scan: Scan, threshold: float) -> Floats:
    """At once, lasting × feature. A step moves each residual by a known share of itself."""
    count = scan.layout.features
    residuals = slice(KINDS * count)
    needed = threshold * scan.limits[:, :, residuals] + _NOISE * scan.spreads[:, None, residuals]
    needed[1:] = untamed(needed[1:] / scan.densities[residuals], scan.terms.bounds[residuals])
    steps = (needed * scan.units[residuals]).reshape(len(needed), 2, KINDS, count)
    if not len(scan.regressions.precision):
        steps[:, :, OTHERS] = np.inf
    fence = np.abs(scan.fence) + _NOISE
    at_once = np.minimum(steps[0].min(axis=1), fence)
    steps[:, :, PAST] /= np.maximum(np.abs(1 - scan.regressions.autoregression.sum(axis=0)), 1e-9)
    lasting = np.minimum(steps.min(axis=(0, 2)), at_once)
    return np.asarray(np.array([at_once.max(axis=0), lasting.max(axis=0)]) / scan.scales.gain)


def _of_single_rows(model: FittedModel, guard: Guard) -> Floats:
    """The same, by trying steps on some normal rows. Only windows of features make a lasting step differ."""
    features, values = model.features, model.hypotheses[0].values
    columns = features.encoding.measurements
    length = 1 + features.memory
    kinds = 1 + (length > 1)
    cost = kinds * 2 * len(columns) * length * len(features.catalogue)
    count = min(_TRIED_ROWS, len(values) + 1 - length, _MOST_TRIED_VALUES * kinds**3 // max(cost, 1))
    if count < _LEAST_TRIED_ROWS or not len(columns):
        return np.zeros((2, 0))
    tried = values[evenly_spaced(len(values) + 1 - length, count)[:, None] + np.arange(length)]
    baselines = features.baselines(np.resize(values, (1, features.warm_up, values.shape[1])))
    # Kind × side × column × tried row × row of its window × column: which cells move, and which way.
    rows_moved = np.array([np.arange(length) == length - 1, np.ones(length)])[:kinds]
    moves = np.einsum("kw,s,mc->ksmwc", rows_moved, [-1, 1], np.eye(values.shape[1])[columns])[:, :, :, None]
    is_read = ~np.isnan(tried[:, -1, columns].T)
    limit = guard.novel_at if model.faults else np.exp(-row_rule(model).threshold)

    def is_heard(steps: Floats) -> Flags:
        moved = (tried + steps[..., None, None, None] * moves).reshape(-1, values.shape[1])
        trials = len(moved) // length
        window = Window.of(moved, Segments(np.full(trials, length)), np.repeat(baselines, trials, axis=0))
        unlikeness = guard.judge(features.describe(window).features[length - 1 :: length]).to_null
        alarms = (unlikeness.reshape(*steps.shape, count) > limit) & is_read
        return np.asarray(alarms.sum(axis=-1) >= np.maximum(_SURE * is_read.sum(axis=-1), 1))

    spreads = np.broadcast_to(model.detector.filler.spread[features.encoding.signals], moves.shape[:3])
    low, high = (share * spreads for share in _STEP_RANGE)
    for _ in range(_ROUNDS):
        middle = np.sqrt(low) * np.sqrt(high)
        heard = is_heard(middle)
        low, high = np.where(heard, low, middle), np.where(heard, middle, high)
    steps = np.where(high < _STEP_RANGE[1] * spreads, high, np.inf).max(axis=1)
    return np.array([steps[0], steps.min(axis=0)])
