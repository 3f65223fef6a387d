"""What a chart makes of scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Texts
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.monitoring.places import Place, Places
from wrtest_cli.monitoring.track import Clue

UNDECIDED = -1
UNIT = 10**SCORE_DECIMALS


def in_units(scores: Floats) -> Ints:
    """Whole numbers add up exactly, however a stream is cut into pieces. A missing score adds nothing."""
    return np.asarray(np.rint(np.where(np.isnan(scores), 0, scores) * UNIT), np.int64)


@dataclass(frozen=True)
class Changes:
    """Alarms that began, or that cleared, in the order of their entries."""

    entries: Ints
    decisions: Ints
    began: Sequence[Place] | None  # None where each is one row's own
    clues: Sequence[Sequence[Clue]] = ()  # for each, where the scan raised some

    def __len__(self) -> int:
        return len(self.entries)


@dataclass(frozen=True)
class Verdicts:
    """One entry for each row, or for each batch, in the table's order."""

    places: Places  # of a batch, its last row's
    score: Floats
    decision: Ints
    novel: Ints  # of a batch, how many
    kept: Sequence[Texts]
    alarms: Changes

    def __len__(self) -> int:
        return len(self.places)

    @property
    def alarm(self) -> Flags:
        flags = np.zeros(len(self), bool)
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
