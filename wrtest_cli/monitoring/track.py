"""All that is remembered of one recording. It is plain data: each stage of the monitor keeps its own part here."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.monitoring.places import Place

NEVER = -(10**15)  # a position
UNNAMED = 0  # the decision of an alarm that is not yet told
_NO_LINES = np.zeros(0)


class Health(NamedTuple):
    """For each column: its last reading, how often that has been repeated, and for how many rows it has had none."""

    last_values: Floats
    repeats: Ints
    gaps: Ints
    earlier_values: Floats  # the different reading before the last; NaN if there was none


class Statistic(NamedTuple):
    """A CUSUM statistic, as it stands after some row. All sums are in whole units."""

    value: int = 0
    began: Place | None = None  # the row after it was last at 0
    totals: tuple[int, ...] = ()  # of each pair's scores since then


class Clue(NamedTuple):
    """One of the encoded features that set the scan off."""

    feature: int
    blame: float
    value: float  # of its column, in that row
    is_tie: bool  # it is unusual mainly given the other features


class Testimony(NamedTuple):
    """What one of an alarm's witnesses has shown. `charts/clearing.py` says who they are."""

    peak: float
    sure: int = 0  # rows in which the fault was beyond doubt
    over: int = 0  # rows over its limit, since the latest of those
    doubts: int = 0  # and rows neither over nor calm
    calm: int = 0  # the latest rows in a run


@dataclass(slots=True, eq=False)
class Alarm:
    """One that has not cleared."""

    decision: int
    began: Place
    slots: list[int]  # of the scan, that it accounts for
    clues: list[Clue]  # the strongest first
    # While it waits for its name: the positions at which it began to and must stop, and the evidence meanwhile.
    opened: int = NEVER
    due: int = NEVER
    votes: list[int] = field(default_factory=list)  # the sums of each fault's steps, then of each pair's scores
    reached: list[float] = field(default_factory=list)  # the highest excess of each slot
    first_rows_outside: int = 0  # while it settled: those in which its features lay well outside the normal rows
    # Once it has settled.
    lead: int | None = None  # its strongest slot
    testimonies: list[Testimony] = field(default_factory=list)
    quiet: int = 0  # a count of quiet rows, which clears it at `hold`
    patience: int = 1  # how many times the usual rows it takes to clear
    hold: int = 0
    calm_rows: int = 0  # that clear it, if it is plain


class Lapse(NamedTuple):
    """The latest alarm to clear that may have been cleared too soon: a faint one, or one of a few wild rows."""

    feature: int
    was_plain: bool
    patience: int
    position: int


@dataclass(slots=True)
class Alarms:
    """Of one track under a CUSUM."""

    standing: list[Alarm] = field(default_factory=list)  # the oldest first
    raised: int = NEVER  # the positions of the latest alarm, and of the latest clearing
    cleared: int = NEVER
    lapse: Lapse | None = None
    # While any stands:
    bars: Floats = field(default_factory=lambda: _NO_LINES)  # for each line of the scan, the excess that is news
    seen: Floats = field(default_factory=lambda: _NO_LINES)  # and its highest since the last review
    rivals: list[int] = field(default_factory=list)  # each fault's evidence against the latest taught alarm's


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
    features: Floats  # where a scan stands in for the guard, each one's blame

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
    taught: tuple[Statistic, ...] = ()  # of each fault
    stirring: Statistic = field(default_factory=Statistic)  # above 0 while the scan is not calm
    alarms: Alarms = field(default_factory=Alarms)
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
        return self.last_verdict_alarmed or any(alarm.decision != UNNAMED for alarm in self.alarms.standing)
