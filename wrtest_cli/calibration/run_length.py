"""CUSUM's mean run to a false alarm, at every threshold at once, and the threshold that keeps a target."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.calibration.resampling import Resampler
from wrtest_cli.errors import NoResultError

_LEAST_ALARMS = 40  # a run length is read off the stream only where it rests on this many
_SLOPE_SPAN = 2.0  # in units of ln(run length)
_QUIET_QUANTILE = 0.1  # of the resampled run lengths, must reach the target
_RUN_MARGIN = 1.25  # blocks cut the longest excursions short
_STREAM_ROWS = (100_000, 1_000_000)
_LEVELS = 1500


@dataclass(frozen=True)
class RunLength:
    threshold: float
    mean: float  # in rows
    interval: tuple[float, float]


def threshold_for_run(resampler: Resampler, run: float, effort: float) -> RunLength:
    """The lowest threshold that alarms no more often than once in `run` rows. `effort` is from 0 to 1."""
    scores = resampler.scores
    drift = float(scores.mean())
    if drift <= 0:
        raise NoResultError(
            f"The null rows score {drift:.3g} on average, so a CUSUM would climb without any change and never "
            "recover. Check that these rows are normal, and that `wrtest show` can tell the samples apart."
        )
    peak = float(cusum_paths(scores).max())
    thresholds = np.geomspace(peak / 300, peak * 300, _LEVELS)
    shift = min(resampler.optimism, drift / 2)
    rows = int(max(min(300 * run, effort * _STREAM_ROWS[1]), _STREAM_ROWS[0]))
    own, resampled = resampler.measure(rows, lambda stream: log_run_lengths(stream - shift, thresholds))
    quiet, high = np.quantile(resampled, [_QUIET_QUANTILE, 1 - _QUIET_QUANTILE], axis=0, method="nearest")
    enough = np.flatnonzero(np.minimum(quiet, own) >= np.log(_RUN_MARGIN * run))
    if not len(enough):
        raise NoResultError(
            "No threshold gives so long a run to a false alarm: the null rows score too close to 0 for too long. "
            "Give more null rows, or lower `arl`."
        )
    at = enough[0]
    low, mean, top = np.exp(np.minimum([min(quiet[at], own[at]), own[at], max(high[at], own[at])], 60)).tolist()
    return RunLength(float(thresholds[at]), mean, (low, top))


def cusum_paths(scores: Floats) -> Floats:
    """S_t = max(0, S_{t−1} − score_t) along the last axis, from 0 and without a cap."""
    walk = np.cumsum(-scores, axis=-1)
    return np.asarray(walk - np.minimum(np.minimum.accumulate(walk, axis=-1), 0))


def log_run_lengths(stream: Floats, thresholds: Floats) -> Floats:
    """Each excursion from 0 that reaches a threshold is one alarm. Beyond the stream's reach, ln(run) is linear."""
    path = cusum_paths(stream)
    positive = np.flatnonzero(path > 1e-9)
    if not len(positive):
        return np.full(len(thresholds), np.inf)
    levels = np.searchsorted(thresholds, path[positive] + 1e-9, side="right")  # how many thresholds each row reaches
    starts = np.diff(positive, prepend=-2) > 1
    lift = np.cumsum(starts) * (len(thresholds) + 1)
    reached = np.maximum.accumulate(levels + lift) - lift  # so far in its excursion
    alarms, rows_in_alarm = (
        np.cumsum(np.bincount(counted, minlength=len(thresholds) + 1)[::-1])[::-1][1:]
        for counted in (reached[np.append(starts[1:], True)], reached)
    )
    seen = max(int(np.sum(alarms >= _LEAST_ALARMS)), 1)
    known = np.maximum.accumulate(np.log((len(stream) - rows_in_alarm[:seen] + 1) / np.maximum(alarms[:seen], 1)))
    return np.concatenate(
        [known, known[-1] + _slope(thresholds[:seen], known) * (thresholds[seen:] - thresholds[seen - 1])]
    )


def _slope(thresholds: Floats, log_runs: Floats) -> float:
    earlier = max(int(np.searchsorted(log_runs, log_runs[-1] - _SLOPE_SPAN)) - 1, 0)
    rise = log_runs[-1] - log_runs[earlier]
    if rise < _SLOPE_SPAN / 2:  # alarms come from lone bad rows, and twice the threshold needs two of them together
        return float(log_runs[-1] / thresholds[-1] / 2)
    return float(rise / (thresholds[-1] - thresholds[earlier]))
