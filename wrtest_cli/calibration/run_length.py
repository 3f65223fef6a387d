"""CUSUM's mean run to a false alarm at every threshold at once, from one long stream of null scores."""

import numpy as np

from wrtest_cli.arrays import Floats

_LEAST_ALARMS = 40  # a run length is read off the stream only where it rests on this many
_SLOPE_SPAN = 2.0  # in units of ln(run length)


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
