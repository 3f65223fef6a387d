"""Measure a model on fresh labelled rows."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from wrtest_cli.api.arguments import Arguments, BadRows, DecimalMark, Names, Samples, named_samples
from wrtest_cli.checks import check_count
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.errors import Errors, FreshRows, fresh_rows, measure_errors
from wrtest_cli.evaluation.importance import permutation_importance
from wrtest_cli.evaluation.replay import Replay, replay_logs
from wrtest_cli.evaluation.splices import Experiment, run_experiment
from wrtest_cli.evaluation.summary import certified_bounds, skipped_warning
from wrtest_cli.evaluation.truth import Truth, find_truth
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.streams import is_pipe
from wrtest_cli.io.read.fresh import read_labelled
from wrtest_cli.io.read.inputs import Named, is_path, one_by_one, open_table, open_tables
from wrtest_cli.model.held_out import held_out_error
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.intake import Intake
from wrtest_cli.monitoring.recordings import through_tracks
from wrtest_cli.parallel import using_threads
from wrtest_cli.progress import Progress, silent
from wrtest_cli.schema.dataset import ReadCounts
from wrtest_cli.text import some_of

_DEFAULT_WINDOW = 200
_INVERTED_AUC = 0.4


@dataclass(frozen=True)
class Evaluation:
    model: FittedModel
    samples: list[FreshRows]  # of each hypothesis or, for a guard alone, of the null and of the faults
    training_rows: int  # that were left out
    counts: ReadCounts
    errors: Errors
    bounds: list[float | None]
    importance: list[float | None]
    experiment: Experiment | None

    @property
    def bounds_held(self) -> list[bool | None]:
        pairs = zip(self.errors.row_errors, self.bounds, strict=True)
        return [None if rate is None or bound is None else rate.share <= bound for rate, bound in pairs]

    @property
    def warnings(self) -> list[str]:
        names = self.model.names
        found = skipped_warning(self.counts.bad)
        if broken := [name for name, held in zip(names, self.bounds_held, strict=True) if held is False]:
            found.append(
                f"The certified bound did not hold for {some_of(broken)}: these rows lie further from the sample than "
                "its radius. Fit again with rows like these."
            )
        if self.errors.auc is not None and self.errors.auc < _INVERTED_AUC:
            found.append(f"The AUC is worse than guessing. Check the order of the files or classes: {some_of(names)}.")
        return found

    def figures(self) -> dict[str, Any]:
        model, errors = self.model, self.errors

        def by_name(values: Any) -> dict[str, Any]:
            return dict(zip(model.names, values, strict=True))

        return {
            "hypotheses": model.names,
            "rule": model.rule.figures(),
            "rows": list(map(len, self.samples)),
            "training_rows": self.training_rows,
            "type1": errors.type1 and errors.type1.share,
            "type1_interval": errors.type1 and errors.type1.interval,
            "type2": errors.type2 and errors.type2.share,
            "type2_interval": errors.type2 and errors.type2.interval,
            "auc": errors.auc,
            "row_errors": by_name(rate and rate.share for rate in errors.row_errors),
            "error_bounds": by_name(self.bounds),
            "bounds_held": by_name(self.bounds_held),
            "confusion": errors.confusion.tolist(),
            "importance": dict(zip(model.schema.names, self.importance, strict=True)),
            "delays": [asdict(delay) for delay in self.experiment.delays] if self.experiment else [],
            "skipped_rows": self.counts.bad,
            "other_class_rows": self.counts.other_classes,
            "warnings": self.warnings,
        }


def evaluate(
    model: FittedModel,
    samples: Samples,
    *,
    label: str | None = None,
    classes: Names | None = None,
    names: Names | None = None,
    group: str | None = None,
    replay: bool = False,
    sequences: int | None = None,
    window: int = _DEFAULT_WINDOW,
    missing: Names | None = None,
    bad_rows: BadRows = "error",
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    encoding: str = "utf-8",
    threads: int | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """What `wrtest evaluate --json` prints, for name → rows or for tables with `label`. The options are the same."""
    found = evaluate_in_full(model, samples, Arguments(locals()))
    return replay_figures(model, found) if isinstance(found, Replay) else found.figures()


def evaluate_in_full(
    model: FittedModel, samples: Samples, arguments: Arguments, progress: Progress = silent
) -> Evaluation | Replay:
    tables, keys = named_samples(samples, "rows")
    reading = arguments.options(ReadOptions)
    label, classes, names = arguments.get("label"), arguments.get("classes", []), arguments.get("names") or keys
    replayed = arguments.get("replay", False)
    sequences = arguments.get("sequences")
    window = arguments.get("window", _DEFAULT_WINDOW)
    threads = arguments.get("threads")
    check_count("sequences", sequences, 1, 10**9)
    check_count("window", window, 2, 10**9)
    if replayed and sequences:
        raise InputError("`replay` runs the logs as they are, and `sequences` splices them. Give one of the two.")
    if not label and not names and (replayed or classes or len(tables) != len(model.hypotheses) or not model.faults):
        label = _own_label(model, tables, reading)
    truth = find_truth(model, [name for name, _ in tables], label, classes, names)
    with using_threads(threads):
        if replayed:
            found = replay_logs(
                model, one_by_one(tables, reading), [name for name, _ in tables], truth, arguments.row_options
            )
            truth.check_some_normal(found.normal_rows)
            return found
        return _evaluate(model, tables, truth, arguments, progress)


def _own_label(model: FittedModel, tables: Sequence[Named], reading: ReadOptions) -> str | None:
    """The model's label column, if every table has it. A pipe cannot be looked at twice."""
    for name, rows in tables if model.schema.label else ():
        if is_path(rows) and is_pipe(name):
            return None
        with open_table((name, rows), reading) as table:
            if table.place_of(model.schema.label) is None:
                return None
    return model.schema.label


