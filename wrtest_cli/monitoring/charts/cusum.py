"""Add up the evidence row by row: in one statistic for each taught fault, and in one for the guard."""

from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.charts.latches import BankUpdate, CusumBank
from wrtest_cli.monitoring.charts.protocol import Chart
from wrtest_cli.monitoring.charts.statistic import cap_of
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.track import BankState, Latch, Track
from wrtest_cli.monitoring.verdicts import UNDECIDED, UNIT, Changes, CusumVerdicts, in_units

HOLD_ROWS = 180  # even weak evidence of normal clears an alarm, if it lasts this long
_LARGEST_HOLD_SHARE = 0.2  # of the mean run to a false alarm


class _Alarm(NamedTuple):
    """An alarm that stands for some of the present rows, which are numbered in track order."""

    latch: Latch
    decision: int
    start: int
    stop: int
    is_new: bool
    has_cleared: bool


class CusumChart(Chart):
    def __init__(self, rule: Rule, pair_drifts: Floats) -> None:
        self._rule = rule
        self._faults = len(pair_drifts)
        hold = int(min(HOLD_ROWS, _LARGEST_HOLD_SHARE * (rule.arl or np.inf)))
        self._taught = CusumBank(rule.fault_thresholds or [rule.threshold] * self._faults, hold, pair_drifts)
        self._guard = CusumBank([rule.guard_threshold if self._faults else rule.threshold], hold, np.zeros((1, 1)))

    def open_since(self, track: Track) -> int | None:
        onsets = [
            statistic.began.position
            for bank in (track.taught, track.guard)
            for number, statistic in enumerate(bank.statistics)
            if statistic.began and all(latch.statistic != number for latch in bank.latches)
        ]
        return min(onsets, default=None)

    def update(self, rows: TrackedRows, scores: Scores) -> CusumVerdicts:
        statistic, alarms = self._add_up(rows, scores)
        alarms.sort(key=lambda alarm: (alarm.latch.raised, -alarm.decision))
        newest = np.full(len(rows), -1)  # for each row, the alarm that gives its decision
        for number, alarm in enumerate(alarms):
            newest[alarm.start : alarm.stop] = number

        chunk = rows.chunk
        newest = chunk.in_table_order(newest)
        score = chunk.in_table_order(self._rule.row_scores(scores))
        decisions = np.array([*(alarm.decision for alarm in alarms), 0])
        return CusumVerdicts(
            places=rows.in_table_order,
            score=score,
            decision=np.where(np.isnan(score), UNDECIDED, decisions[newest]),
            novel=chunk.in_table_order(scores.novel).astype(np.int64),
            kept=chunk.kept,
            alarms=_changes([(alarm.start, alarm) for alarm in alarms if alarm.is_new], chunk.order),
            statistic=chunk.in_table_order(statistic) * cap_of(self._rule.threshold) / UNIT,
            onsets=[alarm.latch.began for alarm in alarms],
            onset=newest,
            cleared=_changes([(alarm.stop, alarm) for alarm in alarms if alarm.has_cleared], chunk.order),
        )

    def _add_up(self, rows: TrackedRows, scores: Scores) -> tuple[Floats, list[_Alarm]]:
        """The highest statistic at each row, as a share of its own threshold; and the alarms of both banks."""
        faults = self._faults
        steps = in_units(self._rule.cusum_evidence(scores))
        statistic = np.zeros(len(rows))
        alarms = []
        if faults:
            before = [track.taught for track in rows.tracks]
            update = self._taught.update(before, rows, steps[:, :faults], scores.pairs)
            for track, state in zip(rows.tracks, update.states, strict=True):
                track.taught = state
            statistic = update.highest
            alarms += _alarms(rows, before, update, first_decision=1)
        if steps.shape[1] > faults:
            steps[scores.novel & (scores.guard < self._rule.wild_score), faults] = -self._guard.caps[0]
            before = [track.guard for track in rows.tracks]
            update = self._guard.update(before, rows, steps[:, faults:], scores.pairs)
            for track, state in zip(rows.tracks, update.states, strict=True):
                track.guard = state
            statistic = np.maximum(statistic, update.highest)
            alarms += _alarms(rows, before, update, first_decision=faults + 1)
        return statistic, alarms


def _alarms(rows: TrackedRows, before: list[BankState], update: BankUpdate, first_decision: int) -> list[_Alarm]:
    """Those of one bank that stood before these rows, and those that it raised among them."""
    owners, starts, stops = rows.segments.owners, rows.segments.starts.tolist(), rows.segments.stops.tolist()
    raised = [(track, latch, starts[track], False) for track, state in enumerate(before) for latch in state.latches]
    cleared_at = {}
    for at, latch, cleared in update.transitions:
        if cleared:
            cleared_at[int(owners[at]), latch] = at
        else:
            raised.append((int(owners[at]), latch, at, True))
    return [
        _Alarm(
            latch=latch,
            decision=first_decision + latch.statistic,
            start=start,
            stop=cleared_at.get((track, latch), stops[track]),
            is_new=is_new,
            has_cleared=(track, latch) in cleared_at,
        )
        for track, latch, start, is_new in raised
    ]


def _changes(at_rows: list[tuple[int, _Alarm]], order: Ints) -> Changes:
    """`order` gives the entry of each row."""
    entries = sorted(((int(order[at]), alarm) for at, alarm in at_rows), key=lambda own: (own[0], own[1].decision))
    return Changes(
        entries=np.array([entry for entry, _ in entries], np.int64),
        decisions=np.array([alarm.decision for _, alarm in entries], np.int64),
        began=[alarm.latch.began for _, alarm in entries],
    )
