"""The guide: an estimate of ln(w1·p1 / w2·p2), which picks the score wherever the band leaves a choice."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.guides.similarity import similarities
from wrtest_cli.lfd.losses import Loss
from wrtest_cli.lfd.nearest import worth_compiling

_SOFT_LIMIT = 4.0  # standard deviations that no squashed value exceeds
_BLOCK = 1 << 15
_DECIMALS = 5  # far coarser than the rounding errors, which differ with the number of rows scored together
_LARGEST_LOG_RATIO = 12.0
_HINGE_LOG_RATIO = 4.0


@dataclass(frozen=True)
class Squash:
    """Standardise, then bend large values towards a limit, so that no one cell can outweigh a row."""

    centre: Floats
    gain: Floats  # 0 for a constant column

    def apply(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            standard = np.clip((rows - self.centre) * self.gain, -1e6, 1e6)
        standard /= np.sqrt(1 + standard * standard / _SOFT_LIMIT**2)
        return standard


@dataclass(frozen=True)
class Guide:
    """offset + Σ over views, kinds of similarity and landmarks of weight × similarity(row, landmark).

    A view multiplies each squashed column by its own factor.
    """

    squash: Squash
    landmarks: Floats  # squashed
    views: Floats  # view × column
    weights: Floats  # view × kind × landmark
    offset: float

    def log_ratio(self, rows: Floats) -> Floats:
        squashed, total = self.squash.apply(rows), np.full(len(rows), self.offset)
        add = _add_similarities
        if worth_compiling(10 * len(rows) * self.weights.size):
            from wrtest_cli.guides.kernel_kernels import add_similarities as add
        step, squares = max(_BLOCK // len(self.landmarks), min(rows.shape[1], 256)), squashed * squashed
        for view, weights in zip(self.views**2, self.weights, strict=True):
            columns = np.ascontiguousarray((self.landmarks * view).T)
            row_halves, landmark_halves = squares @ view / 2, self.landmarks**2 @ view / 2
            for start in range(0, len(rows), step):
                block = slice(start, start + step)
                add(squashed[block] @ columns, row_halves[block], landmark_halves, weights, total[block])
        return total

    def score(self, rows: Floats, loss: Loss) -> Floats:
        """On the loss's scale."""
        log_ratio = np.clip(self.log_ratio(rows), -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO).round(_DECIMALS)
        # The hinge's own φ*, a sign, would waste the evidence that a CUSUM adds up.
        return np.tanh(log_ratio / _HINGE_LOG_RATIO) if loss.is_linear else loss.score(log_ratio)

    def slopes(self, squashed: Floats) -> Floats:
        """The gradient of the log ratio in the squashed columns."""
        total = np.zeros_like(squashed)
        for view, (linear, quadratic, *bells) in zip(self.views**2, self.weights, strict=True):
            dots = squashed @ (self.landmarks * view).T
            halves = (squashed**2 @ view / 2)[:, None] + self.landmarks**2 @ view / 2
            _, _, wide, narrow, sharp = similarities(dots, halves)
            pull = (2 * bells[0] * wide + 8 * bells[1] * narrow + 32 * bells[2] * sharp) * np.sqrt(wide)
            towards = (linear + 2 * quadratic * dots + pull) @ self.landmarks
            total += view * (towards - pull.sum(axis=1)[:, None] * squashed)
        return total


def _add_similarities(dots: Floats, row_halves: Floats, landmark_halves: Floats, weights: Floats, out: Floats) -> None:
    for values, weight in zip(similarities(dots, row_halves[:, None] + landmark_halves), weights, strict=True):
        out += values @ weight
