"""Semismooth Newton on the proximal augmented Lagrangian of the dual, for one working set.

The unknowns are x = [each point's ceiling, the two prices]. The dual minimises cost · x subject to, for every arc,

    opposite(x[target]) − x[source] − price × length ≤ 0

and an arc's multiplier is the mass that flows along it.
"""

from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.jit import kernel, subkernel
from wrtest_cli.lfd.losses import EXP, HINGE, LN2, LOGISTIC

MOST_STEPS = 12
MOST_CG_STEPS = 300
CG_REDUCTION = 9e-4
SUFFICIENT_DECREASE = 1e-4
SHORTEST_STEP = 1e-8


class Subproblem(NamedTuple):
    loss: int
    source: Ints
    target: Ints
    length: Floats
    flow: Floats  # the multipliers so far
    stiffness: Floats
    first_size: int  # sources below it pay the first price
    movable: int  # unknowns from here on are held fixed
    cost: Floats
    floor: Floats
    centre: Floats
    metric: Floats  # the size of a unit step in each unknown
    proximal_weight: float


class Trial(NamedTuple):
    """A point x, with what follows from it. Only the leading entries of `active` and `flow` count."""

    x: Floats
    opposite: Floats
    active: Ints
    flow: Floats


class Linearised(NamedTuple):
    """The Hessian is diagonal + Σ weight · a aᵀ, where a is the gradient of an active arc's constraint."""

    gradient: Floats
    diagonal: Floats
    arc_diagonal: Floats
    ends: Ints  # source and target
    terms: Floats  # weight, slope at the target, length
    first_count: int  # arcs before it pay the first price


@subkernel
def _opposite(loss: int, own: float) -> float:
    if loss == HINGE:
        return 2 - own
    if loss == EXP:
        return 1 / own
    if loss == LOGISTIC:
        return float(-np.log(-np.expm1(-LN2 * own)) / LN2)
    return float(max(2 - np.sqrt(own), 0.0) ** 2)


@kernel
def fill_opposite(loss: int, own: Floats, out: Floats) -> None:
    """The least loss of the other hypothesis, at points where one's own loss is `own`."""
    for m in range(len(out)):
        out[m] = _opposite(loss, own[m])


@subkernel
def _slope_and_bend(loss: int, own: float) -> tuple[float, float]:
    """The first two derivatives of `_opposite`."""
    if loss == HINGE:
        return -1.0, 0.0
    if loss == EXP:
        return -1 / (own * own), 2 / (own * own * own)
    if loss == LOGISTIC:
        odds = 1 / np.expm1(LN2 * own)
        return -odds, LN2 * odds * (1 + odds)
    root = np.sqrt(own)
    return (1 - 2 / root, 1 / (own * root)) if root < 2 else (0.0, 0.0)


@subkernel
def _merit(sub: Subproblem, trial: Trial) -> tuple[float, int]:
    """The function that Newton minimises, and how many arcs carry flow."""
    x, opposite, active, flows = trial
    points = len(opposite)
    total, count = 0.0, 0
    for m in range(len(x)):
        moved = x[m] - sub.centre[m]
        total += moved * (sub.cost[m] + sub.proximal_weight * sub.metric[m] * moved / 2)
    fill_opposite(sub.loss, x, opposite)
    first_price, second_price = x[points], x[points + 1]
    for arc in range(len(sub.source)):
        source = np.uint64(sub.source[arc])
        price = first_price if sub.source[arc] < sub.first_size else second_price
        excess = opposite[np.uint64(sub.target[arc])] - x[source] - price * sub.length[arc]
        flow = sub.flow[arc] + sub.stiffness[arc] * excess
        active[np.uint64(count)], flows[np.uint64(count)] = arc, flow
        count += flow > 0
    for k in range(count):
        total += flows[k] * flows[k] / (2 * sub.stiffness[active[k]])
    return total, count


@subkernel
def _linearise(sub: Subproblem, trial: Trial, count: int) -> Linearised:
    size, points = len(trial.x), len(trial.opposite)
    gradient, diagonal, arc_diagonal = np.empty(size), np.empty(size), np.empty(size)
    for m in range(size):
        diagonal[m], arc_diagonal[m] = sub.proximal_weight * sub.metric[m], 0.0
        gradient[m] = sub.cost[m] + diagonal[m] * (trial.x[m] - sub.centre[m])
    ends, terms, first_count = np.empty((count, 2), np.int64), np.empty((count, 3)), 0
    for k in range(count):
        arc, flow = trial.active[k], trial.flow[k]
        source, target, length, weight = sub.source[arc], sub.target[arc], sub.length[arc], sub.stiffness[arc]
        slope, bend = _slope_and_bend(sub.loss, trial.x[target])
        price = points + (source >= sub.first_size)
        first_count += source < sub.first_size
        ends[k, 0], ends[k, 1], terms[k, 0], terms[k, 1], terms[k, 2] = source, target, weight, slope, length
        gradient[target] += flow * slope
        gradient[source] -= flow
        gradient[price] -= flow * length
        diagonal[target] += flow * bend
        arc_diagonal[target] += weight * slope * slope
        arc_diagonal[source] += weight
        arc_diagonal[price] += weight * length * length
    return Linearised(gradient, diagonal, arc_diagonal, ends, terms, first_count)


