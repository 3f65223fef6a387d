"""The state of the working-set method, and the named steps that advance it."""

from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, sum_by
from wrtest_cli.lfd.certificate import shrinkage
from wrtest_cli.lfd.newton_kernels import Subproblem, Trial, settle
from wrtest_cli.lfd.pricing import Pricing, opposite
from wrtest_cli.lfd.problem import Plan, Problem
from wrtest_cli.lfd.search import pair_distances
from wrtest_cli.lfd.working_set import NO_ARCS, Arcs, rewired, with_pairs

FIRST_PENALTY = 2.0
PENALTY_GROWTH = 2.0  # only once Newton copes with the present penalty
PENALTY_RETREAT = 0.8
PROXIMAL_WEIGHT = 0.03
FLOOR_SHARE = 0.01  # of the gap: what it may cost to keep ceilings and prices off 0
STALLED = 0.7  # a gap that shrinks by less than this calls for more kinds of arc
REWIRING_LEAST_POINTS = 300


def typical_distance(problem: Problem) -> float:
    """Between the samples: the unit that makes the solver free of the data's scale."""
    steps, (first, second) = np.arange(63), map(len, problem.samples)
    found = np.sort(pair_distances(problem.points, steps * 7919 % first, first + steps * 104729 % second, problem.norm))
    return float(found[len(found) // 2] or found[-1] or 1.0)


class Iteration:
    """Proximal augmented-Lagrangian steps on the dual, over a working set of arcs.

    With `transport`, the price is held and ceilings have no floor, which makes the problem plain optimal transport.
    """

    def __init__(
        self, problem: Problem, pricing: Pricing, ceilings: Floats, prices: Floats, transport: bool = False
    ) -> None:
        self._problem, self._pricing, self._transport = problem, pricing, transport
        self._linear = problem.loss.is_linear
        self.ceilings, self.prices = ceilings, prices
        self._weights = np.array(problem.weights) * len(problem.mass) / sum(problem.weights)  # a point weighs about 1
        self._mass = problem.mass * self._weights[problem.side]
        self._budgets = self._weights * problem.radii
        if self._linear:  # the two prices are equal at the optimum, so one serves for both budgets
            self._budgets = np.full(2, self._budgets.sum())
        self._linear_floor = np.full(len(ceilings), -np.inf if transport else 0.0)
        self._spread = typical_distance(problem)
        self._arcs = NO_ARCS
        self._proposed = np.zeros((2, 0), np.int64)
        self._penalty, self._caution, self._last_gap = FIRST_PENALTY, 0.1, np.inf
        self._rng = np.random.default_rng(0)

    def price(self) -> Floats:
        """Ceilings that hold for all pairs at the present prices. Notes the arcs worth adding."""
        least = self._linear_floor if self._linear else self.ceilings
        margin = 1 / self._penalty if self._linear and len(self._arcs.flow) else np.inf
        repaired, self._proposed = self._pricing.repair(self._problem, self.ceilings, self.prices, least, margin)
        return repaired

    def renew_arcs(self, gap: float) -> None:
        """Keep the arcs that carry flow or nearly do, since the working set cycles otherwise, and add the proposed."""
        problem, pairs = self._problem, [self._proposed]
        stalled, first_round = gap > STALLED * self._last_gap, self._last_gap == np.inf
        if not self._linear and (first_round or stalled):
            pairs.append(self._pricing.suppliers(problem, self.ceilings, self.prices))
        if (first_round or stalled or problem.points.shape[1] == 1) and len(problem.mass) > REWIRING_LEAST_POINTS:
            pairs.append(self._rewired())
        self._arcs = with_pairs(problem, self._arcs.where(self._nearly_tight(self._arcs)), np.hstack(pairs))
        self._last_gap = gap

    def take_step(self, gap: float, tolerance: float) -> None:
        """Minimise the augmented Lagrangian. Its multipliers are the new flows."""
        subproblem, arcs, points = self._subproblem(gap), self._arcs, len(self._mass)
        room = len(arcs.flow) + 1
        trial = Trial(subproblem.centre.copy(), np.empty(points), np.empty(room, np.int64), np.empty(room))
        count, self._caution, settled = settle(subproblem, trial, self._caution, 0.3 * gap, 0.05 * tolerance)
        self._penalty *= PENALTY_GROWTH if settled else PENALTY_RETREAT
        self.ceilings = trial.x[:points]
        self.prices = np.full(2, trial.x[points]) if self._linear else trial.x[points:]
        flow = np.zeros(len(arcs.flow))
        flow[trial.active[:count]] = trial.flow[:count]
        self._arcs = replace(arcs, flow=flow)

    def matching(self) -> Plan:
        """For a linear loss: the flows, shrunk until they use no more than the mass at either end."""
        arcs, size = self._arcs.where(self._arcs.flow > 0), len(self._mass)
        used = sum_by(arcs.source, arcs.flow, size) + sum_by(arcs.target, arcs.flow, size)
        shrink = shrinkage(used, self._mass)
        matched = arcs.flow * np.minimum(shrink[arcs.source], shrink[arcs.target])
        return Plan(arcs.source, arcs.target, arcs.length, matched / self._weights[0])

    def plan(self) -> Plan:
        if not self._linear:
            arcs = self._arcs.where(self._arcs.flow > 0)
            return Plan(
                arcs.source, arcs.target, arcs.length, arcs.flow / self._weights[self._problem.side[arcs.source]]
            )
        # Matched mass meets at either end of its arc, and each sample carries it as far as its share of the budget.
        matched = self.matching()
        shares = np.array(self._problem.radii) * self._weights[0] / self._budgets
        return Plan(
            np.concatenate([matched.source, matched.target]),
            np.concatenate([matched.target, matched.source]),
            np.concatenate([matched.length, matched.length]),
            np.outer(shares, matched.mass).ravel(),
        )

    def _rewired(self) -> Ints:
        carrying = self._arcs.where(self._arcs.flow > 0)
        pairs = np.sort([carrying.source, carrying.target], axis=0) if len(carrying.flow) else self._proposed
        first, second = pairs = rewired(self._problem, pairs, self._rng) if pairs.size else pairs
        length = pair_distances(self._problem.points, np.ascontiguousarray(first), second.copy(), self._problem.norm)
        return pairs[:, self._nearly_tight(Arcs(first, second, length, np.zeros(len(length))))]

    def _excess_and_softness(self, arcs: Arcs) -> tuple[Floats, Floats]:
        """By how much each arc breaks its constraint, and how far to ease its penalty: costly arcs stall Newton."""
        reward = opposite(self._problem, self.ceilings)[arcs.target]
        toll = self.prices[self._problem.side[arcs.source]] * arcs.length
        return reward - toll - self.ceilings[arcs.source], np.maximum(1, np.minimum(toll, reward)) ** 2

    def _nearly_tight(self, arcs: Arcs) -> Flags:
        excess, softness = self._excess_and_softness(arcs)
        return (arcs.flow > 0) | (excess * self._penalty > -softness)

    def _subproblem(self, gap: float) -> Subproblem:
        arcs, mass, points = self._arcs, self._mass, len(self._mass)
        floor = FLOOR_SHARE * min(gap, 1.0)
        ceiling_floor = self._linear_floor if self._linear else np.full(points, floor)
        self.ceilings = np.maximum(self.ceilings, ceiling_floor)
        ceiling_metric = mass if self._linear else mass * np.maximum(1, 0.5 / self.ceilings)
        # Lets a price move by a fraction of itself, in any units.
        price_metric = np.minimum(points * self._spread**2, self._budgets / self.prices)
        softness = self._excess_and_softness(arcs)[1]
        return Subproblem(
            loss=self._problem.loss.code,
            source=arcs.source,
            target=arcs.target,
            length=arcs.length,
            flow=arcs.flow,
            stiffness=self._penalty * np.minimum(mass[arcs.source], mass[arcs.target]) / softness,
            first_size=len(self._problem.samples[0]),
            movable=points + (0 if self._transport else 1 if self._linear else 2),
            cost=np.concatenate([mass, self._budgets]),
            floor=np.concatenate([ceiling_floor, np.minimum(0.05 * floor * points / self._budgets, self.prices)]),
            centre=np.concatenate([self.ceilings, self.prices]),
            metric=np.concatenate([ceiling_metric, price_metric]),
            proximal_weight=PROXIMAL_WEIGHT / self._penalty,
        )
