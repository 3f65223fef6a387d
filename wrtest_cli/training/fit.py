"""From samples to a model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.errors import NoResultError, NotSeparableError
from wrtest_cli.guides.kernel import Guide
from wrtest_cli.guides.log_ratio import Lean
from wrtest_cli.lfd.problem import Sample
from wrtest_cli.lfd.solve import check_size, solve
from wrtest_cli.model.detector import PairTest, pairs_of
from wrtest_cli.model.model import Hypothesis, Model, Schema, Settings
from wrtest_cli.model.rule import Rule
from wrtest_cli.progress import Progress, silent
from wrtest_cli.stats.copies import Originals, find_originals
from wrtest_cli.training.folds import DEFAULT_FOLDS, Fold, contiguous_folds, fold_gaps
from wrtest_cli.training.geometry import fit_geometry
from wrtest_cli.training.guide_choice import fit_guides
from wrtest_cli.training.held_out import HeldOut, favoured_rung, held_out_scores
from wrtest_cli.training.options import FitOptions
from wrtest_cli.training.radii import Radii, bootstrap_radii, ladder, pair_distances, tamed_samples


@dataclass(frozen=True)
class Fit:
    model: Model
    solve_seconds: float


def fit_model(
    hypotheses: Sequence[Hypothesis], schema: Schema, options: FitOptions, progress: Progress = silent
) -> Fit:
    return Trainer(hypotheses, schema, options, progress).fit()


class Trainer:
    """The steps of a fit. Each is done at most once, and only if something needs it."""

    def __init__(
        self, hypotheses: Sequence[Hypothesis], schema: Schema, options: FitOptions, progress: Progress
    ) -> None:
        self._hypotheses, self._schema, self.options, self._progress = tuple(hypotheses), schema, options, progress
        self._all_rows = [hypothesis.rows for hypothesis in hypotheses]
        self._pairs = pairs_of(len(hypotheses))
        self.geometry = fit_geometry(self._all_rows, options)
        check_size(sum(sorted(map(len, self.geometry.samples))[-2:]), options.goal.solver)

    def fit(self) -> Fit:
        radius = self.options.radius
        if radius == "auto":
            rung, tests, seconds = self._solve_from(self.auto_rung)
            return self._result(tests, self.ladder_scores[rung], seconds)
        radii = self._usable_bootstrap() if isinstance(radius, str) else radius
        tests, seconds = self._solve(radii)
        return self._result(tests, self.held_out([radii])[0] if self.options.folds else None, seconds)

    @cached_property
    def bootstrap(self) -> Radii:
        return bootstrap_radii(self._tamed[0], self._sizes, self.options.norm, self.options.seed, self._progress)

    @cached_property
    def ladder(self) -> list[Radii]:
        return ladder(self.bootstrap, pair_distances(self._tamed, self.options.norm))

    @cached_property
    def ladder_scores(self) -> list[HeldOut | None]:
        return self.held_out(self.ladder)

    @cached_property
    def auto_rung(self) -> int:
        scored = [scores for scores in self.ladder_scores if scores]
        if not scored or not all(map(len, scored[0])):
            return len(self.ladder) // 2
        return favoured_rung(scored, self.options)

    def held_out(self, rungs: Sequence[Radii]) -> list[HeldOut | None]:
        if not self._folds:
            return [None] * len(rungs)
        return [*held_out_scores(self._rows, self._folds, self._guides[1:], rungs, self.options, self._progress)]

    @cached_property
    def _originals(self) -> list[Originals]:
        return list(map(find_originals, self._all_rows))

    @cached_property
    def _rows(self) -> list[Floats]:
        """Copies weigh in the certified samples, and count nowhere else."""
        return [rows[originals.index] for rows, originals in zip(self._all_rows, self._originals, strict=True)]

    @cached_property
    def _sizes(self) -> list[int]:
        return list(map(len, self._rows))

    @cached_property
    def _tamed(self) -> list[Sample]:
        return tamed_samples(self._all_rows, self.geometry.scaling)

    @cached_property
    def _gaps(self) -> list[int]:
        return fold_gaps(self._rows, self._schema.lags)

    @cached_property
    def _folds(self) -> list[Fold]:
        count = self.options.folds or (DEFAULT_FOLDS if self.options.radius == "auto" else 0)
        return contiguous_folds(self._sizes, self._gaps, count) if count else []

    @cached_property
    def _guides(self) -> list[Sequence[Guide | None]]:
        """For each pair: first on all rows, then in each fold."""
        if self.options.guide == "midpoint":
            return [[None] * len(self._pairs)] * (1 + len(self._folds))
        subsets = [tuple(np.ones(size, bool) for size in self._sizes), *(fold.train for fold in self._folds)]
        by_pair = [
            fit_guides(
                (self._rows[k], self._rows[m]),
                (self._gaps[k], self._gaps[m]),
                [(subset[k], subset[m]) for subset in subsets],
                Lean(self.options.pair_weights(k, m), self.options.goal.max_type1 if k == 0 else None),
                self._progress,
            )
            for k, m in self._pairs
        ]
        return list(zip(*by_pair, strict=True))

    def _usable_bootstrap(self) -> Radii:
        if min(self.bootstrap) <= 0:
            raise NoResultError(
                f"The rows of {self._hypotheses[0].name} are all alike, so resampling them gives a radius of 0. "
                "Use --radius auto, or give a number."
            )
        return self.bootstrap

    def _solve_from(self, first: int) -> tuple[int, list[PairTest], float]:
        """At the first rung from here down that has a useful detector."""
        for rung in range(first, len(self.ladder) - 1):
            try:
                return rung, *self._solve(self.ladder[rung])
            except NotSeparableError:
                continue
        return len(self.ladder) - 1, *self._solve(self.ladder[-1])

    def _solve(self, radii: Radii) -> tuple[list[PairTest], float]:
        started, solved = time.perf_counter(), []
        for problem, pair in zip(self.geometry.problems(radii, self.options), self._pairs, strict=True):
            try:
                solved.append(solve(problem, self.options.goal, self._progress))
            except NoResultError as error:
                first, second = (self._hypotheses[k].name for k in pair)
                raise type(error)(f"{first} against {second}: {error}") from None
        seconds = time.perf_counter() - started
        return [PairTest(*result, guide) for result, guide in zip(solved, self._guides[0], strict=True)], seconds

    def _result(self, tests: list[PairTest], held_out: HeldOut | None, seconds: float) -> Fit:
        options, detector = self.options, self.geometry.detector(tests)
        if held_out and options.folds:
            by_sample = zip(held_out, self._originals, strict=True)
            held_out = tuple(scores[originals.of_row] if len(scores) else scores for scores, originals in by_sample)
        else:
            held_out = (detector.score(self._all_rows[0][:0]),) * len(self._all_rows)
        radius_rule = options.radius if isinstance(options.radius, str) else "given"
        settings = Settings(options.scale, radius_rule, options.folds, options.goal.max_type1)
        model = Model(self._schema, settings, self._hypotheses, self.geometry.point_rows, detector, held_out, Rule())
        return Fit(model, seconds)
