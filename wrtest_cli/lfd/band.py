"""The certified band: at every point of R^d, the scores that keep the certificate true."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.lfd.nearest import cheapest
from wrtest_cli.lfd.problem import Certificate, Problem

SCORE_DECIMALS = 8
SCORE_STEP = 10.0**-SCORE_DECIMALS
_CLEAR = 1e-4  # of a score, far more than rounding


@dataclass(frozen=True)
class Band:
    low: Floats
    high: Floats

    @property
    def midpoint(self) -> Floats:
        return (self.low + self.high) / 2


def band_at(queries: Floats, problem: Problem, certificate: Certificate) -> Band:
    """The lowest and highest score whose two losses stay under A(ω) and B(ω)."""
    return Band(low=-_end(queries, problem, certificate, 0), high=_end(queries, problem, certificate, 1))


def within_band(scores: Floats, queries: Floats, problem: Problem, certificate: Certificate) -> Floats:
    """The scores, cut to the band. An end need not be found where it lies beyond the score."""
    low = -_end(queries, problem, certificate, 0, enough=-scores + _CLEAR)
    high = _end(queries, problem, certificate, 1, enough=scores + _CLEAR)
    return np.where(scores < low, low, np.minimum(scores, high))


def _end(
    queries: Floats, problem: Problem, certificate: Certificate, side: int, enough: Floats | None = None
) -> Floats:
    """How far a score may go against one sample. An answer above `enough` may be cut to it."""
    loss = problem.loss
    allowed, _ = cheapest(
        queries,
        problem.samples[side].points,
        problem.norm,
        certificate.ceilings[problem.spans[side]],
        float(certificate.prices[side]),
        None if enough is None else loss.value(enough),
    )
    return np.asarray(np.clip(loss.inverse(allowed), -loss.score_limit, loss.score_limit))
