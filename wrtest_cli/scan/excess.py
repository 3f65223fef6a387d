"""What the scan says of some rows: how far its channels go, as shares of their limits. Above 1 is a crossing.

Channels that share a cause share a *slot*: a feature's level and its value given its past; its value given the other
features; and, last, the guard's word on the whole row. Windows of about one length share a *pace*.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wrtest_cli.arrays import Flags, Floats, Ints, Singles

SUDDEN, QUICK, SLOW = range(3)
PACE_ROWS = (4, 16, 64)  # the longest window of each
PACES = len(PACE_ROWS)
CALM = 0.65  # normal rows pass this about once in a few hundred
OUTSIDE = 1.5  # times the normal rows' edge. A feature that wanders has wide limits, but out there it has moved
FAR = 1e6  # a level beyond its fence counts this many times, so that getting there is a leap however slow the way
_FAILED_SENSOR = 2.0  # the excess of a stuck sensor, or of a level that should not exist: a plain fault
_INNOCENCE = 0.25  # a broken tie shows in all its features. Their own excess, plus this, says which one moved


@dataclass(frozen=True)
class Layout:
    """Excesses are kept as a table of line × row. Its lines are each pace's slots, and then each feature's level."""

    features: int

    @property
    def slots(self) -> int:
        return 2 * self.features + 1

    @property
    def lines(self) -> int:
        return PACES * self.slots + self.features

    @staticmethod
    def of(table: Singles | Floats) -> Layout:
        return Layout((len(table) - PACES) // (2 * PACES + 1))

    def blank(self, rows: int) -> Singles:
        table = np.zeros((self.lines, rows), np.float32)
        self.levels(table)[:] = np.nan
        return table

    def by_pace[Kind: np.generic](self, table: NDArray[Kind]) -> NDArray[Kind]:
        """Pace × slot × row, as a view."""
        return table[: PACES * self.slots].reshape(PACES, self.slots, *table.shape[1:])

    def levels[Kind: np.generic](self, table: NDArray[Kind]) -> NDArray[Kind]:
        """Feature × row, as a view: the excess of each single row's level, or NaN for a gap."""
        return table[PACES * self.slots :]

    @cached_property
    def slot_features(self) -> Ints:
        """−1 for the whole row's."""
        return np.append(np.tile(np.arange(self.features), 2), -1)

    def highest(self, table: Singles) -> Floats:
        return np.asarray(table[: PACES * self.slots].max(axis=0), float)

    def mark_failed(self, table: Singles, failed: Flags) -> None:
        """`failed` is row × feature."""
        own = self.by_pace(table)[SUDDEN, : self.features]
        np.maximum(own, _FAILED_SENSOR * failed.T, out=own)

    def blame(self, by_slot: Floats) -> Floats:
        """From the excess of each slot, along the first axis, to each feature's part in it."""
        own, others = by_slot[: self.features], by_slot[self.features : -1]
        return np.asarray((np.maximum(own, others) * (own + _INNOCENCE)) ** 2)
