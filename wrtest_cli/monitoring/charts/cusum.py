"""Watch a log: a CUSUM statistic for each taught fault, and the scan for everything else."""

from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Ints
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.charts.bars import claims_of
from wrtest_cli.monitoring.charts.evidence import Evidence
from wrtest_cli.monitoring.charts.naming import Contests, Namer
from wrtest_cli.monitoring.charts.protocol import Chart
from wrtest_cli.monitoring.charts.statistic import CusumPath, cap_of
from wrtest_cli.monitoring.charts.sweep import Policy, Sweep
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.track import UNNAMED, Alarm, Statistic, Track
from wrtest_cli.monitoring.verdicts import UNDECIDED, UNIT, Changes, CusumVerdicts, in_units
from wrtest_cli.scan.excess import CALM

_DECIMALS = 4  # of the scan's part in the statistic: far coarser than its rounding errors


class _Told(NamedTuple):
    """An alarm that stands under its name for some of the present rows, which are numbered in track order."""

    alarm: Alarm
    start: int
    stop: int
    is_new: bool
    has_cleared: bool


class CusumChart(Chart):
    def __init__(self, model: FittedModel) -> None:
        self._rule = rule = model.rule
        self._caps = list(map(cap_of, rule.fault_thresholds or [rule.threshold] * model.faults))
        claims = claims_of(model)
        self._policy = Policy(
            claims=claims,
            namer=Namer(claims, self._caps, model.features.memory),
            contests=Contests(model.pair_drifts, claims.footprint_slots),
            quiet_rows=rule.quiet_rows,
            feature_memory=model.features.memory,
            feature_columns=model.features.encoding.catalogue.columns,
        )

    def open_since(self, track: Track) -> int | None:
        standing = track.alarms.standing
        told = [alarm.decision - 1 for alarm in standing]
        onsets = [own.began for fault, own in enumerate(track.taught) if fault not in told]
        onsets += [alarm.began for alarm in standing if alarm.decision == UNNAMED]
        onsets += [] if standing else [track.stirring.began]
        return min((onset.position for onset in onsets if onset), default=None)

    def update(self, rows: TrackedRows, scores: Scores) -> CusumVerdicts:
        evidence = self._evidence(rows, scores)
        told = self._sweep(evidence)
        newest = np.full(len(rows), -1)  # for each row, the alarm that gives its decision
        for number, own in enumerate(told):
            newest[own.start : own.stop] = number

        chunk = rows.chunk
        newest = chunk.in_table_order(newest)
        score = chunk.in_table_order(self._rule.row_scores(scores))
        decisions = np.array([*(own.alarm.decision for own in told), 0])
        scanned = np.clip((evidence.highest - CALM) / (1 - CALM), 0, 1).round(_DECIMALS)
        shares = np.max([scanned, *(path.values / path.cap for path in evidence.taught)], axis=0)
        return CusumVerdicts(
            places=rows.in_table_order,
            score=score,
            decision=np.where(np.isnan(score), UNDECIDED, decisions[newest]),
            novel=chunk.in_table_order(scores.novel).astype(np.int64),
            kept=chunk.kept,
            alarms=_changes([(own.start, own.alarm) for own in told if own.is_new], chunk.order),
            statistic=chunk.in_table_order(shares) * cap_of(self._rule.threshold) / UNIT,
            onsets=[own.alarm.began for own in told],
            onset=newest,
            cleared=_changes([(own.stop, own.alarm) for own in told if own.has_cleared], chunk.order),
        )

    def overdue(self, track: Track) -> list[Alarm]:
        standing = track.alarms.standing
        waiting = [alarm for alarm in standing if alarm.decision == UNNAMED]
        for alarm in waiting:
            alarm.decision = self._policy.namer.name(alarm, standing)
        return waiting

    def _evidence(self, rows: TrackedRows, scores: Scores) -> Evidence:
        layout = self._policy.claims.layout
        excess = layout.blank(len(rows)) if scores.excess is None else scores.excess
        if not self._caps and self._rule.threshold != 1:
            excess = excess / np.float32(self._rule.threshold)
        highest = layout.highest(excess)
        steps = in_units(self._rule.cusum_evidence(scores))
        fresh = (Statistic(),) * len(self._caps)
        before = zip(*(track.taught or fresh for track in rows.tracks), strict=True)
        return Evidence(
            rows=rows,
            is_scored=~np.isnan(scores.guard),
            is_novel=scores.novel,
            excess=excess,
            highest=highest,
            stirring=CusumPath.of_marks([track.stirring for track in rows.tracks], highest > CALM, rows),
            taught=[CusumPath.of(*own, rows) for own in zip(before, steps.T, self._caps, strict=True)],
            steps=steps,
            pairs=in_units(scores.pairs),
        )

    def _sweep(self, evidence: Evidence) -> list[_Told]:
        """Brings every track up to date. Only one with an alarm or a crossing needs a sweep of its own."""
        rows = evidence.rows
        segments = rows.segments
        has_crossing = np.zeros(len(segments), bool)
        has_crossing[segments.owners[evidence.crossings]] = True
        told = []
        for track, own, crosses in zip(rows.tracks, segments, has_crossing.tolist(), strict=True):
            if crosses or track.alarms.standing:
                told += self._sweep_track(track, own, evidence)
        taught = [path.after(segments.lasts, evidence.pair_sums) for path in evidence.taught]
        for track, stirring, *statistics in zip(
            rows.tracks, evidence.stirring.after(segments.lasts), *taught, strict=True
        ):
            track.stirring = stirring
            track.taught = tuple(statistics)
        return told

    def _sweep_track(self, track: Track, rows: slice, evidence: Evidence) -> list[_Told]:
        """The oldest first."""
        named = [(alarm, rows.start, False) for alarm in track.alarms.standing if alarm.decision != UNNAMED]
        changes = Sweep(track.alarms, evidence, self._policy).through(rows)
        named += [(change.alarm, change.at, True) for change in changes if not change.is_end]
        ends = {change.alarm: change.at for change in changes if change.is_end}
        return [
            _Told(alarm, start, ends.get(alarm, rows.stop), is_new, alarm in ends) for alarm, start, is_new in named
        ]


def _changes(at_rows: list[tuple[int, Alarm]], order: Ints) -> Changes:
    """`order` gives the entry of each row."""
    entries = sorted(((int(order[at]), alarm) for at, alarm in at_rows), key=lambda own: (own[0], own[1].decision))
    return Changes(
        entries=np.array([entry for entry, _ in entries], np.int64),
        decisions=np.array([alarm.decision for _, alarm in entries], np.int64),
        began=[alarm.began for _, alarm in entries],
        clues=[alarm.clues for _, alarm in entries],
    )
