"""The few arcs, of all n1 × n2, on which the solver works in one round."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.lfd.problem import Problem
from wrtest_cli.lfd.search import pair_distances

_REWIRING_OCTAVES = 8


@dataclass(frozen=True)
class Arcs:
    """Sorted by source, then target."""

    source: Ints
    target: Ints
    length: Floats
    flow: Floats

    def where(self, chosen: Flags | Ints) -> Arcs:
        return Arcs(self.source[chosen], self.target[chosen], self.length[chosen], self.flow[chosen])


NO_ARCS = Arcs(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0))


def with_pairs(problem: Problem, arcs: Arcs, pairs: Ints) -> Arcs:
    """Add an idle arc each way for every pair. For a linear loss one arc stands for both directions."""
    size = len(problem.mass)
    held = arcs.source * size + arcs.target
    backward = [] if problem.loss.is_linear else [pairs[1] * size + pairs[0]]
    # The lowest bit marks a new arc, so that after sorting a held arc comes just before its duplicates.
    marked = np.sort(np.concatenate([2 * held, 2 * np.concatenate([pairs[0] * size + pairs[1], *backward]) + 1]))
    first = np.ones(len(marked), bool)
    first[1:] = marked[1:] >> 1 != marked[:-1] >> 1
    marked = marked[first]
    source = (marked >> 1) // size
    target = (marked >> 1) - source * size
    old, new = np.flatnonzero(marked & 1 == 0), np.flatnonzero(marked & 1)
    length, flow = np.empty(len(marked)), np.zeros(len(marked))
    length[old], flow[old] = arcs.length, arcs.flow
    length[new] = pair_distances(problem.points, source[new], target[new], problem.norm)
    return Arcs(source, target, length, flow)


def rewired(problem: Problem, pairs: Ints, rng: np.random.Generator) -> Ints:
    """Pairs with one end moved to a random neighbour, near or far.

    Where many arcs tie, as on a line, pricing sends every point to the same few targets. These spread the load.
    """
    count = len(problem.mass)
    moved = pairs[:, rng.integers(pairs.shape[1], size=2 * count)]
    for side, span in enumerate(problem.spans):
        hops = (2 ** rng.uniform(0, _REWIRING_OCTAVES, count)).astype(np.int64) * (2 * rng.integers(2, size=count) - 1)
        ends = moved[side, side * count : (side + 1) * count]
        ends[:] = np.clip(ends + hops, span.start, span.stop - 1)
    return moved
