"""The paper's programme (6), stated in cvxpy. It has (n1 + n2)² unknowns, so it serves as a check on small samples."""

import warnings
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.errors import NoResultError
from wrtest_cli.lfd.certificate import certify, constant_certificate, least_favourable
from wrtest_cli.lfd.losses import EXP, HINGE, LN2, LOGISTIC
from wrtest_cli.lfd.norms import lengths
from wrtest_cli.lfd.pricing import Pricing
from wrtest_cli.lfd.problem import NO_MOVES, Certificate, Plan, Problem, Solution

_ACCURACIES = (1e-5, 1e-6, 1e-7, 1e-8, 1e-9)
_MOST_ITERATIONS = 50_000
_INTERRUPTED = -5  # among SCS's statuses


@dataclass(frozen=True)
class Programme:
    """Masses are multiplied by the number of points and lengths divided by `unit`, or solvers do not converge."""

    statement: Any
    plans: list[Any]
    supplies: list[Any]
    budgets: list[Any]
    distances: Floats
    unit: float


def state_programme(problem: Problem) -> Programme:
    """Maximise Σ (p1 + p2) ψ(p1 / (p1 + p2)) over plans that carry each sample to its LFD within its budget."""
    size = len(problem.mass)
    distances = np.array([lengths(problem.points - point, problem.norm) for point in problem.points])
    unit = float(np.median(distances) or distances.max() or 1.0)
    plans, supplies, budgets, arrivals, lfds = [], [], [], [], []
    for span, radius, weight in zip(problem.spans, problem.radii, problem.weights, strict=True):
        plan, lfd = cp.Variable(distances[span].shape, nonneg=True), cp.Variable(size)
        plans.append(plan)
        supplies.append(cp.sum(plan, axis=1) == size * problem.mass[span])
        budgets.append(cp.sum(cp.multiply(plan, distances[span] / unit)) <= size * radius / unit)
        arrivals.append(cp.sum(plan, axis=0) == lfd)
        lfds.append(weight * lfd)
    overlap, cones = _total_overlap(problem.loss.code, *lfds)
    statement = cp.Problem(cp.Maximize(overlap), supplies + budgets + arrivals + cones)
    return Programme(statement, plans, supplies, budgets, distances, unit)


def _total_overlap(loss: int, a: Any, b: Any) -> tuple[Any, list[Any]]:
    if loss == HINGE:
        return 2 * cp.sum(cp.minimum(a, b)), []
    if loss == LOGISTIC:
        return -cp.sum(cp.rel_entr(a, a + b) + cp.rel_entr(b, a + b)) / LN2, []
    bound = cp.Variable(a.shape[0])
    if loss == EXP:  # bound ≤ √(ab)
        return 2 * cp.sum(bound), [cp.SOC(a + b, cp.vstack([2 * bound, a - b]), axis=0)]
    # bound ≥ (a − b)² / (a + b)
    return cp.sum(a + b - bound), [cp.SOC(a + b + bound, cp.vstack([2 * (a - b), a + b - bound]), axis=0)]


class ScsSolver:
    """Trusts neither SCS's status nor its value: both bounds are recomputed from its plans and multipliers."""

    def __init__(self, problem: Problem) -> None:
        self._pricing = Pricing(problem)

    def solve(self, problem: Problem, tolerance: float) -> Solution:
        programme = state_programme(problem)
        certificate, lfds = constant_certificate(problem), least_favourable(problem, NO_MOVES)
        for accuracy in _ACCURACIES:
            if certificate.risk - lfds.risk <= tolerance:
                break
            _run_scs(programme, accuracy)
            certificate = min(certificate, self._certificate(problem, programme), key=lambda found: found.risk)
            lfds = max(lfds, least_favourable(problem, _plan(programme)), key=lambda found: found.risk)
        return Solution(certificate, lfds)

    def _certificate(self, problem: Problem, programme: Programme) -> Certificate:
        weights = np.array(problem.weights)
        ceilings = np.concatenate([supply.dual_value for supply in programme.supplies]) / weights[problem.side]
        ceilings = np.maximum(ceilings, 1e-12)
        prices = np.maximum([float(budget.dual_value) for budget in programme.budgets], 0) / weights / programme.unit
        return certify(problem, self._pricing.repair(problem, ceilings, prices, least=ceilings)[0], prices)


def _run_scs(programme: Programme, accuracy: float) -> None:
    """SCS takes Ctrl-C for itself, and only its raw status tells that from a failure."""
    statement = programme.statement
    settings = {"eps": accuracy, "max_iters": _MOST_ITERATIONS}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            data, chain, inverse = statement.get_problem_data("SCS", solver_opts=settings)
            result = chain.solve_via_data(statement, data, warm_start=True, solver_opts=settings)
            if result["info"]["status_val"] == _INTERRUPTED:
                raise KeyboardInterrupt
            statement.unpack_results(result, chain, inverse)
        except cp.SolverError as error:
            raise NoResultError(f"SCS failed ({error}). Use `solver=native`.") from None
    if programme.plans[0].value is None:
        raise NoResultError(f"SCS found no plan ({statement.status}). Use `solver=native`.")


def _plan(programme: Programme) -> Plan:
    moved = np.vstack([plan.value for plan in programme.plans]) / len(programme.distances)
    np.fill_diagonal(moved, 0)
    source, target = np.nonzero(moved > 0)
    return Plan(source, target, programme.distances[source, target], moved[source, target])
