"""The kinds of feature that describe a row by the rows before it."""

from typing import Protocol

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.features.catalogue import Catalogue


class Context(Protocol):
    @property
    def memory(self) -> int:
        """How many earlier rows a row's features depend on."""

    @property
    def options(self) -> dict[str, int]:
        """How a user asks for it."""

    def catalogue(self, encoded: Catalogue) -> Catalogue: ...

    def scopes(self, encoded: Catalogue) -> list[Ints]:
        """Subsets of the features, each of which the guide should try by itself."""

    def describe(self, encoded: Floats, present: Flags) -> tuple[Floats, Flags]:
        """For consecutive rows: their features, and which rows have enough of a past to be scored."""
