"""Fit a model, or try a range of radii."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from wrtest_cli.api.arguments import (
    Arguments,
    BadRows,
    DecimalMark,
    LossName,
    Names,
    Novel,
    Radius,
    Samples,
    named_samples,
)
from wrtest_cli.api.calibrating import calibrated, calibration_figures
from wrtest_cli.api.describing import model_figures
from wrtest_cli.api.model import Model
from wrtest_cli.calibration.null_scores import stored_null_scores
from wrtest_cli.calibration.target import Target
from wrtest_cli.calibration.thresholds import Calibration, least_alpha
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.summary import Summary, skipped_warning, summarise
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.read.dataset import read_dataset
from wrtest_cli.io.read.inputs import is_path, open_tables
from wrtest_cli.io.read.options import TableOptions
from wrtest_cli.model.rule import DEFAULT_ALPHA
from wrtest_cli.parallel import using_threads
from wrtest_cli.progress import Progress, silent
from wrtest_cli.schema.dataset import Dataset
from wrtest_cli.training.fit import fit_model
from wrtest_cli.training.options import FitOptions
from wrtest_cli.training.radius_curve import RadiusCurve, radius_curve
from wrtest_cli.training.trainer import Trainer


@dataclass(frozen=True)
class Fitted:
    model: Model
    summary: Summary
    calibration: Calibration | None  # if the caller gave a target
    solve_seconds: float

    def figures(self) -> dict[str, object]:
        return model_figures(self.model, self.summary) | {
            "skipped_rows": self.model.provenance.skipped_rows,
            "other_class_rows": self.model.provenance.other_class_rows,
            "solve_seconds": self.solve_seconds,
            "calibration": self.calibration and calibration_figures(self.model, self.calibration),
        }


def fit(
    samples: Samples,
    *,
    label: str | None = None,
    classes: Names | None = None,
    names: Names | None = None,
    columns: Names | None = None,
    ignore: Names | None = None,
    categorical: Names | None = None,
    group: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    span: int | Literal["auto"] | None = None,
    baseline: int | None = None,
    lags: int = 1,
    alpha: float | None = None,
    arl: float | str | None = None,
    batch_size: int | None = None,
    novel: Novel | None = None,
    radius: Radius = "auto",
    weights: Sequence[float] | None = None,
    max_type1: float | None = None,
    loss: LossName = "hinge",
    norm: Literal["l2", "l1", "linf"] = "l2",
    scale: Literal["standard", "none", "whiten"] = "standard",
    guide: Literal["auto", "midpoint"] = "auto",
    folds: int = 5,
    tol: float = 1e-4,
    solver: Literal["native", "scs"] = "native",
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
    """Fit a detector to name → rows, the null first; to normal rows alone; or to one table, with `label`.

    Rows are a DataFrame, an array, the path of a CSV file, or a list of those, each a recording of its own.
    The options are those of `wrtest fit`. Anything untrustworthy is in the model's `warnings`.
    """
    return fit_in_full(samples, Arguments(locals())).model


def fit_in_full(samples: Samples, arguments: Arguments, progress: Progress = silent) -> Fitted:
    target = arguments.options(Target)
    method = arguments.options(FitOptions)
    if target.is_given and not method.folds:
        raise InputError(
            "`alpha` and `arl` calibrate on out-of-fold scores, which `folds=0` leaves out. Drop one of them."
        )
    with using_threads(arguments.get("threads")):
        dataset = _read(samples, arguments, progress)
        if target.is_given:
            target.rule("alarm", dataset.schema.clock)  # a length of time may not be usable: say so before the work
        found = fit_model(Trainer(dataset, method, progress))
        model = replace(found.model, rule=replace(found.model.rule, novel=target.novel or "alarm"))
        calibration = None
        if target.is_given or not model.faults:
            null = stored_null_scores(model)
            aim = target if target.is_given else replace(target, alpha=max(DEFAULT_ALPHA, least_alpha(null)))
            model, calibration = calibrated(model, null, aim, model.schema.clock, method.seed)
        summary = summarise(model)
    warnings = [*skipped_warning(dataset.counts.bad), *summary.warnings, *model.warnings]
    return Fitted(
        model=Model.of(replace(model, warnings=tuple(warnings))),
        summary=replace(summary, warnings=warnings),
        calibration=calibration if target.is_given else None,
        solve_seconds=found.solve_seconds,
    )


@dataclass(frozen=True)
class TriedRadii:
    dataset: Dataset
    curve: RadiusCurve

    @property
    def warnings(self) -> list[str]:
        return skipped_warning(self.dataset.counts.bad)

    def figures(self) -> dict[str, object]:
        schema, counts = self.dataset.schema, self.dataset.counts
        return asdict(self.curve) | {
            "columns": schema.names,
            "ignored_columns": schema.ignored,
            "skipped_rows": counts.bad,
            "other_class_rows": counts.other_classes,
            "warnings": self.warnings,
        }


def try_radii(samples: Samples, arguments: Arguments, progress: Progress = silent) -> TriedRadii:
    method = arguments.options(FitOptions)
    with using_threads(arguments.get("threads")):
        dataset = _read(samples, arguments, progress)
        return TriedRadii(dataset, radius_curve(Trainer(dataset, method, progress)))


def _read(samples: Samples, arguments: Arguments, progress: Progress) -> Dataset:
    tables, keys = named_samples(samples, "h")
    reading = arguments.options(ReadOptions)
    choices = arguments.options(TableOptions)
    if not choices.label and not choices.names:
        unnamed = len(tables) == 1 and not is_path(tables[0][1])
        choices = replace(choices, names=keys or ["normal"] * unnamed)
    progress("Reading", 0.0)
    with open_tables(tables, reading) as opened:
        return read_dataset(opened, choices, reading.missing, reading.skip_bad_rows)
