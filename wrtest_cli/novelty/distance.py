"""A guard that knows only how far a row lies from every sample point. Older models have this kind."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.lfd.nearest import nearest
from wrtest_cli.novelty.protocol import Judgement, without_faults

_FIRST_POINTS = 16


@dataclass(frozen=True)
class DistanceGuard:
    scaling: Scaling
    points: Floats  # scaled
    norm: str
    limit: float
    novel_at: float = 1.0

    def judge(self, rows: Floats, errors: Floats | None = None) -> Judgement:
        """Exact above 1. Below, a few points are enough to show that a row is near."""
        scaled = self.scaling.apply(rows)
        distance = nearest(scaled, self.points[evenly_spaced(len(self.points), _FIRST_POINTS)], self.norm)[0]
        if (far := distance > self.limit).any():
            distance[far] = nearest(scaled[far], self.points, self.norm)[0]
        return without_faults(distance / self.limit)

    def blame(self, rows: Floats) -> Floats:
        scaled = self.scaling.apply(rows)
        return np.abs(scaled - self.points[nearest(scaled, self.points, self.norm)[1]])

    def steepness(self, reach: Floats) -> float:
        return 1 / self.limit
