"""Join each row with the rows before it."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import last_index
from wrtest_cli.features.catalogue import Catalogue
from wrtest_cli.features.step import Described, Step
from wrtest_cli.features.window import Window
from wrtest_cli.stats.windows import delayed


@dataclass(frozen=True)
class Lags(Step):
    """The row itself first, then the older ones."""

    count: int

    @property
    def memory(self) -> int:
        return self.count - 1

    @property
    def options(self) -> dict[str, int]:
        return {"lags": self.count}

    def catalogue(self, before: Catalogue) -> Catalogue:
        return Catalogue.joined([before] * self.count)

    def apply(self, before: Described, window: Window) -> Described:
        good_run = np.arange(len(window)) - last_index(~before.scorable)
        joined = np.hstack([delayed(before.features, age) for age in range(self.count)])
        return Described(joined, good_run >= self.count)
