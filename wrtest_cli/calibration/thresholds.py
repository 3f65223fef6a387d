"""Thresholds that keep a false-alarm target. See "Calibration" in docs/method.md."""

import math
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.calibration.null_scores import NullScores
from wrtest_cli.calibration.resampling import Resampler
from wrtest_cli.calibration.run_length import threshold_for_run
from wrtest_cli.calibration.scanning import SCAN_SHARE, needs_scan
from wrtest_cli.errors import NoResultError
from wrtest_cli.lfd.band import SCORE_STEP
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.stats.dependence import ALIKE_CORRELATION_TIME
from wrtest_cli.stats.rates import measured_rate

_BATCH_MARGIN = 0.75
_BATCH_STREAM_ROWS = (100_000, 1_000_000)
_LEAST_RUN_ROWS = 30
_GUARD_EDGE = 0.05  # the share of normal rows that may count as unusual
_EXTRAPOLATED = 2  # times the null rows


@dataclass(frozen=True)
class Calibration:
    rule: Rule
    null: NullScores
    block_length: int
    achieved: float  # the share of alarms or the mean run, as these rows show it
    interval: tuple[float, float]

    @property
    def extrapolated(self) -> bool:
        return self.rule.arl is not None and self.rule.arl > _EXTRAPOLATED * len(self.null.scores)


def calibrate(model: FittedModel, null: NullScores, target: Rule, seed: int) -> Calibration:
    """`target` is the rule wanted, with its alpha or arl, but without its thresholds."""
    target.check_for(len(model.hypotheses))
    _require_rows(null, 1)
    target = replace(
        target,
        independent_rows=max(model.hypotheses[0].correlation_time, null.correlation_time) < ALIKE_CORRELATION_TIME,
    )
    if target.mode == "cusum":
        return _for_cusum(model, null, target, seed)
    if target.mode == "rows":
        # A signal's own stretch shows too little of how it drifts. Only fresh rows may pull the scan's limits in.
        is_unproven = model.detector.guard is None and null.out_of_fold == len(null.scores)
        found = _for_rows(null, target, highest=0.0 if is_unproven else np.inf)
    else:
        found = _for_batches(model, null, target, seed)
    if model.faults and found.rule.threshold <= -model.loss.score_limit:
        raise NoResultError(
            "Too many null rows have the lowest possible score, so only a rule that never alarms meets this alpha. "
            "Raise `alpha`, or judge more rows at once with `batch_size` or `arl`."
        )
    return found


def least_alpha(null: NullScores) -> float:
    """The smallest share of rows in alarm that these rows can show."""
    return min((1 + (null.correlation_time - 1) / 4) / (len(null.scores) + 1), 0.5)


def _require_rows(null: NullScores, needed: int) -> None:
    if len(null.scores) < needed:
        unusable = f" ({null.left_out:,} more are training rows that cannot count)" if null.left_out else ""
        raise NoResultError(
            f"{len(null.scores):,} null rows{unusable} cannot show that this target is met: it needs at least "
            f"{needed:,}. Give a file with more null rows, or choose a looser target."
        )


def _for_rows(null: NullScores, target: Rule, highest: float) -> Calibration:
    """A fresh row falls below the k-th lowest of n with probability k / (n + 1), and a little more if rows cluster."""
    scores = null.scores
    alpha = target.alpha or 0.0
    rows_as_one = null.correlation_time
    _require_rows(null, math.ceil(least_alpha(null) * (len(scores) + 1) / alpha - 1 - 1e-6))
    places = alpha * (len(scores) + 1)
    # Bad scores cluster less than scores do. Fresh rows have shown their drift, so half is caution enough.
    least = 1 if null.out_of_fold else max(places / 2, 1)
    rank = int(max(places - 0.6 * (rows_as_one - 1), least) + 1e-9)
    always_alarm = scores.novel & (target.novel == "alarm") & (scores.faults > 0)
    threshold = float(np.sort(np.where(always_alarm, -np.inf, scores.null))[rank - 1])
    if threshold == -np.inf:
        raise NoResultError(
            f"{scores.novel.mean():.2%} of the null rows are novel, and alarm at any threshold, so "
            f"alpha {alpha:g} cannot be met. Fit on normal rows that cover them, or use `novel=ignore`."
        )
    rule = replace(target, threshold=min(threshold, highest))
    rate = measured_rate(rule.row_alarms(scores))
    return Calibration(rule, null, math.ceil(rows_as_one), rate.share, rate.interval)


def _typical_fault_scores(model: FittedModel) -> Floats:
    """Of each fault's own statistic or, with no taught fault, of the guard's."""
    if not model.faults:
        return np.array([-np.log(model.detector.novel_at)])
    held_out = [hypothesis.held_out.pairs[:, fault] for fault, hypothesis in enumerate(model.hypotheses[1:])]
    return np.array([min(float(np.median(scores)), -0.25) if len(scores) else -1.0 for scores in held_out])


def _for_batches(model: FittedModel, null: NullScores, target: Rule, seed: int) -> Calibration:
    size = target.batch_size or 1
    alpha = target.alpha or 0.0
    _require_rows(null, max(math.ceil(1 / alpha), 3 * size))
    evidence = target.evidence(null.scores)
    resampler = Resampler(evidence, null.correlation_time, float(np.median(_typical_fault_scores(model))), seed)
    rows = int(np.clip(10 * size / alpha, _BATCH_STREAM_ROWS[0], max(_BATCH_STREAM_ROWS[1], 20 * size)))

    def batch_means(stream: Floats) -> Floats:
        totals: Floats = np.cumsum(stream)
        return (totals[size:] - totals[:-size])[:: max(size // 4, 1)] / size

    own, resampled = resampler.measure(rows, batch_means)
    threshold = float(np.quantile(resampled, _BATCH_MARGIN * alpha, method="lower"))
    threshold -= resampler.optimism + 2 * SCORE_STEP
    low, high = np.quantile((resampled < threshold).mean(axis=1), [0.05, 0.95])
    achieved = float((own < threshold).mean())
    interval = min(float(low), achieved), max(float(high), achieved)
    return Calibration(replace(target, threshold=threshold), null, resampler.block, achieved, interval)


def _for_cusum(model: FittedModel, null: NullScores, target: Rule, seed: int) -> Calibration:
    """Each statistic gets its own threshold, for its own share of the false alarms. The scan has the rest."""
    _require_rows(null, _LEAST_RUN_ROWS)
    arl = target.arl or 0.0
    if not model.faults:
        return Calibration(replace(target, threshold=1.0), null, math.ceil(null.correlation_time), arl, (arl, arl))
    rule = replace(target, guard_reference=min(float(np.quantile(null.scores.guard, _GUARD_EDGE)), 0.0))
    scan_share = SCAN_SHARE * needs_scan(model, rule)
    count = 1 if rule.shared_statistic else model.faults
    resamplers = [
        Resampler(own, null.correlation_time_of(own), bad, seed)
        for own, bad in zip(rule.cusum_evidence(null.scores).T[:count], _typical_fault_scores(model), strict=False)
    ]
    found = [threshold_for_run(resampler, arl * count / (1 - scan_share), effort=1 / count) for resampler in resamplers]
    thresholds = tuple(own.threshold for own in found)
    rule = replace(rule, threshold=max(thresholds), fault_thresholds=thresholds if count > 1 else ())
    rates = 1 / np.array([[own.mean, *own.interval] for own in found])  # of false alarms, which add up
    mean, low, high = (1 / (rates.sum(axis=0) + scan_share / arl)).tolist()
    return Calibration(rule, null, max(resampler.block for resampler in resamplers), mean, (low, high))
