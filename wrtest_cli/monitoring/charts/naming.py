"""Which fault an alarm is of. Faults can resemble each other, so one may raise several statistics."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.model.scores import likeliest_fault, pairs_of
from wrtest_cli.monitoring.charts.bars import Claims
from wrtest_cli.monitoring.charts.clearing import floored_sums
from wrtest_cli.monitoring.charts.evidence import Evidence
from wrtest_cli.monitoring.track import Alarm
from wrtest_cli.monitoring.verdicts import UNIT
from wrtest_cli.scan.excess import CALM, FAR

NAMING_ROWS = 15  # enough for a taught fault to show, and within the 20 rows that are promised
_RIVAL_THRESHOLDS = 2  # a second fault must differ from the first by this many
_LEAST_LIKENESS = 0.9  # a cosine. Faults of one part of a plant already reach 0.85
_MOST_STRAYING = 0.05  # the share of the squared excess that may lie outside a footprint
_MOST_FIRST_STRAYING = 0.25  # and in the first row alone, if that is like no sample
_UNSURE_SCORE = 0.1  # a mean score nearer to 0 speaks for neither side


def favoured(pair_totals: list[int] | tuple[int, ...], faults: int) -> int:
    """The decision among the taught faults."""
    return int(likeliest_fault(np.array([pair_totals], float), faults)[0])


@dataclass(frozen=True)
class Namer:
    """Names what the scan found, once that has waited in vain for a taught fault's statistic."""

    claims: Claims
    caps: list[int]  # each fault's threshold
    feature_memory: int  # a taught fault takes about half of these rows to show

    def rows_to_wait(self, evidence: Evidence, row: int, excess: Singles, news: Flags, standing: list[Alarm]) -> int:
        """For an alarm that opens on the slots of `news`. 0 if no taught fault can be behind it."""
        claims, layout = self.claims, self.claims.layout
        possible = self._not_among(standing)
        is_far = (layout.levels(excess) >= FAR) & news[: layout.features]
        if is_far.any():
            went_as_far = layout.levels(claims.footprints.T).T >= FAR
            return NAMING_ROWS * bool((went_as_far[possible] & is_far).any())
        if self.feature_memory:  # while a window fills with a fault, it is like no sample in any slot
            return (NAMING_ROWS + self.feature_memory // 2) * bool(possible.any())
        if evidence.is_novel[row]:
            possible &= evidence.steps[row] <= 0
            moved = layout.by_pace(excess).max(axis=0).astype(float) * ~claims.closed_by(standing)
            possible &= ~claims.footprint_slots[:, :-1] @ _directions(moved[:-1]) ** 2 <= _MOST_FIRST_STRAYING
        return NAMING_ROWS * bool((claims.footprint_slots[possible] & news).any())

    def _not_among(self, alarms: list[Alarm]) -> Flags:
        """For each fault."""
        decisions = {alarm.decision for alarm in alarms}
        return np.array([fault + 1 not in decisions for fault in range(len(self.caps))], bool)

    def name(self, alarm: Alarm, standing: list[Alarm]) -> int:
        """The decision.

        A taught fault lends its name if the slots have moved as they did in its sample: in the same proportions,
        with its guide not against it; or in no others, with its statistic half way to its threshold.
        """
        claims, faults = self.claims, len(self.caps)
        if not faults or alarm.due == alarm.opened:
            return faults + 1
        others = [other for other in standing if other is not alarm]
        is_new = self._not_among(others)
        is_own = ~claims.closed_by(others)[:-1]  # the guard's slot is silent on taught faults
        reached = _directions(np.array(alarm.reached[:-1]) * is_own)
        footprints = claims.layout.by_pace(claims.footprints.T).max(axis=0)[:-1].T
        likeness = _directions(footprints * is_own) @ reached
        is_alike = is_new & (likeness >= _LEAST_LIKENESS)
        is_inside = is_new & (~claims.footprint_slots[:, :-1] @ reached**2 <= _MOST_STRAYING)
        rows = alarm.due - alarm.opened
        evidence = -np.array(alarm.votes[:faults])
        fits = (is_alike & (evidence > -_UNSURE_SCORE * UNIT * rows)) | (is_inside & (2 * evidence >= self.caps))
        if fits.any():
            decision = favoured(alarm.votes[faults:], faults)
            return decision if fits[decision - 1] else 1 + int(np.argmax(np.where(fits, likeness, -1)))
        return faults + 1


def _directions(excesses: Floats) -> Floats:
    """Of what lies beyond calm, along the last axis."""
    beyond = np.maximum(excesses - CALM, 0)
    return np.asarray(beyond / np.maximum(np.linalg.norm(beyond, axis=-1, keepdims=True), 1e-9))


class Contests:
    """While a taught fault stands, another needs evidence that the rows are no longer of that one alone."""

    def __init__(self, pair_drifts: Floats, footprint_slots: Flags) -> None:
        """`pair_drifts[j, k]` is the usual score of fault j's rows against fault k."""
        # Present fault × rival: their pair, the sign that speaks for the present one, and half its usual score.
        faults = np.arange(len(pair_drifts))
        self._signs = np.sign(faults - faults[:, None])
        # Rows can show both only if the rival moves something that the present fault does not.
        can_join = (~footprint_slots[:, None] & footprint_slots).any(axis=2) | ~footprint_slots.any(axis=1)
        self._half_drifts = (pair_drifts * can_join * UNIT / 2).astype(np.int64)
        self._pairs = np.zeros_like(self._signs)
        for pair, (first, second) in enumerate(pairs_of(len(faults) + 1)):
            if first:
                self._pairs[first - 1, second - 1] = self._pairs[second - 1, first - 1] = pair

    def run(self, standing: list[int], before: list[int], evidence: Evidence, rows: slice) -> tuple[Ints, Flags]:
        """Rival × row: its evidence, from half way to the present fault, where rows with both lie; and if it wins."""
        present = standing[-1]
        for_present = evidence.pairs[rows, self._pairs[present]] * self._signs[present]
        steps = (self._half_drifts[present] - for_present) * evidence.is_scored[rows, None]
        sums = np.array(
            [
                floored_sums(start, own, resets=path.values[rows] == 0)
                for start, own, path in zip(before, steps.T, evidence.taught, strict=True)
            ]
        )
        needed = _RIVAL_THRESHOLDS * len(standing) ** 2  # a fault that has had two names is like neither sample
        return sums, sums >= needed * np.array([[float(path.cap)] for path in evidence.taught])
