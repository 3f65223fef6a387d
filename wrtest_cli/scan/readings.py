"""What the scan takes in."""

from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, Ints, last_index

_LONGEST_BREAK = 20  # usual steps from row to row. Machines that take turns leave breaks too


class Readings(NamedTuple):
    """Consecutive rows of one recording after another."""

    features: Floats  # row × feature, with NaN for gaps
    ages: Ints | None  # how many rows of its own recording stand before each; None if they are one
    unlikeness: Floats | None = None  # to every sample, where the model has a guard of rows
    errors: Floats | None = None  # how far rounding may have moved each feature

    def part(self, rows: slice) -> Readings:
        return Readings(
            features=self.features[rows],
            ages=None if self.ages is None else np.minimum(self.ages[rows], np.arange(rows.stop - rows.start)),
            unlikeness=None if self.unlikeness is None else self.unlikeness[rows],
            errors=None if self.errors is None else self.errors[rows],
        )

    @staticmethod
    def joined(parts: list[Readings]) -> Readings:
        ages = [np.arange(len(part.features)) if part.ages is None else part.ages for part in parts]
        unlikeness = [part.unlikeness for part in parts if part.unlikeness is not None]
        return Readings(
            features=np.vstack([part.features for part in parts]),
            ages=np.concatenate(ages),
            unlikeness=np.concatenate(unlikeness) if unlikeness else None,
        )


def ages_in_runs(recordings: Ints, rows: Ints) -> Ints:
    """For chosen rows of some recordings: how many stand before each, with no long stretch left out between."""
    steps = np.diff(rows, prepend=rows[0])
    longest = _LONGEST_BREAK * max(float(np.median(steps)), 1)
    starts = (np.diff(recordings, prepend=-1) != 0) | (steps < 0) | (steps > longest)
    return np.arange(len(rows)) - last_index(starts)
