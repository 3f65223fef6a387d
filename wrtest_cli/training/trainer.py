"""The parts of a fit that do not depend on the radii. Each is made at most once, and only if something needs it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.errors import InputError
from wrtest_cli.features.gaps import Filler, drawn_from_own_sample, fit_filler
from wrtest_cli.guides.blend import Blend
from wrtest_cli.lfd.solve import check_size
from wrtest_cli.model.bounds import guard_clearance
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores, pairs_of
from wrtest_cli.novelty.protocol import Guard
from wrtest_cli.progress import Progress
from wrtest_cli.scan.fit import fit_scan
from wrtest_cli.scan.readings import Readings, ages_in_runs
from wrtest_cli.scan.scan import Scan
from wrtest_cli.schema.dataset import Dataset
from wrtest_cli.stats.copies import Originals, find_originals
from wrtest_cli.stats.dependence import ALIKE_CORRELATION_TIME, row_correlation_time
from wrtest_cli.training.feature_choice import choose_features
from wrtest_cli.training.folds import DEFAULT_FOLDS, Fold, Splitter, fold_gap
from wrtest_cli.training.geometry import Geometry, fit_geometry
from wrtest_cli.training.guard_fit import FittedGuard, fit_guards
from wrtest_cli.training.guide_choice import PairTask, fit_guides
from wrtest_cli.training.held_out import CrossValidation, HeldOut
from wrtest_cli.training.log_ratio import Costs
from wrtest_cli.training.options import FitOptions
from wrtest_cli.training.samples import describe_samples

_USED_ROWS = 20_000  # of each sample, unless the user asked for a ball round all of it
_USED_VALUES = 10_000_000
_BALL_ROWS = (500, 2000)  # under `radius=auto`. Every score costs time for each
_BALL_VALUES = 40_000
_MIDPOINT_BALL_ROWS = 5000  # without a guide, the ball's points are all that the score goes by
_LEAST_NORMAL_ROWS = 10
_LEAST_SIGNAL_ROWS = 100


class Trainer:
    def __init__(self, dataset: Dataset, options: FitOptions, progress: Progress) -> None:
        options.check_for(len(dataset.names))
        self.dataset = dataset
        self.options = options
        self.progress = progress
        self.faults = len(dataset.names) - 1
        if options.span not in (None, 1) or options.lags > 1 or options.baseline:
            dataset.check_oldest_first()
        self.features = choose_features(dataset, options, progress)
        self._fixed_spreads = self.features.catalogue.fixed_spreads
        self._whole_balls = options.radius_rule != "auto" and self.faults > 0
        most_rows = min(
            max(_USED_ROWS, 100 * self.features.memory), max(_USED_VALUES // len(self._fixed_spreads), 1000)
        )
        self.samples = describe_samples(dataset, self.features, None if self._whole_balls else most_rows)
        if not self.faults and len(self._rows[0]) < _LEAST_NORMAL_ROWS:
            raise InputError(
                f"With no fault sample, a fit needs at least {_LEAST_NORMAL_ROWS} normal rows, and there are "
                f"{len(self._rows[0])}. Give more rows, or a second file that shows the fault."
            )
        if self.faults:
            check_size(sum(sorted(map(len, self.geometry.centres))[-2:]), options.solver)

    # Copies of earlier rows weigh in the balls, and count nowhere else.

    @cached_property
    def originals(self) -> list[Originals]:
        return [find_originals(sample.features) for sample in self.samples]

    @cached_property
    def _rows(self) -> list[Floats]:
        return [sample.features[own.index] for sample, own in zip(self.samples, self.originals, strict=True)]

    @cached_property
    def _value_correlation_times(self) -> list[float]:
        return [
            row_correlation_time(sample.values[own.index])
            for sample, own in zip(self.samples, self.originals, strict=True)
        ]

    @cached_property
    def correlation_times(self) -> list[float]:
        """How many of each sample's rows count as one. Windows overlap, even over independent rows."""
        return [max(rows_as_one, 1 + self.features.memory / 2) for rows_as_one in self._value_correlation_times]

    @cached_property
    def splitter(self) -> Splitter:
        groups = [sample.recordings[own.index] for sample, own in zip(self.samples, self.originals, strict=True)]
        gaps = [
            fold_gap(len(own), self.features.memory, rows_as_one)
            for own, rows_as_one in zip(groups, self._value_correlation_times, strict=True)
        ]
        return Splitter(groups, gaps)

    @cached_property
    def folds(self) -> list[Fold]:
        """The guard and `radius=auto` need some, even if no held-out error is wanted."""
        return self.splitter.folds(self.options.folds or DEFAULT_FOLDS)

    @cached_property
    def by_recording(self) -> bool:
        return bool(self.splitter.by_recording(self.options.folds or DEFAULT_FOLDS))

    @cached_property
    def filler(self) -> Filler:
        return fit_filler(self._rows)

    @cached_property
    def filled(self) -> list[Floats]:
        return [drawn_from_own_sample(sample.features, self.filler) for sample in self.samples]

    @cached_property
    def _ball_rows(self) -> int:
        if self._whole_balls:
            return max(map(len, self.samples))
        if self.options.guide == "midpoint":
            return _MIDPOINT_BALL_ROWS
        return int(np.clip(_BALL_VALUES // len(self._fixed_spreads), *_BALL_ROWS))

    @cached_property
    def geometry(self) -> Geometry:
        return fit_geometry(self.filled, self._ball_rows, self._fixed_spreads, self.options)

    @cached_property
    def guides(self) -> list[Sequence[Blend | None]]:
        """Of every pair: first on all rows, then in each fold, if those are to be scored."""
        pairs = pairs_of(len(self.samples))
        folds = self.folds if self.options.folds or self.options.radius_rule == "auto" else []
        if self.options.guide == "midpoint" or not pairs:
            return [[None] * len(pairs)] * (1 + len(self.folds))
        subsets = [tuple(np.ones(len(rows), bool) for rows in self._rows), *(fold.train for fold in folds)]
        rows = [drawn_from_own_sample(own, self.filler) for own in self._rows]
        by_pair: list[list[Blend]] = []
        for first, second in pairs:
            task = PairTask(
                samples=(rows[first], rows[second]),
                splitter=self.splitter.of(first, second),
                scopes=self.features.catalogue.scopes,
                fixed_spreads=self._fixed_spreads,
                costs=Costs(self.options.pair_weights(first, second), self.options.pair_cap(first, len(rows))),
                correlation_time=max(self.correlation_times[first], self.correlation_times[second]),
                stride=1 + self.features.memory // 8,
            )
            by_pair.append(
                fit_guides(task, [(own[first], own[second]) for own in subsets], self._pair_progress(len(by_pair)))
            )
        return list(zip(*by_pair, strict=True))

    def _pair_progress(self, pair: int) -> Progress:
        pairs = len(pairs_of(len(self.samples)))
        return lambda stage, finished: self.progress(stage, (pair + finished) / pairs)

    @cached_property
    def watches_signals(self) -> bool:
        """With a taught fault or a span, a score depends on no more rows than the user asked for."""
        alone = not self.faults and not self.features.needs_order
        return (
            alone
            and len(self._rows[0]) >= _LEAST_SIGNAL_ROWS
            and self._value_correlation_times[0] >= ALIKE_CORRELATION_TIME
        )

    @cached_property
    def _fitted_scan(self) -> tuple[Scan, Floats]:
        """With each distinct row's highest excess, held out."""
        self.dataset.check_oldest_first()
        null, kept = self.samples[0], self.originals[0].index
        ages = ages_in_runs(null.recordings[kept], null.origins[kept, 1])
        return fit_scan(Readings(self._rows[0], ages), Rule().quiet_rows)

    @cached_property
    def _row_guards(self) -> FittedGuard:
        return fit_guards(self._rows, self.folds, self.features)

    @property
    def guard(self) -> Guard | None:
        return None if self.watches_signals else self._row_guards.guard

    @property
    def scan(self) -> Scan | None:
        return self._fitted_scan[0] if self.watches_signals else None

    @cached_property
    def null_unlikeness(self) -> Floats:
        """Of the points of the null's ball."""
        points = self.geometry.point_rows[0]
        if self.watches_signals:
            return self._fitted_scan[1][self.originals[0].of_row[points]]
        return self._row_guards.guard.judge(self.filled[0][points]).to_null

    @cached_property
    def guard_clearance(self) -> Floats:
        """For a model with a taught fault."""
        guard = self._row_guards.guard
        steepness = guard.steepness(self.geometry.scaling.reach(self.options.norm))
        return guard_clearance(self.null_unlikeness, guard.novel_at, steepness)

    @cached_property
    def cross_validation(self) -> CrossValidation:
        return CrossValidation(
            samples=self._rows,
            folds=self.folds,
            filler=self.filler,
            guides=self.guides[1:],
            guards=self._row_guards.by_fold,
            ball_rows=self._ball_rows,
            fixed_spreads=self._fixed_spreads,
            options=self.options,
        )

    def guard_held_out(self) -> HeldOut:
        """For a model with no taught fault."""
        if not self.watches_signals:
            return self.cross_validation.scores([(1.0,)], self.progress)[0]
        return [Scores.of_excess(self._fitted_scan[1])]
