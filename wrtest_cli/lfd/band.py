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


def band_at(queries: Floats, problem: Problem, certificate: Certificate, around: Floats | None = None) -> Band:
    """The lowest and highest score whose two losses stay under A(ω) and B(ω).

    With scores `around`, an end that does not bind may be drawn in towards them, which is quicker to find.
    """
    loss = problem.loss
    limits = []
    for sample, span, price, sign in zip(problem.samples, problem.spans, certificate.prices, (-1, 1), strict=True):
        enough = None if around is None else loss.value(sign * around + _CLEAR)
        allowed, _ = cheapest(queries, sample.points, problem.norm, certificate.ceilings[span], float(price), enough)
        limits.append(np.clip(loss.inverse(allowed), -loss.score_limit, loss.score_limit))
    return Band(low=-limits[0], high=limits[1])
