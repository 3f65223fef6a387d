"""Measured error rates, with intervals that allow for rows which resemble their neighbours."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags
from wrtest_cli.model.detector import decide
from wrtest_cli.model.model import Model
from wrtest_cli.stats.copies import find_originals
from wrtest_cli.stats.dependence import correlation_time, row_memory, wilson_interval

_SHARED_TRAINING = 1.8  # folds train on each other's rows, so their errors vary more than independent ones would


@dataclass(frozen=True)
class Rate:
    share: float
    interval: tuple[float, float]
    count: int


@dataclass(frozen=True)
class HeldOutError:
    by_hypothesis: list[Rate | None]  # None for a sample too small to fold
    balanced: Rate | None

    @property
    def distinguishable(self) -> bool | None:
        """Whether the whole interval lies below the error of guessing."""
        return self.balanced.interval[1] < 1 - 1 / len(self.by_hypothesis) if self.balanced else None


def measured_rate(events: Flags, least_memory: float = 1.0, inflation: float = 1.0) -> Rate:
    memory = inflation * max(least_memory, correlation_time(events.astype(float)))
    share = float(events.mean())
    return Rate(share, wilson_interval(share, max(len(events) / memory, 1.0)), len(events))


def held_out_error(model: Model) -> HeldOutError:
    rates: list[Rate | None] = []
    for index, (hypothesis, scores) in enumerate(zip(model.hypotheses, model.held_out, strict=True)):
        if not len(scores):
            rates.append(None)
            continue
        originals = find_originals(hypothesis.rows).index
        wrong = decide(scores.pairs[originals], scores.hypotheses) != index
        rates.append(measured_rate(wrong, 0.6 * row_memory(hypothesis.rows[originals]), _SHARED_TRAINING))
    known = [rate for rate in rates if rate]
    return HeldOutError(rates, _mean_rate(known) if len(known) == len(rates) else None)


def _mean_rate(rates: list[Rate]) -> Rate:
    """The intervals' arms add in quadrature (Newcombe's method)."""
    mean = float(np.mean([rate.share for rate in rates]))
    below, above = np.linalg.norm([np.subtract(rate.interval, rate.share) for rate in rates], axis=0) / len(rates)
    return Rate(mean, (mean - float(below), mean + float(above)), sum(rate.count for rate in rates))
