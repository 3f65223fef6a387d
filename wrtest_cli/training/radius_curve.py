"""The bounds, the risk and the held-out error along a range of radii."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.errors import InputError
from wrtest_cli.lfd.error_bound import worst_error
from wrtest_cli.lfd.losses import divergences
from wrtest_cli.lfd.solve import new_solver, solve_roughly
from wrtest_cli.model.bounds import clearances
from wrtest_cli.model.held_out import mistakes
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import pairs_of
from wrtest_cli.training.fit import fit_model, paper_radii
from wrtest_cli.training.held_out import HeldOut
from wrtest_cli.training.options import Radii
from wrtest_cli.training.trainer import Trainer

_FACTORS = (16, 8, 4, 2, 1, 1 / 2, 1 / 4, 1 / 8)


@dataclass(frozen=True)
class CurvePoint:
    radii: Radii
    error_bounds: dict[str, float]
    risk: float  # with several hypotheses, this and the divergence are of the pair with the highest
    divergence: float
    held_out_error: float | None


@dataclass(frozen=True)
class RadiusCurve:
    bootstrap_radii: Radii
    radii: Radii  # those that `radius=auto` takes
    distance: float  # W1 between the samples; with several, between the closest two
    curve: list[CurvePoint]


def radius_curve(trainer: Trainer) -> RadiusCurve:
    """At the automatic radii, their halves, and their doubles for as long as they separate the samples."""
    if not trainer.faults:
        raise InputError(
            "A range of radii needs a fault sample too. With normal rows alone, `wrtest fit` sets the radius."
        )
    geometry, options = trainer.geometry, trainer.options
    auto = tuple(hypothesis.ball.radius for hypothesis in fit_model(trainer).model.hypotheses)
    pairs = pairs_of(len(auto))
    from wrtest_cli.lfd.distance import wasserstein  # it loads numba

    distances = [
        wasserstein(geometry.centres[first], geometry.centres[second], options.norm) for first, second in pairs
    ]
    room = min(
        distance / (auto[first] + auto[second]) for (first, second), distance in zip(pairs, distances, strict=True)
    )
    tried = [tuple(radius * factor for radius in auto) for factor in _FACTORS if factor < room]
    held_out = trainer.cross_validation.scores(tried, trainer.progress) if options.folds else [[]] * len(tried)
    goals = geometry.goals(options.tol, from_guard=trainer.guard_clearance)
    solvers = [new_solver(problem) for problem in geometry.problems(auto)]
    curve: list[CurvePoint] = []
    for radii, scores in zip(tried, held_out, strict=True):
        trainer.progress("Solving along the radii", len(curve) / len(tried))
        solved = list(map(solve_roughly, geometry.problems(radii), goals, solvers, strict=True))
        certificates = [(problem, solution.certificate) for problem, solution in solved]
        found = clearances(certificates, len(auto), trainer.guard_clearance)
        bounds = map(worst_error, found, [centre.mass for centre in geometry.centres], radii, strict=True)
        problem, worst = max(solved, key=lambda pair: pair[1].certificate.risk)
        divergence = divergences(*worst.lfds.masses)[problem.loss.divergence]
        by_name = dict(zip(trainer.dataset.names, bounds, strict=True))
        curve.append(CurvePoint(radii, by_name, worst.certificate.risk, divergence, _balanced_error(scores)))
    return RadiusCurve(paper_radii(trainer), auto, min(distances), curve)


def _balanced_error(held_out: HeldOut) -> float | None:
    if not held_out or not all(map(len, held_out)):
        return None
    return float(np.mean([mistakes(scores, hypothesis, Rule()).mean() for hypothesis, scores in enumerate(held_out)]))
