"""One fault, one alarm: when a bank of CUSUM statistics raises an alarm, under which name, and when it clears."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.model.scores import likeliest_fault, pairs_of
from wrtest_cli.monitoring.charts.statistic import CusumPath, Stretches, cap_of
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.track import NEVER, BankState, Latch, Statistic
from wrtest_cli.monitoring.verdicts import UNIT, in_units
from wrtest_cli.stats.segments import Segments

_RIVAL_CAPS = 2  # a second fault must differ from the first by this many thresholds
_LOOK_AHEAD = 512  # rows after a transition, lest many of them each cost a pass over all the rows
_LOOK_AHEAD_GROWTH = 8


class Transition(NamedTuple):
    at: int  # a row, in track order
    latch: Latch
    cleared: bool


class BankUpdate(NamedTuple):
    states: list[BankState]  # one for each track
    highest: Floats  # at each row, the highest statistic as a share of its own cap
    transitions: list[Transition]


class CusumBank:
    """The statistics of all taught faults, or the guard's alone.

    Faults can resemble each other, so one fault may raise several statistics. The first alarm takes the name that
    the pairwise scores favour. While it lasts, another needs evidence that the rows are no longer of that fault alone.
    """

    def __init__(self, thresholds: Sequence[float], hold: int, pair_drifts: Floats) -> None:
        """`pair_drifts[j, k]` is the usual score of fault j's rows against fault k."""
        self.caps = list(map(cap_of, thresholds))
        self.hold = hold
        # Present fault × rival: their pair, the sign that speaks for the present one, and half its usual score.
        faults = np.arange(len(self.caps))
        self.signs = np.sign(faults - faults[:, None])
        self.half_drifts = (pair_drifts * UNIT / 2).astype(np.int64)
        self.pair_numbers = np.zeros_like(self.signs)
        for pair, (first, second) in enumerate(pairs_of(len(faults) + 1)):
            if first:
                self.pair_numbers[first - 1, second - 1] = self.pair_numbers[second - 1, first - 1] = pair

    def update(self, states: list[BankState], rows: TrackedRows, steps: Ints, pairs: Floats) -> BankUpdate:
        """`steps` is row × statistic, and `pairs` holds the rows' pairwise scores."""
        return _Sweep(self, states, rows, steps, pairs).to_the_end()


