"""A track as the state file holds it. docs/formats.md describes it."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wrtest_cli.arrays import Floats
from wrtest_cli.io.store.fields import record
from wrtest_cli.monitoring.places import Place
from wrtest_cli.monitoring.track import (
    Alarm,
    Alarms,
    Clue,
    Health,
    KeyRows,
    Lapse,
    OpenBatch,
    Sighting,
    Statistic,
    Testimony,
    Track,
)

type Stored = dict[str, Any]

_STATISTIC = record(Statistic, "value began totals")
_ALARM = record(
    Alarm,
    "decision began slots clues opened due votes reached first_rows_outside "
    "lead testimonies quiet patience hold calm_rows",
)
_ALARMS = record(Alarms, "standing raised cleared lapse bars seen rivals")
_BATCH = record(OpenBatch, "first last totals kept")
_SIGHTING = record(Sighting, "place turn written_at")


def packed(numbers: ArrayLike | None) -> str | None:
    """A fleet's past is millions of numbers, which would take seconds to write as JSON's own."""
    return None if numbers is None else b64encode(np.ascontiguousarray(numbers, "<f8").data).decode()


def _unpacked(stored: str) -> Floats:
    return np.frombuffer(b64decode(stored), "<f8")


def track_json(track: Track) -> Stored:
    return {
        "name": track.name,
        "position": track.position,
        "latest_rows": packed(track.latest_rows),
        "first_rows": packed(track.first_rows),
        "baseline": packed(track.baseline),
        "health": packed(track.health),
        "taught": list(map(_STATISTIC.to_json, track.taught)),
        "stirring": _STATISTIC.to_json(track.stirring),
        "alarms": alarms_json(track.alarms),
        "batch": track.batch and _BATCH.to_json(track.batch),
        "key_rows": track.key_rows and packed(np.column_stack(track.key_rows)),
        "first_seen": track.first_seen and _SIGHTING.to_json(track.first_seen),
        "last_seen": track.last_seen and _SIGHTING.to_json(track.last_seen),
        "told_stale": track.told_stale,
    }


def alarms_json(alarms: Alarms) -> Stored:
    lines = slice(None if alarms.standing else 0)
    return _ALARMS.to_json(alarms) | {
        "standing": [_ALARM.to_json(alarm) | {"clues": packed(alarm.clues)} for alarm in alarms.standing],
        "bars": packed(alarms.bars[lines]),
        "seen": packed(alarms.seen[lines]),
    }


def read_identity(stored: Stored) -> Track:
    """The part of a track that suits any model."""
    first, last = (
        seen and _SIGHTING.from_json(seen, place=Place(*seen["place"]))
        for seen in (stored["first_seen"], stored["last_seen"])
    )
    return Track(stored["name"], stored["position"], first_seen=first, last_seen=last, told_stale=stored["told_stale"])


def read_past(track: Track, stored: Stored, columns: int) -> None:
    """The part that suits any model with the same columns."""
    if stored["latest_rows"]:
        track.latest_rows = _unpacked(stored["latest_rows"]).reshape(-1, columns)
    if stored["first_rows"]:
        track.first_rows = _unpacked(stored["first_rows"]).reshape(-1, columns)
    if stored["health"]:
        last_values, repeats, gaps, earlier_values = _unpacked(stored["health"]).reshape(4, columns)
        track.health = Health(last_values, repeats.astype(np.int64), gaps.astype(np.int64), earlier_values)


def read_statistics(track: Track, stored: Stored, columns: int, features: int) -> None:
    """The part that suits only the same model and rule."""
    if stored["baseline"]:
        track.baseline = _unpacked(stored["baseline"])
    track.taught = tuple(map(_statistic, stored["taught"]))
    track.stirring = _statistic(stored["stirring"])
    track.alarms = _alarms(stored["alarms"])
    if batch := stored["batch"]:
        first, last = Place(*batch["first"]), Place(*batch["last"])
        track.batch = OpenBatch(first, last, tuple(batch["totals"]), tuple(batch["kept"]))
    if stored["key_rows"]:
        rows = _unpacked(stored["key_rows"]).reshape(-1, 2 + columns + features)
        values, described = rows[:, 2 : 2 + columns], rows[:, 2 + columns :]
        track.key_rows = KeyRows(rows[:, 0].astype(np.int64), rows[:, 1], values, described)


def _statistic(stored: Stored) -> Statistic:
    began = stored["began"] and Place(*stored["began"])
    return _STATISTIC.from_json(stored, began=began, totals=tuple(stored["totals"]))


def _alarms(stored: Stored) -> Alarms:
    def alarm(own: Stored) -> Alarm:
        figures = _unpacked(own["clues"]).reshape(-1, len(Clue._fields)).tolist()
        testimonies = [Testimony(*figures) for figures in own["testimonies"]]
        clues = [Clue(int(feature), blame, value, bool(tie)) for feature, blame, value, tie in figures]
        return _ALARM.from_json(own, began=Place(*own["began"]), clues=clues, testimonies=testimonies)

    return _ALARMS.from_json(
        stored,
        standing=list(map(alarm, stored["standing"])),
        lapse=stored["lapse"] and Lapse(*stored["lapse"]),
        bars=_unpacked(stored["bars"]).copy(),
        seen=_unpacked(stored["seen"]).copy(),
    )
