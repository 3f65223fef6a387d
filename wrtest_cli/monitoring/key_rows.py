"""Pick the few rows behind each alarm. A track keeps those that a later alarm may need, however its log is cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.charts.protocol import Chart
from wrtest_cli.monitoring.intake import Arrival, InContext
from wrtest_cli.monitoring.track import KeyRows, Track
from wrtest_cli.monitoring.verdicts import Verdicts
from wrtest_cli.scan.excess import Layout
from wrtest_cli.stats.segments import Segments

_MOST_ROWS = 32
_MOST_VALUES = 1000  # they are stored with the state, which must stay small
_TRACK_STEP = 1 << 44  # track × this + position sorts rows by track, and then in their own order


@dataclass(frozen=True)
class Cases:
    """The key rows of one alarm after another. An alarm's last is its most telling."""

    rows: KeyRows
    counts: Ints  # 0 for an alarm whose rows all came in a run that kept none


class KeyRowPicker:
    """A CUSUM's alarm rests on its latest rows, and a batch's on its lowest scores."""

    def __init__(self, model: FittedModel, chart: Chart, lowest: bool) -> None:
        self._model = model
        self._chart = chart
        self._lowest = lowest
        features = len(model.features.catalogue)
        self._most = min(_MOST_ROWS, 1 + _MOST_VALUES // features)
        columns = len(model.schema.columns)
        self._none = KeyRows(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, columns)), np.zeros((0, features)))

    def update(self, arrival: Arrival, found: Scores, verdicts: Verdicts | None) -> Cases | None:
        rows, score = arrival.rows, found.null
        kept, kept_keys = self._kept(rows.tracks)
        scored = np.flatnonzero(~np.isnan(score))
        keys = np.concatenate([kept_keys, rows.segments.owners[scored] * _TRACK_STEP + rows.positions[scored]])
        scores = np.concatenate([kept.scores, score[scored]])
        behind_alarms, counts = self._between(keys, scores, *_alarm_spans(verdicts))
        still_open, open_counts = self._between(keys, scores, *self._open_spans(rows.tracks))

        # Only now are the features of new rows made again, and only of those that are needed.
        needed = np.unique(np.concatenate([behind_alarms, still_open]))
        pool = kept.take(needed[needed < len(kept_keys)])
        if len(new := scored[needed[needed >= len(kept_keys)] - len(kept_keys)]):
            looked_up = KeyRows(rows.positions[new], score[new], *self._look_up(arrival.context, found, new))
            pool = KeyRows.joined([pool, looked_up])
        still_open = np.searchsorted(needed, still_open[np.argsort(keys[still_open], kind="stable")])
        for track, own in zip(rows.tracks, Segments(open_counts), strict=True):
            track.key_rows = pool.take(still_open[own]) if own.stop > own.start else None
        return Cases(pool.take(np.searchsorted(needed, behind_alarms)), counts) if len(behind_alarms) else None

    def finish(self, tracks: Sequence[Track], verdicts: Verdicts) -> Cases | None:
        """For alarms that rest on kept rows alone."""
        kept, keys = self._kept(tracks)
        chosen, counts = self._between(keys, kept.scores, *_alarm_spans(verdicts))
        return Cases(kept.take(chosen), counts) if len(chosen) else None

    def _kept(self, tracks: Sequence[Track]) -> tuple[KeyRows, Ints]:
        parts = [track.key_rows or self._none for track in tracks]
        kept = KeyRows.joined(parts)
        return kept, Segments(np.array([len(part.scores) for part in parts])).owners * _TRACK_STEP + kept.positions

    def _open_spans(self, tracks: Sequence[Track]) -> tuple[Ints, Ints]:
        """For each track, from its earliest row that is still open to its end. The span is empty if none is."""
        end = _TRACK_STEP - 1
        onsets = [end if since is None else since for since in map(self._chart.open_since, tracks)]
        origins = np.arange(len(tracks)) * _TRACK_STEP
        return origins + np.array(onsets), origins + end

    def _between(self, keys: Ints, scores: Floats, firsts: Ints, lasts: Ints) -> tuple[Ints, Ints]:
        """The rows that tell most of one span of keys after another; and how many those are for each."""
        by_key = np.argsort(keys, kind="stable")
        starts = np.searchsorted(keys, firsts, sorter=by_key)
        stops = np.searchsorted(keys, lasts, side="right", sorter=by_key)
        picked = Segments(np.minimum(stops - starts, self._most))
        if not self._lowest:
            return by_key[picked.counted_from(stops - picked.sizes)], picked.sizes
        spans = Segments(stops - starts)
        members = by_key[spans.counted_from(starts)]
        lowest_first = members[np.lexsort((scores[members], spans.owners))]
        backwards = picked.spread(spans.starts + picked.sizes - 1) - picked.counted_from(0)
        return lowest_first[backwards], picked.sizes

    def _look_up(self, context: InContext, scores: Scores, rows: Ints) -> tuple[Floats, Floats]:
        """The values and features of some scored rows."""
        model, window, places = self._model, context.window, context.places[rows]
        if model.detector.guard or scores.excess is None:
            return window.values[places], model.features.describe_rows(window, places).features
        layout = Layout.of(scores.excess)
        return window.values[places], layout.blame(layout.by_pace(scores.excess[:, rows]).max(axis=0).astype(float)).T


def _alarm_spans(verdicts: Verdicts | None) -> tuple[Ints, Ints]:
    """The keys of each alarm's first and last row."""
    if verdicts is None:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    alarms, places = verdicts.alarms, verdicts.places
    origins = places.tracks[alarms.entries] * _TRACK_STEP
    lasts = places.positions[alarms.entries]
    firsts = lasts if alarms.began is None else np.array([place.position for place in alarms.began], np.int64)
    return origins + firsts, origins + lasts
