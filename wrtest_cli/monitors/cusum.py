"""Add up the evidence row by row: in one statistic for each taught fault, and in one for the guard."""

from dataclasses import dataclass, field

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.latches import Group, GroupState, Latch, Turn
from wrtest_cli.monitors.statistic import cap_of
from wrtest_cli.monitors.verdicts import UNDECIDED, UNIT, Changes, CusumVerdicts, Stretch, in_units

HOLD_ROWS = 180  # even weak evidence of normal clears an alarm, if it lasts this long
_LARGEST_HOLD_SHARE = 0.2  # of the mean run to a false alarm


@dataclass(frozen=True)
class CusumState:
    taught: GroupState = field(default_factory=GroupState)
    guard: GroupState = field(default_factory=GroupState)


class CusumMonitor:
    def __init__(self, rule: Rule, pair_drifts: Floats, state: CusumState) -> None:
        self._rule = rule
        self._faults = len(pair_drifts)
        hold = int(min(HOLD_ROWS, _LARGEST_HOLD_SHARE * (rule.arl or np.inf)))
        self._taught = Group(rule.fault_thresholds or [rule.threshold] * self._faults, hold, pair_drifts, state.taught)
        self._guard = Group(
            [rule.guard_threshold if self._faults else rule.threshold], hold, np.zeros((1, 1)), state.guard
        )

    @property
    def state(self) -> CusumState:
        return CusumState(self._taught.state, self._guard.state)

    @property
    def in_alarm(self) -> bool:
        return bool(self._taught.state.latches or self._guard.state.latches)

    @property
    def open_since(self) -> int | None:
        onsets = [
            statistic.began.position
            for group in (self._taught.state, self._guard.state)
            for number, statistic in enumerate(group.statistics)
            if statistic.began and all(latch.statistic != number for latch in group.latches)
        ]
        return min(onsets, default=None)

    def update(self, stretch: Stretch) -> CusumVerdicts:
        rule, scores, faults = self._rule, stretch.scores, self._faults
        steps = in_units(rule.cusum_evidence(scores))
        pairs = in_units(scores.pairs)
        standing = [(latch, 1 + latch.statistic) for latch in self._taught.state.latches]
        standing += [(latch, faults + 1) for latch in self._guard.state.latches]
        statistic = np.zeros(len(stretch))  # the highest, as a share of its own threshold
        turns: list[tuple[Turn, int]] = []  # each with its decision
        if faults:
            highest, own = self._taught.update(stretch, steps[:, :faults], pairs)
            statistic = highest
            turns += [(turn, 1 + turn.latch.statistic) for turn in own]
        if steps.shape[1] > faults:
            steps[scores.novel & (scores.guard < rule.wild_score), faults] = -self._guard.caps[0]
            highest, own = self._guard.update(stretch, steps[:, faults:], pairs)
            statistic = np.maximum(statistic, highest)
            turns += [(turn, faults + 1) for turn in own]
        turns.sort(key=lambda entry: entry[0].at)
        latches = sorted(standing + [(turn.latch, name) for turn, name in turns if not turn.cleared], key=_age)
        onset = _latest_alarms(stretch, latches, turns)
        score = rule.row_scores(scores)
        rows = np.arange(len(stretch))
        return CusumVerdicts(
            file=stretch.file,
            position=stretch.position + rows,
            row=stretch.first_row + rows,
            times=stretch.times,
            score=score,
            decision=np.where(np.isnan(score), UNDECIDED, np.array([*(name for _, name in latches), 0])[onset]),
            novel=scores.novel.astype(np.int64),
            kept=stretch.kept,
            alarms=_changes([entry for entry in turns if not entry[0].cleared]),
            statistic=statistic * cap_of(rule.threshold) / UNIT,
            onsets=[latch.began for latch, _ in latches],
            onset=onset,
            cleared=_changes([entry for entry in turns if entry[0].cleared]),
        )

    def finish(self) -> None:
        """The statistics run on into the next file."""


def _age(entry: tuple[Latch, int]) -> tuple[int, int]:
    return entry[0].raised, -entry[1]


def _latest_alarms(stretch: Stretch, latches: list[tuple[Latch, int]], turns: list[tuple[Turn, int]]) -> Ints:
    """For each row, which of the latches is the newest that holds; −1 if none does."""
    cleared_at = {(turn.latch, name): turn.at for turn, name in turns if turn.cleared}
    latest = np.full(len(stretch), -1)
    for number, (latch, name) in enumerate(latches):
        latest[max(latch.raised - stretch.position, 0) : cleared_at.get((latch, name), len(stretch))] = number
    return latest


def _changes(turns: list[tuple[Turn, int]]) -> Changes:
    return Changes(
        entries=np.array([turn.at for turn, _ in turns], np.int64),
        decisions=np.array([name for _, name in turns], np.int64),
        began=[turn.latch.began for turn, _ in turns],
    )
