"""Risk, divergence and held-out error along a range of radii."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.lfd.losses import divergences
from wrtest_cli.lfd.solve import new_solver, solve_roughly
from wrtest_cli.model.detector import pairs_of
from wrtest_cli.progress import Progress
from wrtest_cli.training.fit import Trainer
from wrtest_cli.training.held_out import mistakes
from wrtest_cli.training.radii import Radii, pair_distances

_MOST_LARGER_RUNGS = 5


@dataclass(frozen=True)
class CurvePoint:
    """With several hypotheses, of the pair with the highest risk."""

    radii: Radii
    risk: float
    divergence: float
    held_out_error: float | None


@dataclass(frozen=True)
class RadiusCurve:
    bootstrap_radii: Radii
    radii: Radii  # those that `--radius auto` takes
    distance: float  # W1 between the samples; with several, between the closest two
    curve: list[CurvePoint]


def radius_curve(trainer: Trainer, progress: Progress) -> RadiusCurve:
    """Along the ladder that `auto` chooses from, and its doublings for as long as they separate."""
    options, geometry = trainer.options, trainer.geometry
    distances = pair_distances(geometry.samples, options.norm, precision=1e-4)
    if not min(distances):
        trainer.fit()  # fails, and says why
    doubled = (tuple(radius * 2**step for radius in trainer.ladder[0]) for step in range(_MOST_LARGER_RUNGS, 0, -1))
    pairs = list(zip(pairs_of(len(geometry.samples)), distances, strict=True))
    larger = [radii for radii in doubled if all(radii[k] + radii[m] < distance for (k, m), distance in pairs)]
    rungs, held_out = larger + trainer.ladder, (trainer.held_out(larger) if larger else []) + trainer.ladder_scores
    solvers = [new_solver(problem) for problem in geometry.problems(rungs[0], options)]
    curve: list[CurvePoint] = []
    for radii, scores in zip(rungs, held_out, strict=True):
        progress("Solving along the radii", len(curve) / len(rungs))
        problems = zip(geometry.problems(radii, options), solvers, strict=True)
        solutions = [solve_roughly(problem, options.goal, solver)[1] for problem, solver in problems]
        worst = max(solutions, key=lambda solution: solution.certificate.risk)
        divergence = divergences(*worst.lfds.masses)[geometry.problems(radii, options)[0].loss.divergence]
        measured = scores and options.folds and all(map(len, scores))
        error = float(np.mean([wrong.mean() for wrong in mistakes(scores)])) if scores and measured else None
        curve.append(CurvePoint(radii, worst.certificate.risk, divergence, error))
    return RadiusCurve(trainer.bootstrap, trainer.ladder[trainer.auto_rung], min(distances), curve)
