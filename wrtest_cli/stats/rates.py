"""Measured shares, with intervals that allow for rows which resemble their neighbours or share a recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Ints
from wrtest_cli.stats.dependence import correlation_time

Z95 = 1.96


@dataclass(frozen=True)
class Rate:
    share: float
    interval: tuple[float, float]  # 95%
    count: int


def wilson_interval(share: float, trials: float) -> tuple[float, float]:
    """The 95% interval for a share seen in so many independent trials."""
    spread = Z95**2 / max(trials, 1.0)
    middle = (share + spread / 2) / (1 + spread)
    half = float(np.sqrt(spread * share * (1 - share) + spread**2 / 4)) / (1 + spread)
    return max(0.0, middle - half), min(1.0, middle + half)


def measured_rate(
    events: Flags, least_correlation_time: float = 1.0, inflation: float = 1.0, groups: Ints | None = None
) -> Rate:
    """`groups` numbers each row's recording, where the recordings are what was drawn at random."""
    share = float(events.mean())
    trials = len(events) / (inflation * max(least_correlation_time, correlation_time(events.astype(float))))
    if groups is not None:
        trials = min(trials, _trials_between_groups(events, groups))
    return Rate(share, wilson_interval(share, trials), len(events))


def _trials_between_groups(events: Flags, groups: Ints) -> float:
    """As many independent rows as would make the share vary as much as the groups do (Korn and Graubard, 1998)."""
    _, group = np.unique(groups, return_inverse=True)
    share = float(events.mean())
    surplus = np.bincount(group, events - share) / len(events)
    freedom = len(surplus) - 1
    if not freedom or not surplus.any():
        return np.inf
    variance = float(surplus @ surplus) * len(surplus) / freedom
    student = Z95 + 2.4 / freedom + 3 / freedom**2  # Student's 97.5% point, to two terms
    return share * (1 - share) / variance * (Z95 / student) ** 2


def mean_rate(rates: Sequence[Rate]) -> Rate:
    """The intervals' arms add in quadrature (Newcombe's method)."""
    mean = float(np.mean([rate.share for rate in rates]))
    below, above = np.linalg.norm([np.subtract(rate.interval, rate.share) for rate in rates], axis=0) / len(rates)
    return Rate(mean, (mean - float(below), mean + float(above)), sum(rate.count for rate in rates))
