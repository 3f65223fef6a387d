"""Notice a machine that has fallen silent while the rest of its fleet goes on."""

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.monitoring.events import Event, warning
from wrtest_cli.monitoring.fleet import Fleet, TrackedRows
from wrtest_cli.monitoring.track import Sighting
from wrtest_cli.schema.times import in_seconds
from wrtest_cli.text import duration, shown


def note_sightings(rows: TrackedRows) -> None:
    if rows.chunk.group_numbers is None:
        return
    firsts = _sightings(rows, rows.segments.starts)
    lasts = _sightings(rows, rows.segments.lasts)
    for track, first, last in zip(rows.tracks, firsts, lasts, strict=True):
        if track.name:
            track.first_seen = track.first_seen or first
            track.last_seen = last
            track.told_stale = False


def _sightings(rows: TrackedRows, chosen: Ints) -> list[Sighting]:
    turns = (rows.first_turn + rows.chunk.order[chosen]).tolist()
    return [Sighting(*own, rows.chunk.written_at) for own in zip(rows.places(chosen), turns, strict=True)]


def stale_warnings(fleet: Fleet, patience: float, time_format: str | None, is_final: bool) -> list[Event]:
    """Once for each silence of over `patience` seconds: by the log's own times, or by when it was written.

    `is_final` says that all the rows which there are for now have been read.
    """
    seen = [(own, own.first_seen, own.last_seen) for own in fleet.tracks.values() if own.first_seen and own.last_seen]
    if len(seen) < 2:
        return []
    sightings = [first for _, first, _ in seen] + [last for _, _, last in seen]
    turns = None if is_final else np.array([last.turn for _, _, last in seen])
    silences = _silences(np.array([own.written_at for own in sightings], float), turns)
    # Where day and month could be swapped, a machine must be late either way.
    if readings := in_seconds(np.array([own.place.time for own in sightings], object), time_format):
        silences = np.fmax(silences, np.array([_silences(seconds, turns) for seconds in readings]).min(axis=0))

    events = []
    for (track, _, last), silence in zip(seen, silences.tolist(), strict=True):
        if silence > patience and not track.told_stale:
            track.told_stale = True
            message = (
                f"Group {shown(track.name)} has had no new row for {duration(silence)}, since {last.place.spelled()}, "
                "while the others went on. Check that machine, or change `stale`."
            )
            events.append(warning("stale group", message, last.place))
    return events


def _silences(seconds: Floats, turns: Ints | None) -> Floats:
    """For how long the others went on after each machine's last row. `seconds` holds all the firsts, then the lasts."""
    firsts, lasts = np.split(seconds, 2)
    # Recordings that follow each other, as days do, are no fleet: only those count that had begun by then.
    by_first = np.argsort(firsts, kind="stable")
    begun = np.searchsorted(firsts[by_first], lasts, side="right")
    among_begun = np.append(np.nan, np.fmax.accumulate(lasts[by_first]))[begun]
    if turns is None:
        return np.asarray(among_begun - lasts)
    # In a log that is sorted by machine, a machine's rows may still be coming: only those count that came after.
    latest_first = np.argsort(-turns, kind="stable")
    among_later = np.empty(len(lasts))
    among_later[latest_first] = np.fmax.accumulate(lasts[latest_first])
    return np.asarray(np.minimum(among_begun, among_later) - lasts)