class _Sweep:
    """Takes all tracks through their rows side by side. Each round finds each track's next transition."""

    def __init__(self, bank: CusumBank, states: list[BankState], rows: TrackedRows, steps: Ints, pairs: Floats) -> None:
        self._bank = bank
        self._rows = rows
        self._fresh = (Statistic(),) * len(bank.caps)
        whole = Stretches(rows, np.arange(len(rows)), rows.segments)
        by_statistic = zip(*(state.statistics or self._fresh for state in states), strict=True)
        self._paths = [
            CusumPath(before, own, cap, whole)
            for before, own, cap in zip(by_statistic, steps.T, bank.caps, strict=True)
        ]
        self._latches = [list(state.latches) for state in states]
        self._rivals = [state.rivals for state in states]
        self._transitions: list[Transition] = []
        self._pair_sums = None
        if len(bank.caps) > 1:  # only then is there a name to choose
            self._scored = ~np.isnan(pairs[:, 0])
            self._pairs = in_units(pairs)
            self._pair_sums = np.vstack([np.zeros_like(self._pairs[:1]), np.cumsum(self._pairs, axis=0)])

    def to_the_end(self) -> BankUpdate:
        segments = self._rows.segments
        next_rows = segments.starts.copy()
        reach = len(self._rows)
        while len(tracks := np.flatnonzero(next_rows < segments.stops)):
            ahead = Segments(np.minimum(segments.stops - next_rows, reach)[tracks])
            stretches = Stretches(self._rows, ahead.counted_from(next_rows[tracks]), ahead)
            found = self._round(tracks.tolist(), stretches)
            next_rows[tracks] = 1 + stretches.at[np.where(found >= 0, found, ahead.lasts)]
            reach = _LOOK_AHEAD if (found >= 0).any() else reach * _LOOK_AHEAD_GROWTH
        statistics = zip(*(path.after(segments.lasts, self._pair_sums) for path in self._paths), strict=True)
        states = list(map(BankState, statistics, map(tuple, self._latches), self._rivals, strict=True))
        highest = np.array([path.values / path.cap for path in self._paths]).max(axis=0)
        return BankUpdate(states, highest, self._transitions)

    def _round(self, tracks: list[int], stretches: Stretches) -> Ints:
        """Makes each track's first transition in its stretch. Returns their rows there, −1 for a track with none."""
        segments = stretches.segments
        raised = np.full((len(self._paths), len(tracks)), NEVER)
        present = np.full(len(tracks), -1)  # the fault of each track's latest alarm
        for slot, track in enumerate(tracks):
            for latch in self._latches[track]:
                raised[latch.statistic, slot] = latch.raised
                present[slot] = latch.statistic

        # Statistic × row: where its alarm would be raised, and where it would clear.
        raises = np.array([path.is_high[stretches.at] for path in self._paths])
        clears = np.zeros_like(raises)
        for number, path in enumerate(self._paths):
            if (latched := raised[number] != NEVER).any():
                clears[number] = self._clears(path, raised[number], stretches)
                raises[number] &= segments.spread(~latched)
        contests = self._contests(tracks, present, stretches)
        for number, contest in enumerate(contests):
            raises[number] &= contest.is_high | segments.spread(present < 0)

        found = segments.first_marked((raises | clears).any(axis=0))
        self._keep_rivals(tracks, contests, segments, goes_on=(found < 0) & (present >= 0))
        slots = np.flatnonzero(found >= 0)
        is_clearing = clears[:, found[slots]].any(axis=0)
        for slot in slots[is_clearing].tolist():
            self._clear(tracks[slot], int(stretches.at[found[slot]]), clears[:, found[slot]])
        if len(slots := slots[~is_clearing]):
            first_ready = raises[:, found[slots]].argmax(axis=0)
            for number in np.unique(first_ready).tolist():
                ends = found[slots[first_ready == number]]
                self._raise(number, ends, stretches, contests[number] if contests else None)
        return found

    def _clears(self, path: CusumPath, raised: Ints, stretches: Stretches) -> Flags:
        """Where a latched statistic is at 0, after strong evidence of normal or a long time below its cap."""
        hold = self._bank.hold
        over: Flags = (path.values[stretches.at] == 0) & stretches.segments.spread(raised != NEVER)
        zeros = np.flatnonzero(over)
        rows = stretches.at[zeros]
        since = raised[stretches.segments.owners[zeros]]
        last_high = path.last_high[rows]
        # A weak fault's evidence wanders by chance, about as the root of its rows.
        strong = (path.calm[rows] >= np.sqrt(hold) * path.cap) & (last_high >= since)
        lasting = self._rows.positions[rows] - np.maximum(last_high, since) >= hold
        over[zeros] = strong | lasting
        return over

    def _contests(self, tracks: list[int], present: Ints, stretches: Stretches) -> list[CusumPath]:
        """For each fault. Its evidence counts from half way to the present fault, where rows with both lie."""
        if len(self._paths) == 1 or (present < 0).all():
            return []
        bank, at = self._bank, stretches.at
        present = stretches.segments.spread(present)
        counts = self._scored[at] & (present >= 0)
        contests = []
        for rival, before in enumerate(zip(*(self._rivals[track] or self._fresh for track in tracks), strict=True)):
            for_present = self._pairs[at, bank.pair_numbers[present, rival]] * bank.signs[present, rival]
            steps = (for_present - bank.half_drifts[present, rival]) * counts
            contests.append(CusumPath(before, steps, _RIVAL_CAPS * bank.caps[rival], stretches))
        return contests

    def _keep_rivals(self, tracks: list[int], contests: list[CusumPath], segments: Segments, goes_on: Flags) -> None:
        """A contest starts afresh at each transition."""
        if not contests:
            return
        for track in tracks:
            self._rivals[track] = ()
        if not len(slots := np.flatnonzero(goes_on)):
            return
        by_track = zip(*(contest.after(segments.lasts[slots]) for contest in contests), strict=True)
        for slot, rivals in zip(slots.tolist(), by_track, strict=True):
            self._rivals[tracks[slot]] = rivals

    def _clear(self, track: int, at: int, may_clear: Flags) -> None:
        oldest = next(latch for latch in self._latches[track] if may_clear[latch.statistic])
        self._latches[track].remove(oldest)
        self._transitions.append(Transition(at, oldest, cleared=True))

    def _raise(self, number: int, ends: Ints, stretches: Stretches, contest: CusumPath | None) -> None:
        """The alarms that one statistic sets off, at these rows of the stretches."""
        rows = stretches.at[ends]
        statistics = self._paths[number].after(rows, self._pair_sums)
        rivals = contest.after(ends) if contest else statistics
        favoured = likeliest_fault(np.array([own.totals for own in statistics], float), len(self._paths)) - 1
        for at, statistic, rival, name in zip(rows.tolist(), statistics, rivals, favoured.tolist(), strict=True):
            latches = self._latches[self._rows.segments.owners[at]]
            began = max(onset for onset in (statistic.began, rival.began) if onset)
            latches.append(Latch(number if latches else name, int(self._rows.positions[at]), began))
            self._transitions.append(Transition(at, latches[-1], cleared=False))
