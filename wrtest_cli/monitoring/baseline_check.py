"""A fault in a baseline would pass for normal from then on, so each new baseline is looked at once."""

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.features.window import Window
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.events import Event
from wrtest_cli.monitoring.intake import Arrival
from wrtest_cli.monitoring.notices import warning_at
from wrtest_cli.monitoring.track import Track
from wrtest_cli.parallel import map_blocks
from wrtest_cli.stats.segments import Segments
from wrtest_cli.text import counted

_UNUSUAL = 0.95  # among the null's rows
_BLOCK_ROWS = 8192


def baseline_warnings(model: FittedModel, arrival: Arrival) -> list[Event]:
    if not len(arrival.baseline_ends):
        return []
    rows = arrival.rows
    length = model.features.warm_up
    tracks = [rows.tracks[number] for number in rows.segments.owners[arrival.baseline_ends].tolist()]
    parts = map_blocks(lambda some: _flaws(model, tracks[some]), len(tracks), 1 + _BLOCK_ROWS // length)
    flaws = [flaw for part in parts for flaw in part]
    return [
        warning_at(
            place,
            "baseline",
            f"The first {counted(length, 'row')}, up to {place.spelled()}, are the baseline, but {flaw}. "
            "Start the log, or a new state, at normal rows.",
        )
        for place, flaw in zip(rows.places(arrival.baseline_ends), flaws, strict=True)
        if flaw and (place.group or rows.chunk.group_numbers is None)  # rows that name no machine are bad rows
    ]


def _flaws(model: FittedModel, tracks: list[Track]) -> list[str | None]:
    """What is wrong with each track's baseline. Its differences from itself say little, so plain features count too."""
    recordings = Segments(np.full(len(tracks), model.features.warm_up))
    first_rows = np.concatenate([track.first_rows for track in tracks if track.first_rows is not None])
    window = Window.of(first_rows, recordings, np.array([track.baseline for track in tracks]))
    features, scorable = model.features.describe(window)
    owners = recordings.owners[scorable]
    rows = np.bincount(owners, minlength=len(tracks))

    def mostly(marks: Flags) -> Flags:
        return np.asarray(2 * np.bincount(owners[marks], minlength=len(tracks)) > rows)

    plain = model.features.catalogue.scopes[0]
    filled = model.detector.filler.fill(features[scorable])[:, plain]
    null, *faults = model.hypotheses
    resembles = {
        fault.name: mostly(_lie_with(filled, null.ball.features[:, plain], fault.ball.features[:, plain]))
        for fault in faults
    }
    alarms = mostly(model.detector.score(features[scorable]).null < 0)

    def flaw(track: int) -> str | None:
        if not rows[track]:
            return "hold no whole window of good rows"
        names = [name for name, found in resembles.items() if found[track]]
        like = f" ({', '.join(names)})" * bool(names)
        return f"look faulty already{like}. That fault may go unseen" if names or alarms[track] else None

    return list(map(flaw, range(len(tracks))))


def _lie_with(rows: Floats, null: Floats, fault: Floats) -> Flags:
    """On the line from the null's mean to the fault's: past the middle, and past nearly all null rows."""
    direction = (fault.mean(axis=0) - null.mean(axis=0)) / (null.var(axis=0) + fault.var(axis=0) + 1e-300)
    middle = float((null.mean(axis=0) + fault.mean(axis=0)) @ direction / 2)
    return np.asarray(rows @ direction > max(middle, float(np.quantile(null @ direction, _UNUSUAL))))
