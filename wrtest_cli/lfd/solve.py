"""From a problem to a certified solution, or to a message that says why there is none."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.errors import InputError, NoResultError, NotSeparableError
from wrtest_cli.lfd.problem import Certificate, LeastFavourable, Problem, Solution, Solver
from wrtest_cli.lfd.type1_cap import Cap, rejects_any, smallest_useful_cap, solve_capped
from wrtest_cli.progress import Progress, silent

SCS_MOST_POINTS = 400
_CLOSER_LOOK = 1e-7  # the tolerance that tells sets which nearly touch from sets which overlap


@dataclass(frozen=True)
class Goal:
    """What to minimise, if not the weighted risk, and how closely."""

    tolerance: float = 1e-4
    cap: Cap | None = None
    solver: str = "native"


def check_size(points: int, solver: str) -> None:
    if solver == "scs" and points > SCS_MOST_POINTS:
        raise InputError(
            f"`solver=scs` takes at most {SCS_MOST_POINTS} distinct rows in a pair of samples, and these have "
            f"{points:,}. Use `solver=native`, which gives the same certified result."
        )


def new_solver(problem: Problem, name: str = "native", progress: Progress = silent) -> Solver:
    check_size(len(problem.mass), name)
    if name == "native":
        from wrtest_cli.lfd.native import NativeSolver  # a fit of normal rows alone never loads numba

        return NativeSolver(problem, progress)
    try:
        from wrtest_cli.lfd.programme import ScsSolver  # cvxpy takes a second to import
    except ImportError as error:
        raise InputError(f"`solver=scs` needs cvxpy and scs ({error}). Install them, or use `solver=native`.") from None
    return ScsSolver(problem)


def solve_roughly(problem: Problem, goal: Goal, solver: Solver) -> tuple[Problem, Solution]:
    """A true certificate, though perhaps of a useless detector. Under a cap, the problem gains the weights found."""
    if goal.cap is not None:
        return solve_capped(problem, goal.cap, solver, goal.tolerance)
    return problem, solver.solve(problem, goal.tolerance * min(1.0, max(problem.weights)))


def is_useful(problem: Problem, solution: Solution, goal: Goal) -> bool:
    if goal.cap is not None:
        return rejects_any(problem, solution) and goal.cap.holds(problem, solution.certificate)
    return solution.certificate.risk < problem.constant_risk


def solve(problem: Problem, goal: Goal, progress: Progress = silent) -> tuple[Problem, Solution]:
    """A useful detector, certified within the tolerance."""
    # Near-optimal detectors are not unique. One fixed order of the samples makes swapping them an exact mirror.
    if goal.cap is None and _order_key(problem, 0) > _order_key(problem, 1):
        return problem, _mirrored(problem, solve(problem.swapped(), goal, progress)[1])
    solver = new_solver(problem, goal.solver, progress)
    solved, solution = solve_roughly(problem, goal, solver)
    if not is_useful(solved, solution, goal):
        solution = _look_closer(problem, goal, solver)
    if solution.gap > goal.tolerance:
        remedy = "Use `solver=native`" if goal.solver == "scs" else "Try another radius"
        if max(problem.weights) > 10:
            remedy = "The gap grows with the weights: divide both by the larger"
        raise NoResultError(
            f"The gap between the risk's bounds stayed at {solution.gap:.4g}, above `tol` {goal.tolerance:g}. "
            f"{remedy}, or raise `tol`."
        )
    return solved, solution


def _look_closer(problem: Problem, goal: Goal, solver: Solver) -> Solution:
    """A detector that is only just useful, or else the reason that there is none."""
    from wrtest_cli.lfd.distance import wasserstein

    distance = wasserstein(*problem.samples, problem.norm)
    if distance == 0:
        raise NotSeparableError(
            "The two samples hold the same rows in the same shares, so the two sets overlap at any radius. "
            "Check that the right files, classes and columns were given."
        )
    if sum(problem.radii) < distance and goal.cap is not None:
        smallest = smallest_useful_cap(problem, goal.cap, solver, goal.tolerance)
        remedy = f"The smallest useful cap is {smallest:g}: use that or more," if smallest else "No cap is useful here:"
        raise NotSeparableError(
            f"Under `max_type1` {goal.cap.level:g} the best detector rejects no row of the second sample. "
            f"{remedy} {'or ' if smallest else 'use '}a smaller radius."
        )
    if sum(problem.radii) < distance:
        solution = solver.solve(problem, min(goal.tolerance, _CLOSER_LOOK * sum(problem.weights)))
        if is_useful(problem, solution, goal) or solution.lfds.risk < problem.constant_risk - goal.tolerance:
            return solution
        if problem.weights[0] != problem.weights[1]:
            raise NotSeparableError(
                "With these weights and radii a constant detector is optimal: always deciding for the hypothesis "
                "whose error costs more beats any test. Use weights closer to each other, or a smaller radius."
            )
    raise NotSeparableError(
        f"The two sets overlap, so no test beats a coin: the radii add up to {sum(problem.radii):.4g}, and the samples "
        f"are {distance:.4g} apart. The largest usable radius is {_round_down(distance / 2):g} for each sample; "
        "use a smaller one, or `radius=auto`."
    )


def _round_down(value: float) -> float:
    """To three digits, and far enough inside to be usable as printed."""
    step = 10.0 ** (np.floor(np.log10(value)) - 2)
    return float(np.floor(value * 0.998 / step) * step)


def _order_key(problem: Problem, side: int) -> tuple[int, bytes, bytes]:
    sample = problem.samples[side]
    return len(sample), sample.points.tobytes(), sample.mass.tobytes()


def _mirrored(problem: Problem, swapped: Solution) -> Solution:
    certificate, shift = swapped.certificate, len(problem.samples[0])
    return Solution(
        Certificate(
            np.roll(certificate.ceilings, shift),
            certificate.prices[::-1].copy(),
            certificate.bounds[::-1],
            certificate.risk,
        ),
        LeastFavourable(np.roll(swapped.lfds.masses[::-1], shift, axis=1), swapped.lfds.risk),
    )
