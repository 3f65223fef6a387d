"""One series of excesses that speaks for an alarm, and whether the fault is plain to it.

A fault is *plain* to a witness that stayed over its limit, and was seldom in doubt. Such a witness is believed as soon
as it is calm.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Flags, Singles
from wrtest_cli.monitoring.track import Testimony
from wrtest_cli.scan.excess import CALM

_PLAIN_PEAK = 1.3  # well past what noise adds to a fault that lies at the limit


class Standard(NamedTuple):
    """What makes a fault plain to one kind of witness."""

    doubts: int  # it may have been in doubt for so many rows,
    doubts_for_each_over: float  # and for this share of its rows over the limit
    least_rows: int = 0  # over the limit


class Witness:
    """Over some further rows, which are counted from 0."""

    def __init__(self, before: Testimony, excess: Singles, is_sure: Flags, is_calm: Flags) -> None:
        self._before = before
        self._excess = excess
        self._is_sure = is_sure
        self._is_calm = is_calm

    def after(self, rows: int) -> Testimony:
        """Once so many have gone by: at least one."""
        before = self._before
        sure = int(np.count_nonzero(self._is_sure[:rows]))
        since_sure = self._excess[rows - int(self._is_sure[rows - 1 :: -1].argmax()) if sure else 0 : rows]
        over = int(np.count_nonzero(since_sure > 1))
        doubts = int(np.count_nonzero(since_sure > CALM)) - over
        calm = int(self._is_calm[rows - 1 :: -1].argmin())
        return Testimony(
            peak=max(before.peak, float(self._excess[self._excess[:rows].argmax()])),
            sure=before.sure + sure,
            over=over + before.over * (not sure),
            doubts=doubts + before.doubts * (not sure),
            calm=before.calm + rows if self._is_calm[rows - 1 - calm] else calm,
        )

    def plain_calms(self, calm_rows: int, standard: Standard) -> Iterator[slice]:
        """The stretches in which it has been calm for so many rows, after a fault that was plain to it."""
        before = self._before
        if before.calm + np.count_nonzero(self._is_calm) < calm_rows:
            return
        if not self._is_sure.any() and not _has_few_doubts(before, standard, np.count_nonzero(self._excess > 1)):
            return
        breaks = np.concatenate([[-1 - before.calm], np.flatnonzero(~self._is_calm), [len(self._is_calm)]])
        for run in np.flatnonzero(breaks[1:] - breaks[:-1] > calm_rows).tolist():
            first, stop = max(int(breaks[run]) + calm_rows, 0), int(breaks[run + 1])
            if first < stop and _is_plain(self.after(first + 1), standard):
                yield slice(first, stop)


def _is_plain(testimony: Testimony, standard: Standard) -> bool:
    has_lasted = testimony.sure + testimony.over >= standard.least_rows
    return has_lasted and testimony.peak >= _PLAIN_PEAK and _has_few_doubts(testimony, standard, 0)


def _has_few_doubts(testimony: Testimony, standard: Standard, more_over: int | np.intp) -> bool:
    return bool(testimony.doubts <= standard.doubts + standard.doubts_for_each_over * (testimony.over + more_over))
