"""One fault, one alarm: when a group of CUSUM statistics raises an alarm, under which name, and when it clears."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.model.scores import likeliest_fault, pairs_of
from wrtest_cli.monitors.statistic import Path, Statistic, cap_of
from wrtest_cli.monitors.verdicts import UNIT, Place, Stretch

_RIVAL_CAPS = 2  # a second fault must differ from the first by this many thresholds


@dataclass(frozen=True)
class Latch:
    """An alarm that has not cleared."""

    statistic: int  # which of the group's
    raised: int  # a position
    began: Place


@dataclass(frozen=True)
class GroupState:
    statistics: tuple[Statistic, ...] = ()
    latches: tuple[Latch, ...] = ()  # the oldest first
    rivals: tuple[Statistic, ...] = ()  # each fault's evidence against the latest alarm's, since that was raised


class Turn(NamedTuple):
    at: int  # a row of the stretch
    latch: Latch
    cleared: bool


class Group:
    """The statistics of all taught faults, or the guard's alone.

    Faults can resemble each other, so one fault may raise several statistics. The first alarm takes the name that
    the pairwise scores favour. While it lasts, another needs evidence that the rows are no longer of that fault alone.
    """

    def __init__(self, thresholds: Sequence[float], hold: int, pair_drifts: Floats, state: GroupState) -> None:
        """`pair_drifts[j, k]` is the usual score of fault j's rows against fault k."""
        self.caps = list(map(cap_of, thresholds))
        self.state = state
        self._hold = hold
        self._drifts = pair_drifts

    def update(self, stretch: Stretch, steps: Ints, pairs: Ints) -> tuple[Floats, list[Turn]]:
        """`steps` is row × statistic. Returns the highest share of a cap at each row, and what began or cleared."""
        count = steps.shape[1]
        before = self.state.statistics or (Statistic(),) * count
        paths = [Path(own, column, cap, stretch) for own, column, cap in zip(before, steps.T, self.caps, strict=True)]
        latches = list(self.state.latches)
        rivals = self.state.rivals
        turns = []
        start = 0
        while start < len(stretch):
            ends = [self._clearing(paths[latch.statistic], latch, stretch, start) for latch in latches]
            stop = min(ends, default=len(stretch))
            contests = self._contests(latches, rivals, stretch, pairs, slice(start, stop)) if count > 1 else []
            turn = self._alarm(paths, latches, contests, stretch, pairs, slice(start, stop))
            if turn:
                latches.append(turn.latch)
            elif stop < len(stretch):
                turn = Turn(stop, latches.pop(ends.index(stop)), cleared=True)
            else:
                rivals = tuple(path.after(stop - 1) for path in contests)
                break
            turns.append(turn)
            rivals = ()
            start = turn.at + 1
        statistics = tuple(path.after(len(stretch) - 1, pairs if count > 1 else None) for path in paths)
        self.state = GroupState(statistics, tuple(latches), rivals)
        return np.array([path.values / path.cap for path in paths]).max(axis=0), turns

    def _clearing(self, path: Path, latch: Latch, stretch: Stretch, start: int) -> int:
        """The first row at which the statistic is 0, after strong evidence of normal or a long time below its cap."""
        zeros = start + np.flatnonzero(path.values[start:] == 0)
        last_high = path.last_high[zeros]
        # A weak fault's evidence wanders by chance, about as the root of its rows.
        strong = (path.calm[zeros] >= np.sqrt(self._hold) * path.cap) & (last_high >= latch.raised)
        lasting = stretch.position + zeros - np.maximum(last_high, latch.raised) >= self._hold
        over = strong | lasting
        return int(zeros[over.argmax()]) if over.any() else len(stretch)

    def _contests(
        self, latches: Sequence[Latch], rivals: Sequence[Statistic], stretch: Stretch, pairs: Ints, rows: slice
    ) -> list[Path]:
        """For each fault. Its evidence counts from half way to the present fault, where rows with both lie."""
        if not latches:
            return []
        present = latches[-1].statistic
        count = len(self._drifts)
        order = pairs_of(count + 1)
        scored = ~np.isnan(stretch.scores.guard[rows])
        contests = []
        for rival, before in enumerate(rivals or (Statistic(),) * count):
            steps = np.zeros(len(scored), np.int64)
            if rival != present:
                pair = order.index((min(present, rival) + 1, max(present, rival) + 1))
                steps = pairs[rows, pair] * (1 if present < rival else -1)
                steps = steps - scored * int(self._drifts[present, rival] * UNIT / 2)
            contests.append(Path(before, steps, _RIVAL_CAPS * self.caps[rival], stretch, rows.start))
        return contests

    @staticmethod
    def _alarm(
        paths: Sequence[Path],
        latches: Sequence[Latch],
        contests: Sequence[Path],
        stretch: Stretch,
        pairs: Ints,
        rows: slice,
    ) -> Turn | None:
        latched = {latch.statistic for latch in latches}
        firsts = []
        for number, path in enumerate(paths):
            ready = path.is_high[rows] & (contests[number].is_high if contests else True)
            if number not in latched and ready.any():
                firsts.append((rows.start + int(ready.argmax()), number))
        if not firsts:
            return None
        at, number = min(firsts)
        statistic = paths[number].after(at, pairs)
        onsets = [statistic.began, contests[number].after(at).began if contests else None]
        if len(paths) > 1 and not contests:
            number = int(likeliest_fault(np.array([statistic.totals], float), len(paths))[0]) - 1
        began = max(onset for onset in onsets if onset)
        return Turn(at, Latch(number, stretch.position + at, began), cleared=False)
