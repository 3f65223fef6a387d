"""Measure a model on fresh labelled rows."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from wrtest_cli.api.arguments import Arguments, named_samples, with_missing
from wrtest_cli.checks import check_count
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.errors import Errors, FreshRows, fresh_rows, measure_errors
from wrtest_cli.evaluation.importance import permutation_importance
from wrtest_cli.evaluation.replay import Replay, replay
from wrtest_cli.evaluation.splices import Experiment, run_experiment
from wrtest_cli.evaluation.summary import certified_bounds, skipped_warning
from wrtest_cli.evaluation.truth import Truth, find_truth
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.streams import is_pipe
from wrtest_cli.io.inputs import Named, Rows, is_path, open_table, open_tables
from wrtest_cli.model.held_out import held_out_error
from wrtest_cli.model.model import Model
from wrtest_cli.parallel import using_threads
from wrtest_cli.progress import Progress, silent
from wrtest_cli.tables.fresh import read_recordings
from wrtest_cli.tables.loaded import Tally, check_oldest_first
from wrtest_cli.text import some_of

_DEFAULT_WINDOW = 200
_INVERTED_AUC = 0.4


@dataclass(frozen=True)
class Evaluation:
    model: Model
    samples: list[FreshRows]  # of each hypothesis or, for a guard alone, of the null and of the faults
    training_rows: int  # that were left out
    tally: Tally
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
        found = skipped_warning(self.tally.bad)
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
            "skipped_rows": self.tally.bad,
            "other_class_rows": self.tally.other_classes,
            "warnings": self.warnings,
        }


def evaluate(model: Model, samples: Mapping[Any, Rows] | Sequence[Rows] | Rows, **options: Any) -> dict[str, Any]:
    """What `wrtest evaluate --json` prints, for name → rows or for tables with `label`. The options are the same."""
    found = evaluate_in_full(model, samples, options)
    return replay_figures(model, found) if isinstance(found, Replay) else found.figures()


def evaluate_in_full(
    model: Model, samples: Any, options: Mapping[str, Any], progress: Progress = silent
) -> Evaluation | Replay:
    arguments = Arguments(options)
    tables, keys = named_samples(samples, "rows")
    reading = arguments.take_set(ReadOptions)
    label, classes, names = arguments.take("label"), arguments.take("classes", []), arguments.take("names") or keys
    replayed = arguments.take("replay", False)
    sequences = arguments.take("sequences")
    window = arguments.take("window", _DEFAULT_WINDOW)
    seed = arguments.take_seed()
    threads = arguments.take("threads")
    arguments.finish()
    check_count("sequences", sequences, 1, 10**9)
    check_count("window", window, 2, 10**9)
    if replayed and sequences:
        raise InputError("`replay` runs the logs as they are, and `sequences` splices them. Give one of the two.")
    if not label and not names and (replayed or classes or len(tables) != len(model.hypotheses) or not model.faults):
        label = _own_label(model, tables, reading)
    truth = find_truth(model, [name for name, _ in tables], label, classes, names)
    with using_threads(threads):
        if replayed:
            found = replay(model, tables, truth, reading)
            truth.check_some_normal(found.normal_rows)
            return found
        return _evaluate(model, tables, truth, reading, sequences, window, seed, progress)


def _own_label(model: Model, tables: Sequence[Named], reading: ReadOptions) -> str | None:
    """The model's label column, if every table has it. A pipe cannot be looked at twice."""
    for name, rows in tables if model.schema.label else ():
        if is_path(rows) and is_pipe(name):
            return None
        with open_table((name, rows), reading) as table:
            if table.place_of(model.schema.label) is None:
                return None
    return model.schema.label


def _evaluate(
    model: Model,
    tables: Sequence[Named],
    truth: Truth,
    reading: ReadOptions,
    sequences: int | None,
    window: int,
    seed: int,
    progress: Progress,
) -> Evaluation:
    with open_tables(tables, reading) as opened:
        for table in opened:
            table.borrow_names([model.schema.layout])
            table.require([truth.label] if truth.label else [], "Check `label`.")
        schema = with_missing(model.schema, reading)
        recordings, tally = read_recordings(opened, schema, truth.label, truth.owners, reading.skip_bad_rows)
    truth.check_some_normal(sum(int((own.owners == 0).sum()) for own in recordings))
    if model.needs_order:
        check_oldest_first(recordings, model.schema)
    samples, training_rows = fresh_rows(model, recordings)
    experiment = None
    if sequences:
        first = recordings[samples[0].places[0, 0] if len(samples[0]) else 0]
        baseline = model.features.baseline(first.values[: model.features.baseline_rows])
        experiment = run_experiment(model, [own.values for own in samples], baseline, sequences, window, seed)
    return Evaluation(
        model=model,
        samples=samples,
        training_rows=training_rows,
        tally=tally,
        errors=measure_errors(model, samples, window),
        bounds=certified_bounds(model, held_out_error(model))[0],
        importance=permutation_importance(model, samples, recordings, seed, progress),
        experiment=experiment,
    )


def replay_figures(model: Model, found: Replay) -> dict[str, Any]:
    events = [
        {
            "label": event.label,
            "file": event.onset.file,
            "row": event.onset.row,
            "time": event.onset.time or None,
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
        },
        "warnings": found.warnings,
    }
