"""What a kind of guard must offer. It sees features with their gaps: row × feature.

A guard gives each row an *unlikeness*: about 1 at the edge of what its samples showed, and more beyond.
"""

from typing import NamedTuple, Protocol

import numpy as np

from wrtest_cli.arrays import Floats, Ints


class Judgement(NamedTuple):
    """One entry for each row."""

    to_null: Floats  # its unlikeness to the null
    to_all: Floats  # to the null and every taught fault
    like_fault: Ints  # where it is unlike the null, but like a taught fault: that hypothesis. Else 0


def without_faults(unlikeness: Floats) -> Judgement:
    return Judgement(unlikeness, unlikeness, np.zeros(len(unlikeness), np.int64))


class Guard(Protocol):
    @property
    def memory(self) -> int:
        """How many earlier rows an unlikeness depends on. If any, the rows given must be consecutive.

        Where they are several recordings, `ages` says how many rows of its own stand before each.
        """

    @property
    def novel_at(self) -> float:
        """A row whose unlikeness is above this is novel."""

    def judge(self, rows: Floats, ages: Ints | None = None) -> Judgement: ...

    def blame(self, rows: Floats, ages: Ints | None = None) -> Floats:
        """Row × feature: how much each adds to the row's unlikeness to the null."""

    def steepness(self, reach: Floats) -> float:
        """The most that the unlikeness to the null can grow for a move of `reach` times a vector of length 1."""
