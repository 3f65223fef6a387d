"""What a kind of guard must offer. It judges each row alone, and sees features with their gaps: row × feature.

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

    def take(self, chosen: Ints | slice) -> Judgement:
        return Judgement(self.to_null[chosen], self.to_all[chosen], self.like_fault[chosen])


def without_faults(unlikeness: Floats) -> Judgement:
    return Judgement(unlikeness, unlikeness, np.zeros(len(unlikeness), np.int64))


class Guard(Protocol):
    @property
    def novel_at(self) -> float:
        """A row whose unlikeness is above this is novel."""

    def judge(self, rows: Floats, errors: Floats | None = None) -> Judgement:
        """`errors` says how far rounding may have moved the encoded features. It only ever lowers an unlikeness."""

    def blame(self, rows: Floats) -> Floats:
        """Row × feature: how much each adds to the row's unlikeness to the null."""

    def steepness(self, reach: Floats) -> float:
        """The most that the unlikeness to the null can grow for a move of `reach` times a vector of length 1."""
