"""From a trainer's parts to a model: choose the radii, solve, and put it all together."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.errors import NoResultError
from wrtest_cli.lfd.problem import merge_repeats
from wrtest_cli.model.detector import Detector, PairTest
from wrtest_cli.model.held_out import LEAST_RADIUS
from wrtest_cli.model.model import Ball, FittedModel, Hypothesis, Provenance, Settings
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.stats.dependence import ALIKE_CORRELATION_TIME
from wrtest_cli.stats.outliers import winsorised
from wrtest_cli.training.auto_radius import auto_bands
from wrtest_cli.training.bands import solve_pairs
from wrtest_cli.training.held_out import HeldOut
from wrtest_cli.training.options import Radii
from wrtest_cli.training.trainer import Trainer


@dataclass(frozen=True)
class Fit:
    model: FittedModel
    solve_seconds: float  # of the final solve alone


def fit_model(trainer: Trainer) -> Fit:
    """A model of normal rows alone still lacks its threshold, and under `radius=auto` its radius."""
    options = trainer.options
    hypotheses = len(trainer.samples)
    held_out = None
    if options.radius_rule == "given":
        bands = solve_pairs(trainer, options.given_radii(hypotheses))
    elif options.radius_rule == "bootstrap":
        bands = solve_pairs(trainer, _usable(trainer, paper_radii(trainer)))
    elif trainer.faults:
        bands, held_out = auto_bands(trainer)
    else:
        bands = solve_pairs(trainer, (LEAST_RADIUS,))
    # An automatic radius covers a held-out error, which a sample too small to fold does not have.
    covers = [len(scores) > 0 for scores in held_out] if held_out else [True] * hypotheses
    if not trainer.faults:
        held_out = trainer.guard_held_out()
    elif not options.folds:
        held_out = [Scores.blank(0, hypotheses)] * hypotheses
    tests = [PairTest(*solved, guide) for solved, guide in zip(bands.solved, trainer.guides[0], strict=True)]
    held_out = held_out or trainer.cross_validation.scores([bands.radii], trainer.progress)[0]
    return Fit(assembled(trainer, bands.radii, tests, held_out, covers), bands.seconds)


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
        scan=trainer.scan,
    )
