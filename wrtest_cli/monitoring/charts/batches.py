"""Judge the mean score of a batch: so many scored rows of one track, or all that it has in one file."""

from collections.abc import Callable, Sequence

import numpy as np

from wrtest_cli.arrays import Flags, Ints, Texts
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores, likeliest_fault
from wrtest_cli.monitoring.charts.protocol import Chart
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.places import Place, Places
from wrtest_cli.monitoring.track import OpenBatch, Track
from wrtest_cli.monitoring.verdicts import UNDECIDED, UNIT, BatchVerdicts, Changes, Verdicts, in_units

_SCORED, _NOVEL, _EVIDENCE, _PAIRS = range(4)  # the columns of a batch's totals; the pairs' run to the end


class BatchChart(Chart):
    def __init__(self, rule: Rule, faults: int) -> None:
        self._rule = rule
        self._faults = faults

    def open_since(self, track: Track) -> int | None:
        return track.batch.first.position if track.batch else None

    def update(self, rows: TrackedRows, scores: Scores) -> BatchVerdicts | None:
        batches = _Batches(rows, *self._totals_and_ends(rows, scores))
        batches.leave_open_ones_waiting()
        full = np.flatnonzero(batches.is_full)
        if not len(full):
            return None
        full = full[np.argsort(rows.chunk.order[batches.lasts[full]], kind="stable")]
        return self._judge(
            tracks=rows.tracks,
            ends=rows.in_table_order.take(rows.chunk.order[batches.lasts[full]]),
            first_rows=batches.first_rows[full],
            first_places=lambda chosen: batches.first_places(full[chosen]),
            totals=batches.totals[full],
            kept=[cells[full] for cells in batches.kept],
        )

    def finish(self, tracks: Sequence[Track]) -> list[Verdicts]:
        by_file: dict[str, dict[int, OpenBatch]] = {}
        for number, track in enumerate(tracks):
            if track.batch:
                by_file.setdefault(track.batch.last.file, {})[number] = track.batch
                track.batch = None
        return [self._judge_waiting(tracks, file, batches) for file, batches in by_file.items()]

    def _totals_and_ends(self, rows: TrackedRows, scores: Scores) -> tuple[Ints, Flags]:
        """What each row adds to its batch, a track's first bringing all that waited; and which rows fill theirs."""
        evidence = self._rule.evidence(scores)
        scored = ~np.isnan(evidence)
        by_row = np.column_stack([scored, scores.novel, in_units(np.column_stack([evidence, scores.pairs]))])
        for track, start in zip(rows.tracks, rows.segments.starts.tolist(), strict=True):
            if track.batch:
                by_row[start] += track.batch.totals
        if self._rule.batch_size is None:
            return by_row, np.zeros(len(rows), bool)
        return by_row, scored & (rows.segments.cumsum(by_row[:, _SCORED]) % self._rule.batch_size == 0)

    def _judge_waiting(self, tracks: Sequence[Track], file: str, waiting: dict[int, OpenBatch]) -> BatchVerdicts:
        numbers = sorted(waiting, key=lambda number: waiting[number].last.row)
        batches = [waiting[number] for number in numbers]
        ends = Places(
            file=file,
            positions=np.array([batch.last.position for batch in batches]),
            rows=np.array([batch.last.row for batch in batches]),
            times=np.array([batch.last.time for batch in batches], object),
            tracks=np.array(numbers),
            groups=[track.name for track in tracks],
        )
        return self._judge(
            tracks=tracks,
            ends=ends,
            first_rows=np.array([batch.first.row for batch in batches]),
            first_places=lambda chosen: [batches[at].first for at in chosen],
            totals=np.array([batch.totals for batch in batches]),
            # Batches that were begun under another `keep` may hold fewer cells.
            kept=[np.array(cells, object) for cells in zip(*(batch.kept for batch in batches), strict=False)],
        )

    def _judge(
        self,
        tracks: Sequence[Track],
        ends: Places,
        first_rows: Ints,
        first_places: Callable[[Ints], list[Place]],
        totals: Ints,
        kept: list[Texts],
    ) -> BatchVerdicts:
        rule = self._rule
        scored = totals[:, _SCORED]
        means = totals / np.maximum(scored, 1)[:, None] / UNIT
        score = np.where(scored > 0, means[:, _EVIDENCE].round(SCORE_DECIMALS), np.nan)
        short = scored < (rule.batch_size or 0)
        alarm = (score < rule.threshold) & ~(short & rule.calibrated)
        decision = likeliest_fault(means[:, _PAIRS:], self._faults)
        if rule.novel == "alarm":
            decision[2 * totals[:, _NOVEL] >= scored] = self._faults + 1
        decision *= score < rule.threshold
        for number, latest in dict(zip(ends.tracks.tolist(), alarm.tolist(), strict=True)).items():
            tracks[number].last_verdict_alarmed = latest
        alarms = np.flatnonzero(alarm)
        return BatchVerdicts(
            places=ends,
            score=score,
            decision=np.where(scored > 0, decision, UNDECIDED),
            novel=totals[:, _NOVEL],
            kept=kept,
            alarms=Changes(alarms, decision[alarms], first_places(alarms)),
            first_row=first_rows,
            short=int(short.sum()),
        )


class _Batches:
    """The batches that some rows belong to, in track order. A track's first may have begun among earlier rows."""

    def __init__(self, rows: TrackedRows, by_row: Ints, fills: Flags) -> None:
        self._rows = rows
        is_last = fills.copy()
        is_last[rows.segments.lasts] = True
        self.lasts = np.flatnonzero(is_last)
        self._starts = np.append(0, self.lasts[:-1] + 1)
        self.is_full = fills[self.lasts]
        self.totals = np.add.reduceat(by_row, self._starts)

        in_table = rows.chunk.order[self._starts]
        self.first_rows = rows.chunk.first_row + in_table
        self.kept = [cells[in_table] for cells in rows.chunk.kept]
        first_batches = np.searchsorted(self._starts, rows.segments.starts).tolist()
        self._resumed = {at: track.batch for at, track in zip(first_batches, rows.tracks, strict=True) if track.batch}
        for at, earlier in self._resumed.items():
            self.first_rows[at] = earlier.first.row
            for cells, cell in zip(self.kept, earlier.kept, strict=False):
                cells[at] = cell

    def first_places(self, batches: Ints) -> list[Place]:
        here = zip(batches.tolist(), self._rows.places(self._starts[batches]), strict=True)
        return [self._resumed[at].first if at in self._resumed else place for at, place in here]

    def leave_open_ones_waiting(self) -> None:
        rows = self._rows
        latest = np.searchsorted(self.lasts, rows.segments.lasts)
        ends = zip(self.first_places(latest), rows.places(rows.segments.lasts), strict=True)
        for track, at, (first, last) in zip(rows.tracks, latest.tolist(), ends, strict=True):
            kept = tuple(cells[at] for cells in self.kept)
            track.batch = None if self.is_full[at] else OpenBatch(first, last, tuple(self.totals[at].tolist()), kept)
