"""What goes into a monitor, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Texts
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.model.scores import Scores

UNDECIDED = -1
UNIT = 10**SCORE_DECIMALS


def in_units(scores: Floats) -> Ints:
    """Whole numbers add up exactly, however a stream is cut into pieces. A missing score adds nothing."""
    return np.asarray(np.rint(np.where(np.isnan(scores), 0, scores) * UNIT), np.int64)


class Place(NamedTuple):
    """Where a row is. A monitor looks at the position alone, and hands the rest back as it got it."""

    position: int  # in the whole stream, from 0
    file: str
    row: int
    time: str


@dataclass(frozen=True)
class Stretch:
    """Consecutive rows of one file."""

    scores: Scores
    position: int = 0  # of the first
    file: str = ""
    first_row: int = 1
    times: Texts | None = None
    kept: Sequence[Texts] = ()

    def __len__(self) -> int:
        return len(self.scores)

    def place(self, at: int) -> Place:
        time = "" if self.times is None else self.times[at].strip()
        return Place(self.position + at, self.file, self.first_row + at, time)


@dataclass(frozen=True)
class Changes:
    """Alarms that began, or that cleared, in the order of their entries."""

    entries: Ints
    decisions: Ints
    began: Sequence[Place] | None  # None where each is one row's own

    def __len__(self) -> int:
        return len(self.entries)


@dataclass(frozen=True)
class Verdicts:
    """One entry for each row, or for each batch. The first three arrays are of a batch's last row."""

    file: str
    position: Ints
    row: Ints
    times: Texts | None
    score: Floats
    decision: Ints
    novel: Ints  # of a batch, how many
    kept: Sequence[Texts]
    alarms: Changes

    @property
    def alarm(self) -> Flags:
        flags = np.zeros(len(self.row), bool)
        flags[self.alarms.entries] = True
        return flags


@dataclass(frozen=True)
class BatchVerdicts(Verdicts):
    first_row: Ints
    short: int  # how many of these batches had fewer rows than the rule's


@dataclass(frozen=True)
class CusumVerdicts(Verdicts):
    statistic: Floats
    onsets: Sequence[Place]
    onset: Ints  # for each row: which of those its alarm began at, or −1 outside an alarm
    cleared: Changes


class Monitor(Protocol):
    @property
    def in_alarm(self) -> bool: ...

    @property
    def open_since(self) -> int | None:
        """The position of the earliest row that a later alarm may rest on."""

    def update(self, stretch: Stretch) -> Verdicts | None: ...

    def finish(self) -> Verdicts | None:
        """Whatever was waiting for more rows of a file that has now ended."""
