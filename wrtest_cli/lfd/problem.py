"""The minimax problem and the shapes of its answer."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from wrtest_cli.arrays import Floats, Ints, distinct_rows, order_by_content
from wrtest_cli.lfd.losses import Loss
from wrtest_cli.lfd.spatial import spatial_order

type Two = tuple[float, float]


@dataclass(frozen=True)
class Empirical:
    """A sample's empirical distribution: its distinct points, and the share of the rows at each."""

    points: Floats  # point × feature, scaled
    mass: Floats

    def __len__(self) -> int:
        return len(self.mass)

    def take(self, chosen: Ints) -> Empirical:
        return Empirical(self.points[chosen], self.mass[chosen] / self.mass[chosen].sum())


def merge_repeats(rows: Floats) -> tuple[Empirical, Ints]:
    """The rows as a sample with neighbours side by side, and the first row at each of its points."""
    first, inverse = distinct_rows(rows)
    # Sorted by content first, so that no order of rows or columns sways the result.
    order = order_by_content(rows[first])
    order = order[spatial_order(rows[first[order]])]
    return Empirical(rows[first[order]], np.bincount(inverse)[order] / len(rows)), first[order]


@dataclass(frozen=True)
class Problem:
    """Minimise w1·r1 + w2·r2, where r_k is the worst mean loss within `radii[k]` of `samples[k]`.

    Points are numbered through the first sample and on through the second.
    """

    samples: tuple[Empirical, Empirical]
    radii: Two
    loss: Loss
    norm: str = "l2"
    weights: Two = (1.0, 1.0)

    @cached_property
    def points(self) -> Floats:
        return np.vstack([sample.points for sample in self.samples])

    @cached_property
    def mass(self) -> Floats:
        return np.concatenate([sample.mass for sample in self.samples])

    @cached_property
    def side(self) -> Ints:
        """Which sample each point belongs to."""
        return np.repeat([0, 1], [len(sample) for sample in self.samples])

    @cached_property
    def spans(self) -> tuple[slice, slice]:
        return slice(0, len(self.samples[0])), slice(len(self.samples[0]), len(self.mass))

    @cached_property
    def lighter_first(self) -> tuple[int, int]:
        """The sample of lighter points first: raising their ceilings costs less."""
        first, second = (weight / len(sample) for weight, sample in zip(self.weights, self.samples, strict=True))
        return (0, 1) if first <= second else (1, 0)

    @cached_property
    def constant_risk(self) -> float:
        """The risk of the best detector that ignores the data."""
        return float(self.loss.overlap(np.array(self.weights[0]), np.array(self.weights[1])))

    def swapped(self) -> Self:
        return replace(self, samples=self.samples[::-1], radii=self.radii[::-1], weights=self.weights[::-1])


@dataclass(frozen=True)
class Certificate:
    """A ceiling on each point's own loss (u, then v) and the two prices (λ), which together define the band."""

    ceilings: Floats
    prices: Floats
    bounds: Two  # r1 and r2, true of every function inside the band
    risk: float


@dataclass(frozen=True)
class LeastFavourable:
    """A distribution from each ball, on all the points. No detector's risk is below theirs."""

    masses: Floats  # p1 and p2, one row each
    risk: float


@dataclass(frozen=True)
class Solution:
    certificate: Certificate
    lfds: LeastFavourable

    @property
    def gap(self) -> float:
        return self.certificate.risk - self.lfds.risk


class Solver(Protocol):
    def solve(self, problem: Problem, tolerance: float) -> Solution: ...


@dataclass(frozen=True)
class Plan:
    """Mass that moves from one point to another, as a share of the source's own sample."""

    source: Ints
    target: Ints
    length: Floats
    mass: Floats


NO_MOVES = Plan(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