def _evaluate(
    model: FittedModel, tables: Sequence[Named], truth: Truth, arguments: Arguments, progress: Progress
) -> Evaluation:
    window = arguments.get("window", _DEFAULT_WINDOW)
    seed = arguments.seed
    with open_tables(tables, arguments.options(ReadOptions)) as opened:
        for table in opened:
            table.borrow_names([model.schema.layout])
            table.require([truth.label] if truth.label else [], "Check `label`.")
        labelled, counts = read_labelled(opened, model.schema, truth.label, truth.owners, arguments.row_options)
    truth.check_some_normal(sum(int((table.owners == 0).sum()) for table in labelled))
    for own in labelled if model.needs_order else ():
        own.rows.check_oldest_first(model.schema.time_format)
    recordings = through_tracks(labelled, Intake.of(model, model.rule))
    rows = recordings.context.window
    samples, training_rows = fresh_rows(model, recordings)
    experiment = None
    if sequences := arguments.get("sequences"):
        baseline = rows.baselines[rows.recordings[samples[0].places[0] if len(samples[0]) else 0]]
        experiment = run_experiment(model, [own.values for own in samples], baseline, sequences, window, seed)
    return Evaluation(
        model=model,
        samples=samples,
        training_rows=training_rows,
        counts=counts,
        errors=measure_errors(model, samples, window),
        bounds=certified_bounds(model, held_out_error(model))[0],
        importance=permutation_importance(model, samples, rows, seed, progress),
        experiment=experiment,
    )


def replay_figures(model: FittedModel, found: Replay) -> dict[str, Any]:
    events = [
        {
            "label": event.label,
            "file": event.onset.file,
            "row": event.onset.row,
            "time": event.onset.time or None,
            "group": event.onset.group or None,
            "rows": event.rows,
            "caught": event.alarm is not None,
            "alarm_row": event.alarm and event.alarm.place.row,
            "delay": event.delay,
            "name": event.alarm and event.alarm.name,
        }
        for event in found.events
    ]
    return {
        "hypotheses": model.names,
        "rule": model.rule.figures(),
        "replay": {
            "events": events,
            "caught": found.caught,
            "median_delay": found.median_delay,
            "false_alarms": len(found.false_alarms),
            "false_alarms_per_day": found.false_alarms_per_day,
            "false_alarm_events": [alarm.record() for alarm in found.false_alarms],
            "normal_rows": found.normal_rows,
            "normal_rows_in_alarm": found.normal_rows_in_alarm,
        },
        "warnings": found.warnings,
    }
