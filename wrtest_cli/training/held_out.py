"""Out-of-fold scores: the scaling, the guides, the guard and the band are all fitted again in each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.features.gaps import Filler, drawn_from_own_sample
from wrtest_cli.guides.blend import Blend
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.solve import new_solver, solve_roughly
from wrtest_cli.model.detector import Detector, PairTest
from wrtest_cli.model.scores import Scores
from wrtest_cli.novelty.protocol import Guard
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress
from wrtest_cli.training.folds import Fold, rows_in
from wrtest_cli.training.geometry import fit_geometry
from wrtest_cli.training.options import FitOptions, Radii

type HeldOut = list[Scores]  # for each hypothesis: all its rows, or none

ROUGH_TOLERANCE = 3e-3  # a rough solve still has a true band, and errs no differently
_MOST_BALL_ROWS = 5000


@dataclass(frozen=True)
class CrossValidation:
    samples: Sequence[Floats]  # features, with gaps
    folds: Sequence[Fold]
    filler: Filler
    guides: Sequence[Sequence[Blend | None]]  # fold × pair
    guards: Sequence[Guard]
    ball_rows: int
    fixed_spreads: Floats
    options: FitOptions

    def guides_alone(self) -> HeldOut:
        """As if the band never bound, and nothing were novel."""

        def score_fold(number: int) -> Scores:
            rows = self.filler.fill(self._held_rows(number))
            pairs = [guide.score(rows, LOSSES[self.options.loss]) for guide in self.guides[number] if guide]
            return replace(Scores.blank(len(rows), len(self.samples)), pairs=np.column_stack(pairs))

        return self._gathered(list(imap(score_fold, range(len(self.folds)))))

    def scores(self, tried: Sequence[Radii], progress: Progress) -> list[HeldOut]:
        """At each of several radii. Each solve starts from the one before."""
        by_fold = []
        for scores in imap(lambda number: self._score_fold(number, tried), range(len(self.folds))):
            by_fold.append(scores)
            progress("Scoring held-out rows", len(by_fold) / len(self.folds))
        return [self._gathered([own[step] for own in by_fold]) for step in range(len(tried))]

    def _score_fold(self, number: int, tried: Sequence[Radii]) -> list[Scores]:
        train = [drawn_from_own_sample(rows, self.filler) for rows in rows_in(self.samples, self.folds[number].train)]
        geometry = fit_geometry(train, min(self.ball_rows, _MOST_BALL_ROWS), self.fixed_spreads, self.options)
        goals = geometry.goals(max(self.options.tol, ROUGH_TOLERANCE))
        solvers = [new_solver(problem) for problem in geometry.problems(tried[0])]
        found = []
        for radii in tried:
            steps = zip(geometry.problems(radii), goals, solvers, self.guides[number], strict=True)
            tests = tuple(
                PairTest(*solve_roughly(problem, goal, solver), guide) for problem, goal, solver, guide in steps
            )
            detector = Detector(len(train), self.filler, geometry.scaling, tests, self.guards[number])
            found.append(detector.score(self._held_rows(number)))
        return found

    def _held_rows(self, number: int) -> Floats:
        return np.vstack(rows_in(self.samples, self.folds[number].held))

    def _gathered(self, by_fold: Sequence[Scores]) -> HeldOut:
        """Back in the order of each sample's rows."""
        folded = [any(fold.held[k].any() for fold in self.folds) for k in range(len(self.samples))]
        found = [
            Scores.blank(len(rows) * own, len(self.samples)) for rows, own in zip(self.samples, folded, strict=True)
        ]
        for fold, scores in zip(self.folds, by_fold, strict=True):
            start = 0
            for own, held in zip(found, fold.held, strict=True):
                rows = np.flatnonzero(held)
                own.put(rows, scores[start : start + len(rows)])
                start += len(rows)
        return found
