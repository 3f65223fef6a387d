"""One CUSUM statistic, S = max(0, S − score) up to a cap, along a stretch of rows. All sums are in whole units."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Ints, last_index
from wrtest_cli.monitors.verdicts import UNIT, Place, Stretch

_LARGEST = 2**58
NEVER = -(10**15)  # a position


@dataclass(frozen=True)
class Statistic:
    """As it stands after some row."""

    value: int = 0
    last_high: int = NEVER  # the last position at which it was at its cap
    calm: int = 0  # the scores since then, added up with no floor
    began: Place | None = None  # the row after it was last at 0
    totals: tuple[int, ...] = ()  # of each pair's scores since then


def cap_of(threshold: float) -> int:
    return math.ceil(min(threshold * UNIT, _LARGEST) - 1e-6) or 1


class Path:
    """A statistic from the row `start` of a stretch on, for as many rows as there are steps."""

    def __init__(self, before: Statistic, steps: Ints, cap: int, stretch: Stretch, start: int = 0) -> None:
        self._before = before
        self._stretch = stretch
        self._start = start
        self._steps = steps
        self.cap = cap
        self.values = _capped_sums(before.value, steps, cap)
        self.is_high = self.values == cap

    @cached_property
    def last_high(self) -> Ints:
        """For each row, as a position."""
        own = last_index(self.is_high)
        return np.where(own >= 0, self._stretch.position + self._start + own, self._before.last_high)

    @cached_property
    def calm(self) -> Ints:
        """For each row."""
        sums = np.cumsum(self._steps)
        own = last_index(self.is_high)
        return np.where(own >= 0, sums - sums[own], np.minimum(sums + self._before.calm, _LARGEST))

    def after(self, at: int, pairs: Ints | None = None) -> Statistic:
        """`at` counts from the start of the stretch, like the rows of `pairs`."""
        own = at - self._start
        if own < 0:
            return self._before
        value = int(self.values[own])
        zero = int(self._last_zero[own])
        carried = zero < 0 and self._before.value > 0
        first = self._start + zero + 1
        if not value:
            return Statistic(0, int(self.last_high[own]), int(self.calm[own]))
        totals: tuple[int, ...] = ()
        if pairs is not None:
            earlier = np.array(self._before.totals if carried and self._before.totals else 0)
            totals = tuple((pairs[first : at + 1].sum(axis=0) + earlier).tolist())
        began = self._before.began if carried else self._stretch.place(first)
        return Statistic(value, int(self.last_high[own]), int(self.calm[own]), began, totals)

    @cached_property
    def _last_zero(self) -> Ints:
        return last_index(self.values == 0)


def _capped_sums(start: int, steps: Ints, cap: int) -> Ints:
    """Until the cap is first passed, the path has a closed form."""
    walk = start - np.cumsum(steps)
    path = walk - np.minimum(np.minimum.accumulate(walk), 0)
    passed = path > cap
    if not passed.any():
        return np.asarray(path)
    first = int(passed.argmax())
    value = cap
    rest = [cap]
    for step in steps[first + 1 :].tolist():
        value -= step
        if value < 0:
            value = 0
        elif value > cap:
            value = cap
        rest.append(value)
    path[first:] = rest
    return np.asarray(path)
