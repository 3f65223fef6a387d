"""All that is remembered of one recording. It is plain data: each stage of the monitor keeps its own part here."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.monitoring.places import Place

NEVER = -(10**15)  # a position


class Health(NamedTuple):
    """For each column: its last reading, how often that has been repeated, and for how many rows it has had none."""

    last_values: Floats
    repeats: Ints
    gaps: Ints
    earlier_values: Floats  # the different reading before the last; NaN if there was none


class Statistic(NamedTuple):
    """A CUSUM statistic, as it stands after some row. All sums are in whole units."""

    value: int = 0
    last_high: int = NEVER  # the last position at which it was at its cap
    calm: int = 0  # the scores since then, added up with no floor
    began: Place | None = None  # the row after it was last at 0
    totals: tuple[int, ...] = ()  # of each pair's scores since then


class Latch(NamedTuple):
    """An alarm that has not cleared."""

    statistic: int  # which of its bank's
    raised: int  # a position
    began: Place


class BankState(NamedTuple):
    """Of the statistics of all taught faults, or of the guard's alone."""

    statistics: tuple[Statistic, ...] = ()
    latches: tuple[Latch, ...] = ()  # the oldest first
    rivals: tuple[Statistic, ...] = ()  # each fault's evidence against the latest alarm's, since that was raised


class OpenBatch(NamedTuple):
    """Rows that wait for their batch to fill."""

    first: Place
    last: Place
    totals: tuple[int, ...]
    kept: tuple[str, ...]  # of its first row


class KeyRows(NamedTuple):
    """Rows that an alarm's reasons rest on, with one entry for each."""

    positions: Ints
    scores: Floats
    values: Floats
    features: Floats  # under a guard with a memory, how much each adds to that guard's statistic

    def take(self, chosen: Ints | Flags) -> KeyRows:
        return KeyRows(self.positions[chosen], self.scores[chosen], self.values[chosen], self.features[chosen])

    @staticmethod
    def joined(parts: list[KeyRows]) -> KeyRows:
        return KeyRows(*map(np.concatenate, zip(*parts, strict=True)))


class Sighting(NamedTuple):
    """One row of a machine."""

    place: Place
    turn: int  # its position among the rows of the whole fleet
    written_at: float | None


@dataclass(slots=True)
class Track:
    name: str = ""  # its value in the group column
    position: int = 0  # how many of its rows have gone by

    # What its features and scores depend on. None until there is something to keep.
    latest_rows: Floats | None = None
    first_rows: Floats | None = None  # its baseline's, as far as they have come
    baseline: Floats | None = None  # once they all have
    health: Health | None = None

    # What the model's rule has made of its scores.
    taught: BankState = field(default_factory=BankState)
    guard: BankState = field(default_factory=BankState)
    batch: OpenBatch | None = None
    key_rows: KeyRows | None = None

    # When it was heard of, if it is a machine of a fleet.
    first_seen: Sighting | None = None
    last_seen: Sighting | None = None
    told_stale: bool = False

    # Of the present run alone.
    last_verdict_alarmed: bool = False
    was_scored: bool = False

    @property
    def in_alarm(self) -> bool:
        return bool(self.taught.latches or self.guard.latches or self.last_verdict_alarmed)
