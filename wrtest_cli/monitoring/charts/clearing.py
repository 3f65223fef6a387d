"""When an alarm is over. See "Alarms" in docs/method.md.

It has two witnesses, the scan's sudden pace and its quick one, and for a taught fault that fault's statistic too.
A fault that is plain to none of them is faint, and only a long quiet ends its alarm.
"""

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.monitoring.charts.evidence import Evidence
from wrtest_cli.monitoring.charts.witness import Standard, Witness
from wrtest_cli.monitoring.track import Alarm, Lapse, Testimony
from wrtest_cli.scan.excess import CALM, OUTSIDE, PACE_ROWS, QUICK, SLOW, SUDDEN

_LEAST_LASTING_ROWS = 6  # fewer are a spike
_STANDARDS = (
    Standard(8, 0.1, _LEAST_LASTING_ROWS),  # a jump may leave a step behind that only the quick pace shows
    Standard(24, 0.1),  # its window passes through doubt as it empties
    Standard(-4, 0.5),  # a statistic reaches its threshold by chance, so it must first stay there for a while
)
_AT_THRESHOLD, _IN_DOUBT = 1.5, 0.8  # a statistic, as an excess
_SURE = 2.0  # a fault that began faintly has become plain, and earlier doubts are forgotten

_CALM_ROWS = 8
_HOLD_ROWS = 100  # of quiet, to clear a faint alarm
_HOLD_SHARES = (0.1, 0.25)  # of the mean run to a false alarm: the most at first, and ever
# A row's quiet is how far the slow pace lies below this level. Normal rows lie half as high, and count about 1 each.
_QUIET_LEVEL = 0.4
_QUIET_PARTS = 8  # of a row. Whole numbers add up alike, however a log is cut

_PATIENCE_GROWTH = 5  # for an alarm that comes back
_MOST_PATIENCE = _PATIENCE_GROWTH**2
_FLICKER_ROWS = 100  # wild rows that come again within so many, times the patience, are one fault
_LEAST_SURE_SHARE = 0.3


class Hearing:
    """One alarm, over some further rows of its track."""

    def __init__(self, alarm: Alarm, evidence: Evidence, rows: slice, edges: Floats) -> None:
        self._alarm = alarm
        levels = _lead_levels(alarm, evidence, rows, edges)
        is_gap = np.isnan(levels)  # a gap does not show that a fault is over
        self._rows = np.arange(rows.start, rows.stop)
        at: slice | Ints = rows
        if is_gap.any():
            self._rows = at = self._rows[~is_gap]
            levels = levels[~is_gap]
        by_pace = evidence.by_pace[:, :, at]
        paces = by_pace[:, alarm.slots].max(axis=1)
        away = levels * (CALM / OUTSIDE)
        sudden = np.maximum(paces[SUDDEN], away)
        self._quick = quick = np.maximum(sudden, paces[QUICK])
        is_sure = np.maximum(paces[QUICK], away) >= _SURE
        series = [(sudden, is_sure & (sudden >= _SURE)), (quick, is_sure)]
        self._is_loud: Flags = (np.maximum(quick, paces[SLOW]) > 1) | (away > CALM)
        self._slow: Singles = by_pace[SLOW, alarm.lead]
        self._may_lapse: Flags | bool = True
        may_be_calm: Flags | bool = True
        if alarm.decision <= len(evidence.taught):
            path = evidence.taught[alarm.decision - 1]
            is_high, is_drained = path.is_high[at], path.values[at] == 0
            statistic = np.where(is_high, _AT_THRESHOLD, _IN_DOUBT * ~(is_drained & (quick <= CALM)))
            series.append((statistic, np.zeros_like(is_sure)))
            may_be_calm = ~is_high & (evidence.steps[at, alarm.decision - 1] >= 0)
            self._is_loud |= is_high
            self._may_lapse = is_drained
        self._witnesses = [
            Witness(before, excess, sure, (excess <= CALM) & may_be_calm)
            for before, (excess, sure) in zip(alarm.testimonies, series, strict=False)
        ]
        self._quiet = self._quiet_counts()

    def end(self) -> tuple[int, bool] | None:
        """The row at which it clears, and whether it was plain."""
        ends = [
            (row, True)
            for witness, standard in zip(self._witnesses, _STANDARDS, strict=False)
            if (row := self._plain_end(witness, standard)) is not None
        ]
        if self._quiet is not None:
            lapses = np.flatnonzero((self._quiet >= _QUIET_PARTS * self._alarm.hold) & self._may_lapse)
            ends += [(int(row), False) for row in lapses[:1]]
        if not ends:
            return None
        row, was_plain = min(ends, key=lambda end: end[0])
        return int(self._rows[row]), was_plain

    def keep(self, last_row: int) -> None:
        """Let the alarm remember the rows up to this one."""
        if rows := int(self._rows.searchsorted(last_row, side="right")):
            self._alarm.testimonies[: len(self._witnesses)] = [witness.after(rows) for witness in self._witnesses]
            self._alarm.quiet = 0 if self._quiet is None else int(self._quiet[rows - 1])

    def _plain_end(self, witness: Witness, standard: Standard) -> int | None:
        for calm in witness.plain_calms(self._alarm.calm_rows, standard):
            peak = self._witnesses[QUICK].after(calm.start + 1).peak
            is_emptying = self._quick[calm] <= max(peak / 2, 1)  # as the longer window must be by now
            if is_emptying.any():
                return int(calm.start + is_emptying.argmax())
        return None

    def _quiet_counts(self) -> Ints | None:
        """None if no row is quiet."""
        if self._is_loud.all():
            return None
        steps = np.rint(2 * _QUIET_PARTS * (1 - np.minimum(self._slow, 1) / _QUIET_LEVEL)).astype(np.int64)
        return floored_sums(self._alarm.quiet, steps, resets=self._is_loud)


