"""Give a model a rule that keeps a false-alarm target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from wrtest_cli.api.arguments import Arguments, with_missing
from wrtest_cli.arrays import Ints, Texts
from wrtest_cli.calibration import thresholds
from wrtest_cli.calibration.doubts import doubts
from wrtest_cli.calibration.null_scores import NullScores, fresh_null_scores, stored_null_scores
from wrtest_cli.calibration.target import Target, one_target_needed
from wrtest_cli.calibration.thresholds import Calibration
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.summary import skipped_warning
from wrtest_cli.evaluation.truth import Truth
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.inputs import Named, Rows, is_path, named, open_tables
from wrtest_cli.model.bounds import ball_guarantee
from wrtest_cli.model.held_out import with_covering_radius
from wrtest_cli.model.model import Model
from wrtest_cli.parallel import using_threads
from wrtest_cli.tables.fresh import read_recordings
from wrtest_cli.tables.labels import OTHER
from wrtest_cli.tables.loaded import Recording, Tally, check_oldest_first
from wrtest_cli.tables.schema import Clock
from wrtest_cli.tables.times import row_seconds
from wrtest_cli.text import counted, shown


@dataclass(frozen=True)
class Calibrated:
    model: Model
    calibration: Calibration
    tally: Tally

    def figures(self) -> dict[str, Any]:
        return calibration_figures(self.model, self.calibration) | {
            "skipped_rows": self.tally.bad,
            "other_class_rows": self.tally.other_classes,
            "warnings": list(self.model.warnings),
        }


def calibrate(model: Model, normal: Rows | Sequence[Rows] | None = None, **options: Any) -> Model:
    """A copy of the model whose rule keeps `alpha` or `arl` on these normal rows, or else on its out-of-fold scores.

    The options are those of `wrtest calibrate threshold`. Anything untrustworthy is in the copy's `warnings`.
    """
    return calibrate_in_full(model, normal, options).model


def calibrate_in_full(model: Model, normal: Rows | Sequence[Rows] | None, options: Mapping[str, Any]) -> Calibrated:
    arguments = Arguments(options)
    target = arguments.take_set(Target)
    reading = arguments.take_set(ReadOptions)
    seed = arguments.take_seed()
    threads = arguments.take("threads")
    arguments.finish()
    if not target.is_given:
        raise one_target_needed()
    clock = model.schema.clock
    tally = Tally()
    with using_threads(threads):
        if normal is None:
            null = stored_null_scores(model)
        else:
            recordings, tally = _normal_recordings(model, named(normal, "rows"), reading)
            if model.needs_order:
                check_oldest_first(recordings, model.schema)
            null = fresh_null_scores(model, recordings)
            if clock and isinstance(target.arl, str):  # these rows come at the pace of the log
                clock = replace(clock, row_seconds=row_seconds(recordings[0].times, clock.format) or clock.row_seconds)
        model, calibration = calibrated(model, null, target, clock, seed)
    warnings = skipped_warning(tally.bad)
    if tally.other_classes:
        label = shown(model.schema.label or "")
        warnings.append(f"Left out {counted(tally.other_classes, 'row')} that column {label} does not mark as normal.")
    return Calibrated(replace(model, warnings=(*warnings, *model.warnings)), calibration, tally)


def calibrated(
    model: Model, null: NullScores, target: Target, clock: Clock | None, seed: int
) -> tuple[Model, Calibration]:
    found = thresholds.calibrate(model, null, target.rule(model.rule.novel, clock), seed)
    return with_covering_radius(replace(model, rule=found.rule, warnings=tuple(doubts(model, found)))), found


def calibration_figures(model: Model, found: Calibration) -> dict[str, Any]:
    return {
        "threshold": found.rule.threshold,
        "rule": found.rule.figures(),
        "null_rows": len(found.null.scores),
        "out_of_fold_rows": found.null.out_of_fold,
        "left_out_rows": found.null.left_out,
        "block_length": found.block_length,
        "achieved": found.achieved,
        "interval": found.interval,
        "extrapolated": found.extrapolated,
        "guarantee": ball_guarantee(model, found.rule),
    }


def _normal_recordings(model: Model, tables: list[Named], reading: ReadOptions) -> tuple[list[Recording], Tally]:
    """Where a table has the model's own label column, only the rows that it marks as normal count."""
    label = model.schema.label
    truth = Truth(model, label, (), [0] * len(tables))

    def owners(file: int, labels: Texts | None) -> Ints:
        found = np.asarray(truth.owners(file, labels))
        return np.where(found > 0, OTHER, found)

    once = {
        Path(name).resolve() if is_path(rows) else name: (name, rows) for name, rows in tables
    }  # a file given twice
    with open_tables(list(once.values()), reading) as opened:
        recordings, tally = read_recordings(
            opened, with_missing(model.schema, reading), label, owners, reading.skip_bad_rows
        )
    if label and not any((recording.owners == 0).any() for recording in recordings):
        raise InputError(
            f"No row has {shown(model.hypotheses[0].label)} in column {shown(label)}, so none is normal. "
            "Give a file of normal rows."
        )
    return recordings, tally
