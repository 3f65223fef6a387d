"""The paper's rule for the radius."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.lfd.distance import transport_cost
from wrtest_cli.lfd.problem import Empirical
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress
from wrtest_cli.training.options import Radii

_Z_ONE_SIDED = 1.645  # the one-sided 95% point of a normal distribution
_PRECISION = 0.03


def bootstrap_radii(null: Empirical, sizes: Sequence[int], norm: str, seed: int, progress: Progress) -> Radii:
    """Radii that add up to the 95% point of W1 between two resamples of the null, of the samples' own sizes."""
    if len(sizes) == 1:
        return bootstrap_radii(null, [*sizes, *sizes], norm, seed, progress)[:1]
    rng = np.random.default_rng(seed)
    draws = int(np.clip(8000 // len(null), 4, 24))  # the distance varies less as samples grow
    totals = {}
    for size in dict.fromkeys(sizes[1:]):
        surpluses = (
            rng.multinomial(sizes[0], null.mass) / sizes[0] - rng.multinomial(size, null.mass) / size
            for _ in range(draws)
        )
        distances: list[float] = []
        for distance in imap(lambda surplus: transport_cost(null.points, surplus, norm, _PRECISION), surpluses):
            distances.append(distance)
            progress("Resampling for the radius", len(distances) / draws)
        totals[size] = float(np.mean(distances) + _Z_ONE_SIDED * np.std(distances, ddof=1))
    return _shared_out(totals, sizes)


def _shared_out(totals: dict[int, float], sizes: Sequence[int]) -> Radii:
    """Each sample's share goes as 1/√rows, so the smaller takes more."""
    faults = [totals[size] / (1 + (size / sizes[0]) ** 0.5) for size in sizes[1:]]
    return min(totals[size] - radius for size, radius in zip(sizes[1:], faults, strict=True)), *faults
