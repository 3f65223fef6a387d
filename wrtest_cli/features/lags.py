"""Join each row with the rows before it."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.features.catalogue import Catalogue
from wrtest_cli.stats.windows import delayed


@dataclass(frozen=True)
class Lags:
    """The row itself first, then the older ones. With a count of 1, rows stand alone."""

    count: int = 1

    @property
    def memory(self) -> int:
        return self.count - 1

    @property
    def options(self) -> dict[str, int]:
        return {"lags": self.count}

    def catalogue(self, encoded: Catalogue) -> Catalogue:
        return Catalogue.joined([encoded] * self.count)

    def scopes(self, encoded: Catalogue) -> list[Ints]:
        return [np.arange(len(encoded) * self.count)]

    def describe(self, encoded: Floats, present: Flags) -> tuple[Floats, Flags]:
        if self.count == 1:
            return encoded, present
        rows = np.arange(len(present))
        last_absent = np.maximum.accumulate(np.where(present, -1, rows))
        return np.hstack([delayed(encoded, age) for age in range(self.count)]), rows - last_absent >= self.count
