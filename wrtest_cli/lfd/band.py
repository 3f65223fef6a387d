"""The certified band: at every point of R^d, the scores that keep the certificate true."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.lfd.nearest import cheapest
from wrtest_cli.lfd.problem import Certificate, Problem

SCORE_DECIMALS = 8
SCORE_STEP = 10.0**-SCORE_DECIMALS


@dataclass(frozen=True)
class Band:
    low: Floats
    high: Floats
    reach: Floats  # the distance to some sample point, so never less than that to the nearest

    @property
    def midpoint(self) -> Floats:
        return (self.low + self.high) / 2


def band_at(queries: Floats, problem: Problem, certificate: Certificate) -> Band:
    """The lowest and highest score whose two losses stay under A(ω) and B(ω)."""
    loss, limits, reach = problem.loss, [], np.full(len(queries), np.inf)
    for sample, span, price in zip(problem.samples, problem.spans, certificate.prices, strict=True):
        ceilings = certificate.ceilings[span]
        allowed, anchor = cheapest(queries, sample.points, problem.norm, ceilings, float(price))
        limits.append(np.clip(loss.inverse(allowed), -loss.score_limit, loss.score_limit))
        if price > 0:
            reach = np.minimum(reach, (allowed * (1 + 1e-12) - ceilings[anchor]) / price)
    return Band(-limits[0], limits[1], reach)
