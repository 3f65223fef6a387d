"""Thresholds that keep a false-alarm target. See "Calibration" in docs/monitoring.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.calibration.recognition import training_index
from wrtest_cli.calibration.run_length import cusum_paths, log_run_lengths
from wrtest_cli.errors import InputError, NoResultError
from wrtest_cli.lfd.band import SCORE_STEP
from wrtest_cli.model.detector import Scores, null_score
from wrtest_cli.model.model import Model
from wrtest_cli.model.rule import Rule
from wrtest_cli.parallel import imap
from wrtest_cli.stats.copies import find_originals
from wrtest_cli.stats.dependence import correlation_time, row_memory
from wrtest_cli.stats.rates import measured_rate

_RESAMPLES = 40
_BLOCK_MEMORIES = 6
_QUIET_QUANTILE = 0.1  # of the resampled run lengths, must reach the target
_RUN_MARGIN = 1.25  # blocks cut the longest excursions short
_BATCH_MARGIN = 0.75
_OPTIMISM = 6.0  # standard deviations, over the number of independent stretches: few of them understate the spread
_LEAST_RUN_ROWS = 30
_STREAM_ROWS = (100_000, 1_000_000)
_LEVELS = 1500
_EXTRAPOLATED = 2  # times the null rows


@dataclass(frozen=True)
class NullScores:
    scores: Scores
    out_of_fold: int  # how many of them
    left_out: int  # training rows that have no out-of-fold score, or belong to a fault
    row_memory: float

    @property
    def memory(self) -> float:
        """A short stretch with few bad scores understates how they cluster, which the rows themselves still show."""
        own = correlation_time(self.scores.null)
        return max(own, min(self.row_memory, 4 * own))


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


def stored_null_scores(model: Model) -> NullScores:
    if not len(model.held_out[0]):
        raise InputError(
            "The model holds no out-of-fold scores: it was fitted with --folds 0, or on too few rows. "
            "Give a file of fresh null rows, or fit again with folds."
        )
    originals = find_originals(rows := model.hypotheses[0].rows).index
    return NullScores(model.held_out[0][originals], len(originals), 0, row_memory(rows[originals]))


def fresh_null_scores(model: Model, rows: Floats) -> NullScores:
    """A detector flatters the rows that it was fitted on, so those count only by their out-of-fold scores."""
    known, held_out = training_index(model, rows), model.held_out[0]
    fresh, replaced = known < 0, (known >= 0) & (known < len(held_out))
    scores = Scores.joined([held_out, model.detector.score(rows[fresh])])
    source = np.where(fresh, len(held_out) + np.cumsum(fresh) - 1, known)
    return NullScores(
        scores[source[fresh | replaced]], int(replaced.sum()), int((~fresh & ~replaced).sum()), row_memory(rows)
    )


def calibrate(model: Model, null: NullScores, target: Rule, seed: int) -> Calibration:
    """`target` is the rule wanted, with its alpha or arl, but without its threshold."""
    found = _for_rows(null, target) if target.mode == "rows" else _for_sums(model, null, target, seed)
    if found.rule.threshold <= -model.loss.score_limit:
        raise NoResultError(
            "Too many null rows have the lowest possible score, so only a rule that never alarms meets this alpha. "
            "Raise --alpha, or judge more rows at once with --batch-size or --arl."
        )
    return found


def _for_sums(model: Model, null: NullScores, target: Rule, seed: int) -> Calibration:
    needed = _LEAST_RUN_ROWS if target.alpha is None else max(math.ceil(1 / target.alpha), 3 * (target.batch_size or 1))
    _require_rows(null, needed)
    evidence = null_score(target.evidence(null.scores), null.scores.hypotheses)
    resampler = _Resampler(evidence, null.memory, _typical_fault_score(model), seed)
    return _for_batches(null, target, resampler) if target.mode == "batch" else _for_cusum(null, target, resampler)


def _require_rows(null: NullScores, needed: int) -> None:
    if len(null.scores) < needed:
        unusable = f" ({null.left_out:,} more are training rows that cannot count)" if null.left_out else ""
        raise NoResultError(
            f"{len(null.scores):,} null rows{unusable} cannot show that this target is met: it needs at least "
            f"{needed:,}. Give a file with more null rows, or choose a looser target."
        )


def _for_rows(null: NullScores, target: Rule) -> Calibration:
    """A fresh row falls below the k-th lowest of n with probability k / (n + 1), and a little more if rows cluster."""
    scores, alpha, memory = null.scores.null, target.alpha or 0.0, null.memory
    _require_rows(null, math.ceil((1 + (memory - 1) / 4) / alpha - 1 - 1e-9))
    rank = max(1, int(alpha * (len(scores) + 1) - 0.6 * (memory - 1) + 1e-9))
    ranked = np.sort(np.where(null.scores.novel & (target.novel == "alarm"), -np.inf, scores))
    if ranked[rank - 1] == -np.inf:
        raise NoResultError(
            f"{null.scores.novel.mean():.2%} of the null rows are novel, and alarm at any threshold, so "
            f"alpha {alpha:g} cannot be met. Fit on normal rows that cover them, or use --novel ignore."
        )
    rule = replace(target, threshold=float(ranked[rank - 1]))
    rate = measured_rate(rule.row_alarms(null.scores))
    return Calibration(rule, null, math.ceil(memory), rate.share, rate.interval)


class _Resampler:
    """Long streams made of blocks of the null scores.

    n quiet rows do not show that a bad one is rarer than 1 in n, so one short burst of fault-like scores joins them.
    """

    def __init__(self, scores: Floats, memory: float, fault_score: float, seed: int) -> None:
        self.block = 1 if memory == 1 else max(1, min(math.ceil(_BLOCK_MEMORIES * memory), len(scores) // 4))
        self.optimism = _OPTIMISM * float(scores.std()) * (memory - 1) / len(scores)
        self.scores = np.append(scores, np.full(math.ceil(memory**0.6), fault_score))
        self._seed = seed

    def measure(self, rows: int, statistic: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The statistic of a stream from the rows as they are, and of streams from rows as they might have been."""
        found = list(imap(lambda number: statistic(self._stream(rows, number)), range(_RESAMPLES + 1)))
        return found[0], np.array(found[1:])

    def _stream(self, rows: int, number: int) -> Floats:
        rng, size = np.random.default_rng([self._seed, number]), len(self.scores)
        length = max(self.block, size // 2000)  # each stretch of this many rows gets one random weight
        stretches = size // length
        weights = rng.exponential(size=stretches) if number else np.ones(stretches)
        blocks = -(-rows // self.block)
        chosen = rng.permutation(np.repeat(np.arange(stretches), rng.multinomial(blocks, weights / weights.sum())))
        starts = ((chosen + rng.random(blocks)) * (size / stretches)).astype(np.int64)
        return np.ravel(self.scores.take(starts[:, None] + np.arange(self.block), mode="wrap"))[:rows]


def _typical_fault_score(model: Model) -> float:
    faults = np.concatenate([scores.null for scores in model.held_out[1:]])
    return min(float(np.median(faults)), -0.25) if len(faults) else -1.0


def _for_batches(null: NullScores, target: Rule, resampler: _Resampler) -> Calibration:
    size, alpha = target.batch_size or 1, target.alpha or 0.0
    rows = int(np.clip(10 * size / alpha, _STREAM_ROWS[0], max(_STREAM_ROWS[1], 20 * size)))

    def batch_means(stream: Floats) -> Floats:
        totals = np.cumsum(stream)
        return (totals[size:] - totals[:-size])[:: max(size // 4, 1)] / size

    own, resampled = resampler.measure(rows, batch_means)
    threshold = float(np.quantile(resampled, _BATCH_MARGIN * alpha, method="lower"))
    threshold -= resampler.optimism + 2 * SCORE_STEP
    low, high = np.quantile((resampled < threshold).mean(axis=1), [0.05, 0.95])
    achieved = float((own < threshold).mean())
    interval = min(float(low), achieved), max(float(high), achieved)
    return Calibration(replace(target, threshold=threshold), null, resampler.block, achieved, interval)


def _for_cusum(null: NullScores, target: Rule, resampler: _Resampler) -> Calibration:
    scores, run = resampler.scores, target.arl or 0.0
    if scores.mean() <= 0:
        raise NoResultError(
            f"The null rows score {scores.mean():.3g} on average, so a CUSUM would climb without any change and never "
            "recover. Check that these rows are normal, and that `wrtest show` can tell the samples apart."
        )
    peak = float(cusum_paths(scores).max())
    thresholds = np.geomspace(peak / 300, peak * 300, _LEVELS)
    rows = int(np.clip(300 * run, *_STREAM_ROWS))
    shift = min(resampler.optimism, float(scores.mean()) / 2)
    own, resampled = resampler.measure(rows, lambda stream: log_run_lengths(stream - shift, thresholds))
    quiet, high = np.quantile(resampled, [_QUIET_QUANTILE, 1 - _QUIET_QUANTILE], axis=0, method="nearest")
    enough = np.flatnonzero(np.minimum(quiet, own) >= np.log(_RUN_MARGIN * run))
    if not len(enough):
        raise NoResultError(
            f"No threshold gives {run:,.0f} rows to a false alarm: the null rows score too close to 0 for too long. "
            "Give more null rows, or lower --arl."
        )
    at = enough[0]
    low, achieved, top = np.exp(np.minimum([min(quiet[at], own[at]), own[at], max(high[at], own[at])], 60)).tolist()
    return Calibration(replace(target, threshold=float(thresholds[at])), null, resampler.block, achieved, (low, top))
