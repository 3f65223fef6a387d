"""Out-of-fold scores along a ladder of radii, and the radius that they favour."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.guides.kernel import Guide
from wrtest_cli.lfd.solve import new_solver, solve_roughly
from wrtest_cli.model.detector import PairTest, Scores, decide
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress
from wrtest_cli.training.folds import Fold
from wrtest_cli.training.geometry import fit_geometry
from wrtest_cli.training.options import FitOptions
from wrtest_cli.training.radii import Radii

HeldOut = tuple[Scores, ...]  # for each hypothesis

_FOLD_TOLERANCE = 3e-3  # a rough solve still has a true band, and errs no differently
_FOLD_MOST_ROWS = 5000
_FREE_DISTORTION = 0.02  # of the scores' variance


def held_out_scores(
    samples: Sequence[Floats],
    folds: Sequence[Fold],
    guides: Sequence[Sequence[Guide | None]],
    rungs: Sequence[Radii],
    options: FitOptions,
    progress: Progress,
) -> list[HeldOut]:
    """For each rung. `guides` holds each fold's guide for each pair."""
    goal = replace(options.goal, tolerance=max(options.goal.tolerance, _FOLD_TOLERANCE))

    def score_fold(number: int) -> list[list[Scores]]:
        fold = folds[number]
        train = [rows[chosen] for rows, chosen in zip(samples, fold.train, strict=True)]
        geometry = fit_geometry([rows[evenly_spaced(len(rows), _FOLD_MOST_ROWS)] for rows in train], options)
        held = np.vstack([rows[chosen] for rows, chosen in zip(samples, fold.held, strict=True)])
        owner = np.repeat(np.arange(len(samples)), [chosen.sum() for chosen in fold.held])
        solvers = [new_solver(problem) for problem in geometry.problems(rungs[0], options)]
        by_rung = []
        for radii in rungs:
            steps = zip(geometry.problems(radii, options), solvers, guides[number], strict=True)
            tests = [PairTest(*solve_roughly(problem, goal, solver), guide) for problem, solver, guide in steps]
            scores = geometry.detector(tests).score(held)
            by_rung.append([scores[owner == k] for k in range(len(samples))])
        return by_rung

    by_fold = []
    for scores in imap(score_fold, range(len(folds))):
        by_fold.append(scores)
        progress("Scoring held-out rows", len(by_fold) / len(folds))
    return [
        tuple(Scores.joined([fold[rung][k] for fold in by_fold]) for k in range(len(samples)))
        for rung in range(len(rungs))
    ]


def mistakes(held_out: HeldOut) -> list[Floats]:
    """For each hypothesis, 1 for each row that was decided wrongly."""
    return [(decide(scores.pairs, len(held_out)) != k).astype(float) for k, scores in enumerate(held_out)]


def favoured_rung(by_rung: Sequence[HeldOut], options: FitOptions) -> int:
    """The largest radius that is free: it errs no more than the best, and its band leaves the guide's scores alone."""
    accurate = _as_accurate_as_best(by_rung, np.array(options.weights or np.ones(len(by_rung[0]))))
    if options.guide == "midpoint":
        return accurate[0]
    # Errors show only signs. Batches and CUSUMs add up sizes too, which a narrow band flattens.
    scores = [np.concatenate([part.pairs for part in held_out]).ravel() for held_out in by_rung]
    freest = scores[accurate[-1]]
    return next(rung for rung in accurate if np.var(scores[rung] - freest) <= _FREE_DISTORTION * np.var(freest))


def _as_accurate_as_best(by_rung: Sequence[HeldOut], costs: Floats) -> list[int]:
    """The rungs whose weighted error is within a standard error of the least, compared row by row."""
    wrong = [mistakes(held_out) for held_out in by_rung]
    errors = [costs @ [rows.mean() for rows in rung] for rung in wrong]
    best = int(np.argmin(errors))

    def standard_error(rung: int) -> float:
        variances = [np.var(own - other) / len(own) for own, other in zip(wrong[rung], wrong[best], strict=True)]
        return float(np.sqrt(costs**2 @ variances))

    return [rung for rung, error in enumerate(errors) if error - errors[best] <= standard_error(rung)]
