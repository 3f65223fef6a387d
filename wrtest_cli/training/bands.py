"""Every pair of hypotheses, solved at some radii."""

import time
from dataclasses import dataclass

from wrtest_cli.errors import NoResultError
from wrtest_cli.lfd.problem import Problem, Solution
from wrtest_cli.lfd.solve import solve
from wrtest_cli.model.scores import pairs_of
from wrtest_cli.training.options import Radii
from wrtest_cli.training.trainer import Trainer


@dataclass(frozen=True)
class Bands:
    radii: Radii
    solved: list[tuple[Problem, Solution]]
    seconds: float


def solve_pairs(trainer: Trainer, radii: Radii) -> Bands:
    """With the user's solver and cap. A failure names its pair."""
    started = time.perf_counter()
    options, geometry, names = trainer.options, trainer.geometry, trainer.dataset.names
    goals = geometry.goals(options.tol, options.solver, trainer.guard_clearance if options.max_type1 else None)
    solved = []
    for problem, goal, (first, second) in zip(geometry.problems(radii), goals, pairs_of(len(names)), strict=True):
        try:
            solved.append(solve(problem, goal, trainer.progress))
        except NoResultError as error:
            raise type(error)(f"{names[first]} against {names[second]}: {error}") from None
    return Bands(radii, solved, time.perf_counter() - started)
