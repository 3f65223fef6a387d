"""Put a guide's held-out predictions on the scale of ln(p1/p2), and move its cut as the costs or a cap require."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.lfd.problem import Two

_LEAST_SLOPE = 0.05
_MARGIN = 2.5  # standard deviations of a count


@dataclass(frozen=True)
class Costs:
    """What each kind of error costs, or else a cap on the share of null rows that may alarm."""

    weights: Two
    cap: float | None

    def shift(self, null_log_ratios: Floats) -> float:
        """Under a cap, just enough for held-out null rows to keep it too: the ball may be too small to see to that."""
        if self.cap is None:
            return float(np.log(self.weights[0]) - np.log(self.weights[1]))
        ranked = np.sort(null_log_ratios)
        # As few alarms as keep the upper limit of their interval within the cap.
        rank = int(self.cap * len(ranked) - _MARGIN * np.sqrt(self.cap * len(ranked)))
        rank = max(rank, 0)
        cut = (
            ranked[rank - 1] if rank else min(ranked[0], ranked.mean() + NormalDist().inv_cdf(self.cap) * ranked.std())
        )
        return max(-float(cut), 0.0)


def log_ratio_scale(scores: Floats, signed: Floats) -> tuple[float, float]:
    """Platt scaling: a logistic regression on the one score, with labels softened by one row's worth."""
    mass = np.abs(signed)
    rows = 1 / (mass @ mass)
    design = np.column_stack([scores, np.ones(len(scores))])
    target = 0.5 + np.sign(signed) * rows / (2 * rows + 8)
    prior = np.array([0.05, 1.0]) / rows
    fit = np.zeros(2)  # slope and offset
    for _ in range(15):
        chance = 0.5 + 0.5 * np.tanh(design @ fit / 2)
        curvature = (design.T * (mass * chance * (1 - chance))) @ design + np.diag(prior)
        fit += np.linalg.solve(curvature, design.T @ (mass * (target - chance)) - prior * fit)
    return (float(fit[0]), float(fit[1])) if fit[0] > _LEAST_SLOPE else (_LEAST_SLOPE, 0.0)
