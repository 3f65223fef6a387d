"""What a kind of guard must offer. It sees features with their gaps: row × feature.

A guard gives each row an *unlikeness*: about 1 at the edge of what its samples showed, and more beyond.
"""

from typing import Protocol

from wrtest_cli.arrays import Flags, Floats


class Guard(Protocol):
    @property
    def memory(self) -> int:
        """How many earlier rows an unlikeness depends on. If any, the rows given must be consecutive."""

    @property
    def novel_at(self) -> float:
        """A row whose unlikeness is above this is novel."""

    def unlikeness(self, rows: Floats, suspected: Flags) -> Floats:
        """To the null, and to each taught fault that the row is `suspected` of (row × fault)."""

    def blame(self, rows: Floats) -> Floats:
        """Row × feature: how much each adds to the row's unlikeness to the null."""

    def steepness(self, reach: Floats) -> float:
        """The most that the unlikeness to the null can grow for a move of `reach` times a vector of length 1."""
