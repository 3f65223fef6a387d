"""Rows unlike anything that the model has seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.lfd.nearest import nearest
from wrtest_cli.lfd.problem import Sample


@dataclass(frozen=True)
class Novelty:
    distance: float  # a row further than this from every sample point is novel
    constant_columns: Ints  # and so is one that differs where the samples never did
    constant_values: Floats

    def flags(self, rows: Floats, scaled: Floats, reach: Floats, samples: Sequence[Sample], norm: str) -> Flags:
        """`reach` bounds each row's distance to the samples, which spares most rows the search."""
        far = np.flatnonzero(reach > self.distance)
        for sample in samples:
            if len(far):
                far = far[nearest(scaled[far], sample.points, norm)[0] > self.distance]
        novel: Flags = np.any(rows[:, self.constant_columns] != self.constant_values, axis=1)
        novel[far] = True
        return novel
