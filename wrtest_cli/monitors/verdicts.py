"""What goes into a monitor, and what comes out."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Texts
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.model.detector import Scores

UNDECIDED = -1
UNIT = 10**SCORE_DECIMALS
MOST_WITNESSES = 32


def in_units(scores: Floats) -> Ints:
    """Whole numbers add up exactly, however a stream is cut into pieces. A missing score adds nothing."""
    return np.asarray(np.rint(np.where(np.isnan(scores), 0, scores) * UNIT), np.int64)


@dataclass(frozen=True)
class Stretch:
    """Consecutive rows of one file."""

    file: str
    first_row: int
    rows: Floats
    scores: Scores
    kept: list[Texts]

    @property
    def row_numbers(self) -> Ints:
        return self.first_row + np.arange(len(self.rows))


@dataclass(frozen=True)
class Witnesses:
    """The rows behind each alarm, one alarm after another. An alarm's last row is its most telling."""

    rows: Floats
    novel: Flags
    counts: Ints


@dataclass(frozen=True)
class Verdicts:
    """One entry for each row, or each batch."""

    file: str
    row: Ints  # of a batch, the last
    score: Floats
    decision: Ints
    novel: Ints  # of a batch, how many
    alarm: Flags
    kept: list[Texts]
    witnesses: Witnesses


@dataclass(frozen=True)
class BatchVerdicts(Verdicts):
    first_row: Ints
    short: int  # how many of these batches were too short to alarm


@dataclass(frozen=True)
class CusumVerdicts(Verdicts):
    statistic: Floats
    change_row: Ints  # 0 outside an alarm
    earlier_file: str  # the change began there for the entries marked below, and otherwise in `file`
    began_earlier: Flags


class Monitor(Protocol):
    @property
    def in_alarm(self) -> bool: ...

    def update(self, stretch: Stretch) -> Verdicts | None: ...

    def finish(self) -> Verdicts | None:
        """Whatever was waiting for more rows of a file that has now ended."""
