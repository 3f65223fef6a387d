"""The first half of a row's way through its track: past the sensor checks, and into a window with its own past.

`fit`, `calibrate`, `evaluate` and `detect` all come this way, so the same rows get the same features in each.
"""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.features.pipeline import Features
from wrtest_cli.features.rounding import RoundedConstants
from wrtest_cli.features.window import Window
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.health import Failure, SensorHealth
from wrtest_cli.monitoring.track import Track
from wrtest_cli.stats.segments import Segments


@dataclass(frozen=True)
class InContext:
    """Some rows, with all that their scores depend on."""

    window: Window
    places: Ints  # where each stands in the window
    in_baseline: Flags  # these get no score
    stuck: Flags | None = None  # row × column, in a log where any cell is

    def scores(self, model: FittedModel) -> Scores:
        scored = ~self.in_baseline
        stuck = None if self.stuck is None else self.stuck[scored]
        return model.score_rows(self.window, self.places[scored], stuck).placed_at(scored)


@dataclass(frozen=True)
class Arrival:
    """What the intake made of a chunk."""

    rows: TrackedRows
    context: InContext
    failures: list[Failure]
    stuck_are_gaps: bool
    baseline_ends: Ints  # the rows that completed their track's baseline


class Intake:
    def __init__(self, features: Features, memory: int, has_faults: bool, adds_up: bool) -> None:
        """`memory` earlier rows are kept for each track. `adds_up` says that the rule is a CUSUM."""
        self._features = features
        self._memory = memory
        self._has_faults = has_faults
        self._needs_order = adds_up or memory > 0 or features.needs_order
        self._constants = RoundedConstants(features.encoding.columns)
        self._sensors = SensorHealth(features.encoding.columns)

    @staticmethod
    def of(model: FittedModel, rule: Rule) -> Intake:
        return Intake(model.features, model.memory, model.faults > 0, rule.mode == "cusum")

    def take(self, rows: TrackedRows) -> Arrival:
        values = self._constants.restored(rows.chunk.in_track_order(rows.chunk.values))
        stuck, failures = self._sensors.update(rows, values)
        # Only in a log is a long run a fault: a table may just be sorted.
        is_log = self._needs_order or rows.chunk.times is not None
        stuck = stuck if is_log else None
        stuck_are_gaps = is_log and self._has_faults
        if stuck is not None and stuck_are_gaps:  # so that it cannot outvote the other columns, if any are left
            has_others = ~(stuck | np.isnan(values)).all(axis=1, keepdims=True)
            values = np.where(stuck & has_others, np.nan, values)
        in_baseline, baseline_ends = self._fill_baselines(rows, values)
        window, places = self._with_pasts(rows, values)
        return Arrival(rows, InContext(window, places, in_baseline, stuck), failures, stuck_are_gaps, baseline_ends)

    def _fill_baselines(self, rows: TrackedRows, values: Floats) -> tuple[Flags, Ints]:
        """Which rows go into their track's baseline, and which of those complete it."""
        length = self._features.warm_up
        in_baseline = np.zeros(len(rows), bool)
        ends = []
        complete: dict[int, Floats] = {}
        for number, own in enumerate(rows.segments) if length else ():
            track = rows.tracks[number]
            if track.baseline is not None:
                continue
            earlier = values[:0] if track.first_rows is None else track.first_rows
            taken = values[own][: max(length - len(earlier), 0)]
            in_baseline[own][: len(taken)] = True
            track.first_rows = np.concatenate([earlier, taken])
            if len(track.first_rows) >= length:
                complete[number] = track.first_rows[:length]
                ends += [own.start + len(taken) - 1] if len(taken) else []
        if complete:
            baselines = self._features.baselines(np.array(list(complete.values())))
            for number, baseline in zip(complete, baselines, strict=True):
                rows.tracks[number].baseline = baseline
        return in_baseline, np.array(ends, np.int64)

    def _with_pasts(self, rows: TrackedRows, values: Floats) -> tuple[Window, Ints]:
        """Each track's new rows after its latest old ones; and where the new ones then stand."""
        baselines = self._baselines(rows.tracks)
        if not self._memory:
            return Window.of(values, rows.segments, baselines), np.arange(len(rows))
        pasts = [values[:0] if own.latest_rows is None else own.latest_rows[-self._memory :] for own in rows.tracks]
        past_sizes = np.array(list(map(len, pasts)))
        if past_sizes.any():
            pairs = zip(pasts, rows.segments, strict=True)
            values = np.concatenate([part for past, new in pairs for part in (past, values[new])])
        recordings = Segments(past_sizes + rows.segments.sizes)
        for track, own in zip(rows.tracks, recordings, strict=True):
            track.latest_rows = values[own][-self._memory :].copy()  # a view would keep the whole chunk alive
        return Window.of(values, recordings, baselines), rows.segments.counted_from(recordings.starts + past_sizes)

    def _baselines(self, tracks: list[Track]) -> Floats:
        """NaN for a track whose baseline is not yet complete."""
        if not self._features.warm_up:
            return np.zeros((len(tracks), 0))
        unknown = np.full(self._features.baseline_width, np.nan)
        return np.array([unknown if track.baseline is None else track.baseline for track in tracks])
