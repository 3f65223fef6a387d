"""The worst share of wrong decisions over a ball. See "The certified bound" in docs/method.md.

A sample point's *clearance* is how far it must travel before its decision can be wrong. An adversary with a budget of
one radius moves the points of least clearance first, and the last one in part: a fractional knapsack.
"""

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.lfd.band import SCORE_STEP
from wrtest_cli.lfd.problem import Certificate, Problem

_FAR = 1e150  # stands for a clearance without end, and keeps sums finite


def band_clearance(problem: Problem, certificate: Certificate, side: int, cut: float = 0.0) -> Floats:
    """For each point of one sample: the distance within which the band keeps its score on its own side of `cut`."""
    signed_cut = cut if side else -cut
    loss_at_cut = problem.loss.value(np.array(min(signed_cut, 500.0) - SCORE_STEP))  # printed scores are rounded
    room = np.maximum(loss_at_cut - certificate.ceilings[problem.spans[side]], 0)
    return np.minimum(room, _FAR) / max(float(certificate.prices[side]), 1 / _FAR)


def worst_error(clearance: Floats, mass: Floats, radius: float) -> float:
    spent, moved = _cheapest_first(clearance, mass)
    whole = int(np.searchsorted(spent, radius, side="right")) - 1
    if whole == len(mass):
        return 1.0
    part = (radius - spent[whole]) / (spent[whole + 1] - spent[whole])
    return min(float(moved[whole] + part * (moved[whole + 1] - moved[whole])), 1.0)


def covering_radius(clearance: Floats, mass: Floats, error: float) -> float:
    """The least radius at which the worst error reaches `error`."""
    spent, moved = _cheapest_first(clearance, mass)
    return float(np.interp(error, moved, spent))


def _cheapest_first(clearance: Floats, mass: Floats) -> tuple[Floats, Floats]:
    """The budget spent and the mass moved, before each point and after the last."""
    order = np.argsort(clearance, kind="stable")
    spent = np.cumsum(mass[order] * np.minimum(clearance[order], _FAR))
    return np.append(0.0, spent), np.append(0.0, np.cumsum(mass[order]))
