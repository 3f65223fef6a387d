"""CUSUM: S = max(0, S − score), capped at the threshold. One change gives one alarm, until S is back at 0."""

import math
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.model.detector import likeliest_fault, null_score
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.verdicts import (
    MOST_WITNESSES,
    UNDECIDED,
    UNIT,
    CusumVerdicts,
    Stretch,
    Verdicts,
    Witnesses,
    in_units,
)

_MOST_WITNESS_VALUES = 1000  # they are stored with the state, which must stay small


@dataclass(frozen=True)
class CusumState:
    """All but the statistic describe the excursion since it last left 0."""

    statistic: int = 0  # in units
    in_alarm: bool = False
    change_file: str = ""
    change_row: int = 0
    totals: tuple[int, ...] = ()  # of each pair's scores, in units
    witnesses: tuple[tuple[float, ...], ...] = ()  # its last rows, each followed by 1 if it is novel


class CusumMonitor:
    def __init__(self, rule: Rule, state: CusumState) -> None:
        self._rule, self.state = rule, state
        self._cap = math.ceil(min(rule.threshold * UNIT, 2.0**62) - 1e-6) or 1

    @property
    def in_alarm(self) -> bool:
        return self.state.in_alarm

    def update(self, stretch: Stretch) -> Verdicts:
        state, pairs = self.state, self._rule.evidence(stretch.scores)
        score = null_score(pairs, stretch.scores.hypotheses)
        path = self._path(in_units(score))
        last_zero = _last_index(path == 0)
        earlier = (last_zero < 0) & (state.statistic > 0)  # still in the excursion that an earlier stretch began
        latched = (_last_index(path == self._cap) > last_zero) | (earlier & state.in_alarm)
        alarm = latched & ~np.append(state.in_alarm, latched[:-1])
        change_row = np.where(earlier, state.change_row, stretch.first_row + last_zero + 1)
        totals = self._excursion_totals(in_units(pairs), last_zero, earlier)
        decision = np.where(latched, likeliest_fault(totals / UNIT, stretch.scores.hypotheses), 0)
        behind = [
            self._excursion_rows(stretch, score, last_zero[at] + 1, at + 1, earlier[at])
            for at in np.flatnonzero(alarm).tolist()
        ]
        witnesses = np.vstack([*behind, np.zeros((0, stretch.rows.shape[1] + 1))])
        verdicts = CusumVerdicts(
            file=stretch.file,
            row=stretch.row_numbers,
            score=score,
            decision=np.where(np.isnan(score), UNDECIDED, decision),
            novel=stretch.scores.novel.astype(np.int64),
            alarm=alarm,
            kept=stretch.kept,
            witnesses=Witnesses(witnesses[:, :-1], witnesses[:, -1] > 0, np.array(list(map(len, behind)), np.int64)),
            statistic=path / UNIT,
            change_row=change_row * latched,
            earlier_file=state.change_file,
            began_earlier=earlier,
        )
        last_rows = self._excursion_rows(stretch, score, last_zero[-1] + 1, len(path), earlier[-1])
        self.state = CusumState()
        if path[-1]:
            self.state = CusumState(
                statistic=int(path[-1]),
                in_alarm=bool(latched[-1]),
                change_file=state.change_file if earlier[-1] else stretch.file,
                change_row=int(change_row[-1]),
                totals=tuple(totals[-1].tolist()),
                witnesses=() if latched[-1] else tuple(map(tuple, last_rows.tolist())),
            )
        return verdicts

    def finish(self) -> None:
        """The statistic runs on into the next file."""

    def _path(self, steps: Ints) -> Ints:
        statistic, cap, path = self.state.statistic, self._cap, []
        for step in steps.tolist():
            statistic -= step
            if statistic < 0:
                statistic = 0
            elif statistic > cap:
                statistic = cap
            path.append(statistic)
        return np.array(path, np.int64)

    def _excursion_totals(self, steps: Ints, last_zero: Ints, earlier: Flags) -> Ints:
        """Each pair's evidence since the change began, which names the fault."""
        running = np.cumsum(np.vstack([np.zeros_like(steps[:1]), steps]), axis=0)
        carried = np.array(self.state.totals or 0, np.int64)
        return np.asarray(running[1:] - running[last_zero + 1] + earlier[:, None] * carried)

    def _excursion_rows(self, stretch: Stretch, score: Floats, start: int, stop: int, earlier: bool) -> Floats:
        most = min(MOST_WITNESSES, 1 + _MOST_WITNESS_VALUES // stretch.rows.shape[1])
        chosen = start + np.flatnonzero(~np.isnan(score[start:stop]))[-most:]
        rows = np.column_stack([stretch.rows[chosen], stretch.scores.novel[chosen]])
        return np.vstack([*self.state.witnesses, rows])[-most:] if earlier else rows


def _last_index(marks: Flags) -> Ints:
    """For each place, the latest marked place up to it, or −1."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), -1))