@subkernel
def _dot(a: Floats, b: Floats) -> float:
    """In four running totals, so that no addition waits for the one before."""
    first = second = third = fourth = 0.0
    for quad in range(len(a) // 4):
        m = 4 * quad
        first += a[m] * b[m]
        second += a[m + 1] * b[m + 1]
        third += a[m + 2] * b[m + 2]
        fourth += a[m + 3] * b[m + 3]
    for m in range(len(a) // 4 * 4, len(a)):
        first += a[m] * b[m]
    return (first + second) + (third + fourth)


@subkernel
def _conjugate_gradients(system: Linearised, inverse: Floats, step: Floats) -> None:
    """The Newton step. `inverse` is the preconditioner, and 0 for each unknown that must not move."""
    gradient, diagonal, _, ends, terms, first_count = system
    size = len(step)
    residual, scaled, direction, product = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    progress = 0.0
    for m in range(size):
        step[m], residual[m], direction[m] = 0.0, -gradient[m], -inverse[m] * gradient[m]
        product[m] = diagonal[m] * direction[m]
        progress += residual[m] * direction[m]
    enough = CG_REDUCTION * progress
    for _step in range(MOST_CG_STEPS):
        if progress <= enough:
            break
        for side in range(2):
            price, pull = direction[size - 2 + side], 0.0
            for k in range(np.uint64(first_count * side), np.uint64(len(ends) if side else first_count)):
                source, target = np.uint64(ends[k, 0]), np.uint64(ends[k, 1])
                weight, slope, length = terms[k, 0], terms[k, 1], terms[k, 2]
                change = weight * (slope * direction[target] - direction[source] - length * price)
                product[target] += slope * change
                product[source] -= change
                pull += length * change
            product[size - 2 + side] -= pull
        reach = progress / _dot(direction, product)
        for m in range(size):
            step[m] += reach * direction[m]
            residual[m] -= reach * product[m]
            scaled[m] = inverse[m] * residual[m]
        previous, progress = progress, _dot(scaled, residual)
        kept_share = progress / previous
        for m in range(size):
            direction[m] = scaled[m] + kept_share * direction[m]
            product[m] = diagonal[m] * direction[m]


@subkernel
def _line_search(
    sub: Subproblem, trial: Trial, value: float, gradient: Floats, step: Floats
) -> tuple[float, int, float]:
    """Move `trial` along the step until the merit falls. Returns what `_merit` does, and the share taken."""
    x, points = trial.x, len(trial.opposite)
    start, reach = np.empty(len(x)), 1.0
    for m in range(len(x)):
        start[m] = x[m]
        if m >= points and step[m] < 0:  # a price at most halves
            reach = min(reach, -0.5 * x[m] / step[m])
    while True:
        promised = 0.0
        for m in range(len(x)):
            move = reach * step[m]
            if move < 0 and m < points and sub.loss != HINGE:  # bend away from 0, where `opposite` is steep
                move *= start[m] / (start[m] - move)
            x[m] = max(start[m] + move, sub.floor[m])
            promised += gradient[m] * (x[m] - start[m])
        reached, count = _merit(sub, trial)
        if reached <= value + SUFFICIENT_DECREASE * min(promised, 0.0) or reach < SHORTEST_STEP:
            return reached, count, reach
        reach /= 2


@kernel
def settle(sub: Subproblem, trial: Trial, caution: float, loose: float, tight: float) -> tuple[int, float, bool]:
    """Leave the minimiser in `trial`. Returns its count of active arcs, the next `caution`, and whether it settled.

    `caution` is a Levenberg-Marquardt weight: it grows when steps are cut, and shrinks when they are taken whole.
    """
    x, points = trial.x, len(trial.opposite)
    step, inverse = np.empty(len(x)), np.empty(len(x))
    value, count = _merit(sub, trial)
    enough = 0.0
    for newton_step in range(MOST_STEPS):
        system = _linearise(sub, trial, count)
        error = 0.0
        for m in range(len(x)):
            inverse[m] = m < sub.movable and (x[m] > sub.floor[m] or system.gradient[m] < 0)
            error += inverse[m] * abs(system.gradient[m]) * (1 if m < points else x[m]) / points
        if newton_step == 0:
            enough = max(min(0.05 * error, loose), tight)
        elif error < enough:
            return count, caution, True
        for m in range(sub.movable):
            system.diagonal[m] += caution * min(error, 1.0) * sub.metric[m] / (1 if m < points else points)
            inverse[m] /= system.diagonal[m] + system.arc_diagonal[m]
        _conjugate_gradients(system, inverse, step)
        value, count, reach = _line_search(sub, trial, value, system.gradient, step)
        caution = min(max(caution * (0.5 if reach == 1 else 3.0 if reach < 0.3 else 1.0), 0.01), 1e4)
    return count, caution, False
