"""The paper's bootstrap radius, and the ladder of radii below it that `auto` chooses from."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.features.scaling import Scaling, tamed
from wrtest_cli.lfd.distance import transport_cost, wasserstein
from wrtest_cli.lfd.problem import Sample, merge_repeats
from wrtest_cli.model.detector import pairs_of
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress

Radii = tuple[float, ...]

RUNGS = 6
_Z_ONE_SIDED = 1.645  # the one-sided 95% point of a normal distribution
_PRECISION = 0.03
_LARGEST_SHARE = 0.5  # of the distance between two samples: nearer to overlap, the band is too narrow to follow them


def tamed_samples(samples: Sequence[Floats], scaling: Scaling) -> list[Sample]:
    """One wild value would otherwise set every distance."""
    return [merge_repeats(scaling.apply(rows))[0] for rows in tamed(samples)]


def bootstrap_radii(null: Sample, sizes: Sequence[int], norm: str, seed: int, progress: Progress) -> Radii:
    """Radii that add up to the 95% point of W1 between two resamples of the null, of the samples' own sizes."""
    rng = np.random.default_rng(seed)
    draws = int(np.clip(20_000 // len(null), 6, 24))  # the distance varies less as samples grow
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


def pair_distances(samples: Sequence[Sample], norm: str, precision: float = _PRECISION) -> list[float]:
    return [wasserstein(samples[k], samples[m], norm, precision) for k, m in pairs_of(len(samples))]


def ladder(top: Radii, distances: Sequence[float]) -> list[Radii]:
    """`top` and its halvings, from the first that separates every pair well."""
    if min(top) <= 0:  # the null has no spread
        top = (min(distances) / 4 or 1.0,) * len(top)
    excess = max(
        (top[k] + top[m]) / (_LARGEST_SHARE * distance) if distance else 1.0
        for (k, m), distance in zip(pairs_of(len(top)), distances, strict=True)
    )
    first = max(0, int(np.ceil(np.log2(excess))))
    return [tuple(radius / 2**rung for radius in top) for rung in range(first, first + RUNGS)]
