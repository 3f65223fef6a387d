"""The four losses of the paper's Table 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats

LN2 = float(np.log(2))
TINY = 1e-300
EXP, LOGISTIC, SQUARED_HINGE, HINGE = range(4)


@dataclass(frozen=True)
class Loss:
    name: str
    code: int  # selects the loss inside compiled kernels
    divergence: str  # the one that this loss's LFDs minimise
    score_limit: float  # no score beyond it is ever useful
    value: Callable[[Floats], Floats]  # ℓ(t)
    inverse: Callable[[Floats], Floats]  # the largest t with ℓ(t) ≤ a
    overlap: Callable[[Floats, Floats], Floats]  # (a + b) ψ(a / (a + b))
    score: Callable[[Floats], Floats]  # φ where ln(p1/p2) takes the given value

    @property
    def is_linear(self) -> bool:
        return self.code == HINGE

    def psi(self, p: float) -> float:
        return float(self.overlap(np.array(p), np.array(1 - p)))

    def __reduce__(self) -> tuple[Callable[[str], Loss], tuple[str]]:
        """Pickled by name, since its functions cannot be."""
        return _named, (self.name,)


def _named(name: str) -> Loss:
    return LOSSES[name]


def _logistic_inverse(a: Floats) -> Floats:
    nats = np.maximum(a, TINY) * LN2
    return nats + np.log(-np.expm1(-nats))


def _logistic_overlap(a: Floats, b: Floats) -> Floats:
    total = a + b + TINY
    bits: Floats = -a * np.log2(a / total + TINY) - b * np.log2(b / total + TINY)
    return bits


LOSSES = {
    loss.name: loss
    for loss in (
        Loss(
            name="hinge",
            code=HINGE,
            divergence="tv",
            score_limit=1.0,
            value=lambda t: np.maximum(1 + t, 0),
            inverse=lambda a: a - 1,
            overlap=lambda a, b: 2 * np.minimum(a, b),
            score=np.sign,
        ),
        Loss(
            name="exp",
            code=EXP,
            divergence="hellinger2",
            score_limit=np.inf,
            value=np.exp,
            inverse=lambda a: np.log(np.maximum(a, TINY)),
            overlap=lambda a, b: 2 * np.sqrt(a * b),
            score=lambda log_ratio: log_ratio / 2,
        ),
        Loss(
            name="logistic",
            code=LOGISTIC,
            divergence="js",
            score_limit=np.inf,
            value=lambda t: np.logaddexp(0, t) / LN2,
            inverse=_logistic_inverse,
            overlap=_logistic_overlap,
            score=lambda log_ratio: log_ratio,
        ),
        Loss(
            name="squared-hinge",
            code=SQUARED_HINGE,
            divergence="chi2",
            score_limit=1.0,
            value=lambda t: np.maximum(1 + t, 0) ** 2,
            inverse=lambda a: np.sqrt(np.maximum(a, 0)) - 1,
            overlap=lambda a, b: 4 * a * b / (a + b + TINY),
            score=lambda log_ratio: np.tanh(log_ratio / 2),
        ),
    )
}


def divergences(p1: Floats, p2: Floats) -> dict[str, float]:
    """Each loss's divergence between two distributions: 0 for equal ones, 1 for disjoint ones."""
    return {loss.divergence: max(0.0, 1 - float(loss.overlap(p1, p2).sum()) / 2) for loss in LOSSES.values()}
