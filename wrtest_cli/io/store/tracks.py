"""A track as the state file holds it. docs/formats.md describes it."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wrtest_cli.arrays import Floats
from wrtest_cli.io.store.fields import record
from wrtest_cli.monitoring.places import Place
from wrtest_cli.monitoring.track import BankState, Health, KeyRows, Latch, OpenBatch, Sighting, Statistic, Track

type Stored = dict[str, Any]

_STATISTIC = record(Statistic, "value last_high calm began totals")
_LATCH = record(Latch, "statistic raised began")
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
        "taught": _bank_json(track.taught),
        "guard": _bank_json(track.guard),
        "batch": track.batch and _BATCH.to_json(track.batch),
        "key_rows": track.key_rows and packed(np.column_stack(track.key_rows)),
        "first_seen": track.first_seen and _SIGHTING.to_json(track.first_seen),
        "last_seen": track.last_seen and _SIGHTING.to_json(track.last_seen),
        "told_stale": track.told_stale,
    }


def _bank_json(bank: BankState) -> Stored:
    return {
        "statistics": list(map(_STATISTIC.to_json, bank.statistics)),
        "latches": list(map(_LATCH.to_json, bank.latches)),
        "rivals": list(map(_STATISTIC.to_json, bank.rivals)),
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
    track.taught = _bank(stored["taught"])
    track.guard = _bank(stored["guard"])
    if batch := stored["batch"]:
        first, last = Place(*batch["first"]), Place(*batch["last"])
        track.batch = OpenBatch(first, last, tuple(batch["totals"]), tuple(batch["kept"]))
    if stored["key_rows"]:
        rows = _unpacked(stored["key_rows"]).reshape(-1, 2 + columns + features)
        values, described = rows[:, 2 : 2 + columns], rows[:, 2 + columns :]
        track.key_rows = KeyRows(rows[:, 0].astype(np.int64), rows[:, 1], values, described)


def _bank(stored: Stored) -> BankState:
    def statistic(own: Stored) -> Statistic:
        return _STATISTIC.from_json(own, began=own["began"] and Place(*own["began"]), totals=tuple(own["totals"]))

    return BankState(
        statistics=tuple(map(statistic, stored["statistics"])),
        latches=tuple(_LATCH.from_json(own, began=Place(*own["began"])) for own in stored["latches"]),
        rivals=tuple(map(statistic, stored["rivals"])),
    )
