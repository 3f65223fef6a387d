"""The guide of one pair of hypotheses: an estimate of ln(w1·p1 / w2·p2), summed from guides of several kinds."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.guides.protocol import Guide
from wrtest_cli.lfd.losses import Loss

_SOFT_LIMIT = 4.0  # standard deviations that no squashed value exceeds
_DECIMALS = 5  # far coarser than the rounding errors, which differ with the number of rows scored together
_LARGEST_LOG_RATIO = 12.0


@dataclass(frozen=True)
class Squash:
    """Standardise, then bend large values towards a limit, so that no one cell can outweigh a row."""

    centre: Floats
    gain: Floats  # 0 for a constant feature

    def apply(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            standard = rows - self.centre
            standard *= self.gain
        np.clip(standard, -1e6, 1e6, out=standard)
        divisor = standard * standard
        divisor *= 1 / _SOFT_LIMIT**2
        divisor += 1
        standard /= np.sqrt(divisor, out=divisor)
        return standard


def fit_squash(first: Floats, second: Floats, fixed_spreads: Floats | None = None) -> Squash:
    scaling = fit_scaling([first, second], "standard", fixed_spreads)
    varies = (first != first[0]).any(axis=0) | (second != first[0]).any(axis=0)
    return Squash(scaling.centre, varies / scaling.spread)


def in_scope(rows: Floats, scope: Ints) -> Floats:
    return rows if len(scope) == rows.shape[1] else rows.take(scope, axis=1)


@dataclass(frozen=True)
class Part:
    scope: Ints  # the features that it sees
    guide: Guide


@dataclass(frozen=True)
class Blend:
    squash: Squash
    parts: tuple[Part, ...]
    offset: float
    hinge_unit: float  # the hinge's score is tanh(log ratio / this)

    def log_ratio(self, rows: Floats) -> Floats:
        squashed = self.squash.apply(rows)
        total = np.full(len(rows), self.offset)
        for part in self.parts:
            total += part.guide.log_ratio(in_scope(squashed, part.scope))
        return total

    def score(self, rows: Floats, loss: Loss) -> Floats:
        """On the loss's scale."""
        log_ratio = np.clip(self.log_ratio(rows), -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO).round(_DECIMALS)
        # The hinge's own φ*, a sign, would waste the evidence that a CUSUM adds up.
        return np.tanh(log_ratio / self.hinge_unit) if loss.is_linear else loss.score(log_ratio)

    def pushes(self, rows: Floats, usual: Floats) -> Floats:
        """Row × feature: how far each moves the log ratio towards the second hypothesis, from the `usual` row."""
        squashed = self.squash.apply(rows)
        start = self.squash.apply(usual)
        total = np.zeros_like(squashed)
        for part in self.parts:
            total[:, part.scope] += part.guide.pushes(in_scope(squashed, part.scope), start[part.scope])
        return total
