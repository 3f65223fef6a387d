"""Give a model a rule that keeps a false-alarm target."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from wrtest_cli.api.arguments import Arguments, BadRows, DecimalMark, Names, Novel
from wrtest_cli.api.model import Model
from wrtest_cli.arrays import Ints, Texts
from wrtest_cli.calibration import thresholds
from wrtest_cli.calibration.doubts import doubts
from wrtest_cli.calibration.null_scores import NullScores, fresh_null_scores, stored_null_scores
from wrtest_cli.calibration.scanning import needs_scan, rescanned
from wrtest_cli.calibration.target import Target, one_target_needed
from wrtest_cli.calibration.thresholds import Calibration
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.sensitivity import Steps, sensitivity
from wrtest_cli.evaluation.summary import skipped_warning, wandering_warning
from wrtest_cli.evaluation.truth import Truth
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.read.fresh import read_labelled
from wrtest_cli.io.read.inputs import Named, Tables, is_path, named, open_tables
from wrtest_cli.model.bounds import ball_guarantee
from wrtest_cli.model.held_out import with_covering_radius
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.intake import Intake
from wrtest_cli.monitoring.recordings import through_tracks
from wrtest_cli.parallel import using_threads
from wrtest_cli.schema.columns import Clock
from wrtest_cli.schema.dataset import LabelledTable, ReadCounts
from wrtest_cli.schema.labels import OTHER
from wrtest_cli.text import counted, shown


@dataclass(frozen=True)
class Calibrated:
    model: Model
    calibration: Calibration
    counts: ReadCounts
    sensitivity: dict[str, Steps]

    def figures(self) -> dict[str, Any]:
        return calibration_figures(self.model, self.calibration) | {
            "sensitivity": {name: asdict(steps) for name, steps in self.sensitivity.items()},
            "skipped_rows": self.counts.bad,
            "other_class_rows": self.counts.other_classes,
            "warnings": list(self.model.warnings),
        }


def calibrate(
    model: FittedModel,
    normal: Tables | None = None,
    *,
    alpha: float | None = None,
    arl: float | str | None = None,
    batch_size: int | None = None,
    novel: Novel | None = None,
    group: str | None = None,
    missing: Names | None = None,
    bad_rows: BadRows = "error",
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    encoding: str = "utf-8",
    threads: int | None = None,
    seed: int = 0,
) -> Model:
    """A copy of the model whose rule keeps `alpha` or `arl` on these normal rows, or else on its out-of-fold scores.

    The options are those of `wrtest calibrate threshold`. Anything untrustworthy is in the copy's `warnings`.
    """
    return calibrate_in_full(model, normal, Arguments(locals())).model


def calibrate_in_full(model: FittedModel, normal: Tables | None, arguments: Arguments) -> Calibrated:
    target = arguments.options(Target)
    seed = arguments.seed
    threads = arguments.get("threads")
    if not target.is_given:
        raise one_target_needed()
    clock = model.schema.clock
    counts = ReadCounts()
    with using_threads(threads):
        if normal is None:
            null = stored_null_scores(model)
        else:
            tables, counts = _normal_tables(model, named(normal, "rows"), arguments)
            for table in tables if model.needs_order or target.arl else ():
                table.rows.check_oldest_first(model.schema.time_format)
            if clock and isinstance(target.arl, str):  # these rows come at the pace of the log
                clock = replace(clock, row_seconds=tables[0].rows.row_seconds(clock.format) or clock.row_seconds)
            scoring = model.for_scores_alone()
            intake = Intake.of(scoring, target.rule(model.rule.novel, clock))
            null = fresh_null_scores(scoring, through_tracks(tables, intake))
        model, calibration = calibrated(model, null, target, clock, seed)
        steps = sensitivity(model)
    model = replace(model, schema=replace(model.schema, group=arguments.row_options.group_column(model.schema)))
    warnings = skipped_warning(counts.bad) + wandering_warning(model)
    if counts.other_classes:
        label = shown(model.schema.label or "")
        warnings.append(f"Left out {counted(counts.other_classes, 'row')} that column {label} does not mark as normal.")
    return Calibrated(Model.of(replace(model, warnings=(*warnings, *model.warnings))), calibration, counts, steps)


def calibrated(
    model: FittedModel, null: NullScores, target: Target, clock: Clock | None, seed: int
) -> tuple[FittedModel, Calibration]:
    rule = target.rule(model.rule.novel, clock)
    rule = replace(rule, shared_statistic=model.rule.shared_statistic)
    tuned, judged_by = replace(model, scan=None), null
    if needs_scan(model, rule):
        tuned, judged_by = rescanned(model, null, rule)
    found = replace(thresholds.calibrate(tuned, judged_by, rule, seed), null=null)
    return with_covering_radius(replace(tuned, rule=found.rule, warnings=tuple(doubts(model, found)))), found


def calibration_figures(model: FittedModel, found: Calibration) -> dict[str, Any]:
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


def _normal_tables(
    model: FittedModel, tables: list[Named], arguments: Arguments
) -> tuple[list[LabelledTable], ReadCounts]:
    """Where a table has the model's own label column, only the rows that it marks as normal count."""
    label = model.schema.label
    truth = Truth(model, label, (), [0] * len(tables))

    def owners(file: int, labels: Texts | None) -> Ints:
        found = np.asarray(truth.owners(file, labels))
        return np.where(found > 0, OTHER, found)

    # A file that is given twice counts once.
    once = {Path(name).resolve() if is_path(rows) else name: (name, rows) for name, rows in tables}
    with open_tables(list(once.values()), arguments.options(ReadOptions)) as opened:
        labelled, counts = read_labelled(opened, model.schema, label, owners, arguments.row_options)
    if label and not any((table.owners == 0).any() for table in labelled):
        raise InputError(
            f"No row has {shown(model.hypotheses[0].label)} in column {shown(label)}, so none is normal. "
            "Give a file of normal rows."
        )
    return labelled, counts
