"""A guide that adds up a row's similarities to landmarks. `ridge.py` fits it."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.guides.similarity import similarities
from wrtest_cli.lfd.nearest import worth_compiling
from wrtest_cli.parallel import blocks_of

_BLOCK = 1 << 15  # similarities at a time: they stay in the processor's cache


@dataclass(frozen=True)
class LandmarkGuide:
    """offset + Σ over views, kinds of similarity and landmarks of weight × similarity(row, landmark).

    A view multiplies each feature by its own factor.
    """

    landmarks: Floats  # landmark × feature
    views: Floats  # view × feature
    weights: Floats  # view × kind × landmark
    offset: float

    def log_ratio(self, rows: Floats) -> Floats:
        add = _add_similarities
        if worth_compiling(10 * len(rows) * self.weights.size):
            from wrtest_cli.guides.landmark_kernels import add_similarities as add
        total = np.full(len(rows), self.offset)
        squares = rows * rows
        for view, weights in zip(self.views**2, self.weights, strict=True):
            columns = np.ascontiguousarray((self.landmarks * view).T)
            row_halves = squares @ view / 2
            landmark_halves = self.landmarks**2 @ view / 2
            for block in self._blocks(rows):
                add(rows[block] @ columns, row_halves[block], landmark_halves, weights, total[block])
        return total

    def pushes(self, rows: Floats, usual: Floats) -> Floats:
        midway = (rows + usual) / 2
        return np.asarray(np.vstack([self.slopes(midway[block]) for block in self._blocks(rows)]) * (usual - rows))

    def slopes(self, rows: Floats) -> Floats:
        """The gradient of the log ratio."""
        total = np.zeros_like(rows)
        for view, (linear, quadratic, *bells) in zip(self.views**2, self.weights, strict=True):
            dots = rows @ (self.landmarks * view).T
            halves = (rows**2 @ view / 2)[:, None] + self.landmarks**2 @ view / 2
            _, _, wide, narrow, sharp = similarities(dots, halves)
            pull = (2 * bells[0] * wide + 8 * bells[1] * narrow + 32 * bells[2] * sharp) * np.sqrt(wide)
            towards = (linear + 2 * quadratic * dots + pull) @ self.landmarks
            total += view * (towards - pull.sum(axis=1)[:, None] * rows)
        return total

    def _blocks(self, rows: Floats) -> list[slice]:
        return blocks_of(len(rows), max(_BLOCK // len(self.landmarks), min(4 * rows.shape[1], 256)))


def _add_similarities(dots: Floats, row_halves: Floats, landmark_halves: Floats, weights: Floats, out: Floats) -> None:
    for values, weight in zip(similarities(dots, row_halves[:, None] + landmark_halves), weights, strict=True):
        out += values @ weight
