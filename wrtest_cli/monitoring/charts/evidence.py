"""All that one chunk's alarms are decided from. Its rows are in track order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.monitoring.charts.statistic import CusumPath
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.scan.excess import Layout


@dataclass(frozen=True)
class Evidence:
    rows: TrackedRows
    is_scored: Flags
    is_novel: Flags
    excess: Singles  # line × row
    highest: Floats  # of each row's excesses
    stirring: CusumPath  # above 0 while that is not calm, so it knows where a change began
    taught: list[CusumPath]  # of each fault
    steps: Ints  # row × fault: what those add up
    pairs: Ints  # row × pair: the scores, in whole units

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.excess)

    @cached_property
    def by_pace(self) -> Singles:
        return self.layout.by_pace(self.excess)

    @cached_property
    def is_high(self) -> Flags:
        """Fault × row: its statistic is at its threshold."""
        return np.array([path.is_high for path in self.taught], bool).reshape(len(self.taught), len(self.rows))

    @cached_property
    def crossings(self) -> Ints:
        """The rows at which a track with no alarm may get one."""
        return np.flatnonzero((self.highest > 1) | self.is_high.any(axis=0))

    @cached_property
    def pair_sums(self) -> Ints | None:
        """Of the rows before each. None unless there is a name to choose."""
        if len(self.taught) < 2:
            return None
        return np.vstack([np.zeros_like(self.pairs[:1]), np.cumsum(self.pairs, axis=0)])