def _lead_levels(alarm: Alarm, evidence: Evidence, rows: slice, edges: Floats) -> Singles:
    """Of its lead's feature, as shares of the normal rows' edge. NaN in a row that lacks the reading."""
    feature = evidence.layout.slot_features[alarm.lead]
    if feature < 0:
        return np.where(evidence.is_scored[rows], np.float32(0), np.float32(np.nan))
    return np.asarray(evidence.layout.levels(evidence.excess)[feature, rows] / float(edges[feature]))


def floored_sums(start: int, steps: Ints, resets: Flags) -> Ints:
    """S = max(0, S + step) from `start`, and 0 at each reset."""
    walk = start + np.cumsum(np.where(resets, -(start + np.abs(steps).sum() + 1), steps))
    return np.asarray(walk - np.minimum(np.minimum.accumulate(walk), 0))


def opening_testimonies(by_pace: Floats) -> list[Testimony]:
    """From the highest excesses while an alarm settled."""
    sudden, quick = by_pace[:SLOW].tolist()
    return [Testimony(peak) for peak in (sudden, max(sudden, quick), 0.0)]


def rows_outside(levels: Singles, edges: Floats) -> int:
    """Of these features' levels, as feature × row: the rows in which any lies well outside the normal rows."""
    return int(np.count_nonzero((levels > OUTSIDE * edges[:, None]).any(axis=0)))


def set_patience(alarm: Alarm, lapse: Lapse | None, position: int, quiet_rows: float, feature_memory: int) -> None:
    """`lapse` is the latest of its lead's feature. An alarm that comes back was cleared too soon."""
    alarm.patience = 1
    if lapse and position - lapse.position < (_FLICKER_ROWS * lapse.patience if lapse.was_plain else quiet_rows):
        alarm.patience = min(_PATIENCE_GROWTH * lapse.patience, _MOST_PATIENCE)
    first_hold, longest_hold = (max(int(share * quiet_rows), 1) for share in _HOLD_SHARES)
    alarm.hold = min(alarm.patience * min(_HOLD_ROWS, first_hold), longest_hold)
    alarm.calm_rows = max(_CALM_ROWS, feature_memory)  # a fault that takes a span to show can pause for as long
    if lapse and lapse.was_plain:  # a faint alarm is no reason to doubt that a plain fault has ended
        alarm.calm_rows *= alarm.patience


def lapse_of(alarm: Alarm, feature: int, position: int, was_plain: bool) -> Lapse | None:
    """None for a fault that lasted, and was beyond doubt for a good part of that time. It has surely ended."""
    if not was_plain:
        return Lapse(feature, False, alarm.patience, position)
    sure_rows = alarm.first_rows_outside + max(own.sure for own in alarm.testimonies)
    length = position - alarm.began.position - alarm.calm_rows - PACE_ROWS[QUICK]
    is_over = sure_rows >= max(_LEAST_LASTING_ROWS, _LEAST_SURE_SHARE * length)
    return None if is_over else Lapse(feature, True, alarm.patience, position)
