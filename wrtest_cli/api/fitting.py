"""Fit a model, or try a range of radii."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wrtest_cli.api.arguments import Arguments, named_samples
from wrtest_cli.api.calibrating import calibrated
from wrtest_cli.calibration.null_scores import stored_null_scores
from wrtest_cli.calibration.target import Target
from wrtest_cli.calibration.thresholds import Calibration, least_alpha
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.summary import Summary, skipped_warning, summarise
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.inputs import Rows, is_path, open_tables
from wrtest_cli.model.model import Model
from wrtest_cli.parallel import using_threads
from wrtest_cli.progress import Progress, silent
from wrtest_cli.tables.dataset import Dataset, read_dataset
from wrtest_cli.tables.options import TableOptions
from wrtest_cli.training.fit import fit_model
from wrtest_cli.training.options import FitOptions
from wrtest_cli.training.radius_curve import RadiusCurve, radius_curve
from wrtest_cli.training.trainer import Trainer

_GUARD_ALPHA = 0.01

type Samples = Mapping[Any, Rows | Sequence[Rows]] | Sequence[Rows] | Rows


@dataclass(frozen=True)
class Fitted:
    model: Model
    summary: Summary
    calibration: Calibration | None  # if the caller gave a target
    solve_seconds: float


def fit(samples: Samples, **options: Any) -> Model:
    """Fit a detector to name → rows, the null first; to normal rows alone; or to one table, with `label`.

    Rows are a DataFrame, an array, the path of a CSV file, or a list of those, each a recording of its own.
    The options are those of `wrtest fit`. Anything untrustworthy is in the model's `warnings`.
    """
    return fit_in_full(samples, options).model


def fit_in_full(samples: Samples, options: Mapping[str, Any], progress: Progress = silent) -> Fitted:
    arguments = Arguments(options)
    target = arguments.take_set(Target)
    method = arguments.take_set(FitOptions)
    if target.is_given and not method.folds:
        raise InputError(
            "`alpha` and `arl` calibrate on out-of-fold scores, which `folds=0` leaves out. Drop one of them."
        )
    with using_threads(arguments.take("threads")):
        dataset = _read(samples, arguments, progress)
        if target.is_given:
            target.rule("alarm", dataset.schema.clock)  # a length of time may not be usable: say so before the work
        found = fit_model(Trainer(dataset, method, progress))
        model = replace(found.model, rule=replace(found.model.rule, novel=target.novel or "alarm"))
        calibration = None
        if target.is_given or not model.faults:
            null = stored_null_scores(model)
            aim = target if target.is_given else replace(target, alpha=max(_GUARD_ALPHA, least_alpha(null)))
            model, calibration = calibrated(model, null, aim, model.schema.clock, method.seed)
        summary = summarise(model)
    warnings = [*skipped_warning(dataset.tally.bad), *summary.warnings, *model.warnings]
    return Fitted(
        model=replace(model, warnings=tuple(warnings)),
        summary=replace(summary, warnings=warnings),
        calibration=calibration if target.is_given else None,
        solve_seconds=found.solve_seconds,
    )


def try_radii(samples: Samples, options: Mapping[str, Any], progress: Progress = silent) -> tuple[Dataset, RadiusCurve]:
    arguments = Arguments(options)
    method = arguments.take_set(FitOptions)
    with using_threads(arguments.take("threads")):
        dataset = _read(samples, arguments, progress)
        return dataset, radius_curve(Trainer(dataset, method, progress))


def _read(samples: Samples, arguments: Arguments, progress: Progress) -> Dataset:
    """Takes the last of the arguments."""
    tables, keys = named_samples(samples, "h")
    reading = arguments.take_set(ReadOptions)
    choices = arguments.take_set(TableOptions)
    arguments.finish()
    if not choices.label and not choices.names:
        unnamed = len(tables) == 1 and not is_path(tables[0][1])
        choices = replace(choices, names=keys or ["normal"] * unnamed)
    progress("Reading", 0.0)
    with open_tables(tables, reading) as opened:
        return read_dataset(opened, choices, reading.missing, reading.skip_bad_rows)
