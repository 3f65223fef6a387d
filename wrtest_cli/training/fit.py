"""From a trainer's parts to a model: choose the radii, solve, and put it all together."""

import time
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.errors import NoResultError, NotSeparableError
from wrtest_cli.lfd.problem import merge_repeats
from wrtest_cli.lfd.solve import solve
from wrtest_cli.model.detector import Detector, PairTest
from wrtest_cli.model.held_out import LEAST_RADIUS
from wrtest_cli.model.model import Ball, FittedModel, Hypothesis, Provenance, Settings
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores, pairs_of
from wrtest_cli.stats.dependence import ALIKE_CORRELATION_TIME
from wrtest_cli.stats.outliers import winsorised
from wrtest_cli.training.auto_radius import auto_radii
from wrtest_cli.training.held_out import HeldOut
from wrtest_cli.training.options import Radii
from wrtest_cli.training.trainer import Trainer

_MOST_HALVINGS = 8


@dataclass(frozen=True)
class Fit:
    model: FittedModel
    solve_seconds: float  # of the final solve alone


def fit_model(trainer: Trainer) -> Fit:
    """A model of normal rows alone still lacks its threshold, and under `radius=auto` its radius."""
    options = trainer.options
    hypotheses = len(trainer.samples)
    covers = [True] * hypotheses
    held_out = None
    if options.radius_rule == "given":
        radii = options.given_radii(hypotheses)
    elif options.radius_rule == "bootstrap":
        radii = _usable(trainer, paper_radii(trainer))
    elif trainer.faults:
        found = auto_radii(trainer)
        radii, held_out, covers = found.radii, found.held_out, found.covers
    else:
        radii = (LEAST_RADIUS,)
    started = time.perf_counter()
    radii, solved = _solved(trainer, radii, _MOST_HALVINGS if options.radius_rule == "auto" else 0)
    seconds = time.perf_counter() - started
    if not trainer.faults:
        held_out = trainer.guard_held_out()
    elif not options.folds:
        held_out = [Scores.blank(0, hypotheses)] * hypotheses
    tests = [replace(test, guide=guide) for test, guide in zip(solved, trainer.guides[0], strict=True)]
    held_out = held_out or trainer.cross_validation.scores([radii], trainer.progress)[0]
    return Fit(assembled(trainer, radii, tests, held_out, covers), seconds)


def paper_radii(trainer: Trainer) -> Radii:
    """One wild value would set every distance, so the null is winsorised first."""
    from wrtest_cli.training.bootstrap import bootstrap_radii  # it loads numba

    null = merge_repeats(trainer.geometry.scaling.apply(winsorised(trainer.filled)[0]))[0]
    sizes = [len(own.index) for own in trainer.originals]
    return bootstrap_radii(null, sizes, trainer.options.norm, trainer.options.seed, trainer.progress)


def _usable(trainer: Trainer, radii: Radii) -> Radii:
    if min(radii) <= 0:
        raise NoResultError(
            f"The rows of {trainer.dataset.names[0]} are all alike, so resampling them gives a radius of 0. "
            "Use `radius=auto`, or give a number."
        )
    return radii


def _solved(trainer: Trainer, radii: Radii, halvings: int) -> tuple[Radii, list[PairTest]]:
    """The tests, still without their guides, at the first of these radii and their halves that has a useful one."""
    options, geometry, names = trainer.options, trainer.geometry, trainer.dataset.names
    goals = geometry.goals(options.tol, options.solver, trainer.guard_clearance if options.max_type1 else None)
    tests = []
    for problem, goal, (first, second) in zip(geometry.problems(radii), goals, pairs_of(len(names)), strict=True):
        try:
            tests.append(PairTest(*solve(problem, goal, trainer.progress), guide=None))
        except NoResultError as error:
            if halvings and isinstance(error, NotSeparableError):
                return _solved(trainer, tuple(radius / 2 for radius in radii), halvings - 1)
            raise type(error)(f"{names[first]} against {names[second]}: {error}") from None
    return radii, tests


def assembled(
    trainer: Trainer, radii: Radii, tests: list[PairTest], held_out: HeldOut, covers: list[bool]
) -> FittedModel:
    dataset, options, geometry = trainer.dataset, trainer.options, trainer.geometry
    hypotheses = []
    for number, (sample, originals) in enumerate(zip(trainer.samples, trainer.originals, strict=True)):
        points = geometry.point_rows[number]
        ball = Ball(
            radius=radii[number],
            rows=points,
            features=trainer.filled[number][points],
            mass=geometry.centres[number].mass,
            size=geometry.sizes[number],
            covers=covers[number],
        )
        scores = held_out[number]
        hypothesis = Hypothesis(
            name=dataset.names[number],
            label=dataset.labels[number],
            size=sample.size,
            values=sample.values,
            origins=sample.origins,
            recordings=sample.recordings,
            is_original=np.isin(np.arange(len(sample)), originals.index),
            correlation_time=trainer.correlation_times[number],
            held_out=scores[originals.of_row] if len(scores) else scores,
            ball=ball,
        )
        hypotheses.append(hypothesis)
    settings = Settings(
        loss=options.loss,
        norm=options.norm,
        scale=options.scale,
        radius_rule=options.radius_rule,
        folds=options.folds,
        by_recording=trainer.by_recording,
        max_type1=options.pair_cap(0, len(hypotheses)),
    )
    counts = dataset.counts
    return FittedModel(
        schema=dataset.schema,
        features=trainer.features,
        detector=Detector(len(hypotheses), trainer.filler, geometry.scaling, tuple(tests), trainer.guard),
        hypotheses=tuple(hypotheses),
        null_unlikeness=trainer.null_unlikeness,
        rule=Rule(independent_rows=trainer.correlation_times[0] < ALIKE_CORRELATION_TIME),
        settings=settings,
        provenance=Provenance(trainer.samples[0].recording_names, counts.bad, counts.other_classes, counts.gaps),
    )
