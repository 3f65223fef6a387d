"""How a model's whole rule fares on labelled rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.calibration.recognition import training_index
from wrtest_cli.errors import InputError
from wrtest_cli.model.bounds import row_rule
from wrtest_cli.model.held_out import mistakes
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.charts.choice import chart_for
from wrtest_cli.monitoring.fleet import Fleet, TrackedRows
from wrtest_cli.monitoring.recordings import Recordings
from wrtest_cli.schema.chunk import Chunk, Group
from wrtest_cli.stats.rates import Rate, measured_rate
from wrtest_cli.stats.roc import area_under_curve


@dataclass(frozen=True)
class FreshRows:
    """The scored rows of one hypothesis, or of untaught faults."""

    scores: Scores
    values: Floats
    places: Ints  # among the rows of all the recordings
    recordings: Ints  # the number of each row's, in rising order

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class Errors:
    """A figure is None where the rows that it needs were not given."""

    trial_rows: int | None  # how many rows each trial of the rule takes; None for a whole recording
    type1: Rate | None
    type2: Rate | None
    confusion: Ints  # true owner × decision, in trials
    row_errors: list[Rate | None]  # for each hypothesis, under the rule that its bound speaks of
    auc: float | None


def fresh_rows(model: FittedModel, recordings: Recordings) -> tuple[list[FreshRows], int]:
    """For each owner, scored as `detect` would; and how many rows were left out for being training rows."""
    scores = recordings.context.scores(model)
    values, owners = recordings.values, recordings.owners
    found = []
    training_rows = 0
    for owner in range(max(len(model.hypotheses), 2)):
        own = np.flatnonzero((owners == owner) & ~np.isnan(scores.guard))
        new = own[training_index(model, values[own]) < 0]
        training_rows += len(own) - len(new)
        if len(own) and not len(new):
            raise InputError(
                f"Every row given for {model.decisions[owner]} is one that the model was fitted on, so none can test "
                "it. Give fresh rows, or see the held-out error in `wrtest show`."
            )
        found.append(FreshRows(scores[new], values[new], new, recordings.segments.owners[new]))
    if not any(map(len, found)):
        raise InputError(
            f"No row could be scored and belongs to {', '.join(model.names)}. "
            "Check `label` and `classes`, and that each recording is longer than the model's span and baseline."
        )
    return found, training_rows


def measure_errors(model: FittedModel, samples: Sequence[FreshRows], window: int) -> Errors:
    rule = model.rule
    trial_rows = {"rows": 1, "batch": rule.batch_size, "cusum": window}[rule.mode]
    for name, sample in zip(model.decisions, samples, strict=False):
        _check_one_trial_fits(rule, name, sample, trial_rows or 1)
    alarms, decisions = zip(*(_trials(model, sample, window) for sample in samples), strict=True)
    missed = ~np.concatenate(alarms[1:])
    null = samples[0].scores.null
    faulty = np.concatenate([sample.scores.null for sample in samples[1:]])
    return Errors(
        trial_rows=trial_rows,
        type1=measured_rate(alarms[0]) if len(null) else None,
        type2=measured_rate(missed) if len(faulty) else None,
        confusion=np.array([np.bincount(decided, minlength=len(model.decisions)) for decided in decisions]),
        row_errors=[
            measured_rate(mistakes(sample.scores, owner, row_rule(model))) if len(sample) else None
            for owner, sample in enumerate(samples[: len(model.hypotheses)])
        ],
        auc=area_under_curve(null, faulty) if len(null) and len(faulty) else None,
    )


def _check_one_trial_fits(rule: Rule, name: str, sample: FreshRows, trial_rows: int) -> None:
    if not len(sample):
        return
    needs = f"The rule ({rule.describe()}) is tried on {trial_rows} rows"
    if len(sample) < trial_rows:
        remedy = "Give more rows" + (", lower `window`, or use `replay`" if rule.mode == "cusum" else "")
        raise InputError(f"{needs}, but {name} has {len(sample)}. {remedy}.")
    longest = int(np.bincount(sample.recordings).max())
    if rule.mode == "batch" and longest < trial_rows:
        raise InputError(
            f"{needs} of one file and group, but {name} has at most {longest} in any. "
            "Give longer recordings or, if the groups are one machine's, `group=off`."
        )


def _trials(model: FittedModel, sample: FreshRows, window: int) -> tuple[Flags, Ints]:
    """Whether each trial alarmed, and its decision, from the very charts that `detect` runs."""
    if not len(sample):
        return np.zeros(0, bool), np.zeros(0, np.int64)
    if model.rule.mode == "cusum":
        return _cusum_trials(model, sample, window)
    chart = chart_for(model)
    rows = _on_tracks(sample.recordings)
    # Batches of a set size leave a short one at each recording's end, which is no trial.
    verdicts = chart.update(rows, sample.scores) or chart.finish(rows.tracks)[0]
    return verdicts.alarm, verdicts.decision


def _cusum_trials(model: FittedModel, sample: FreshRows, window: int) -> tuple[Flags, Ints]:
    """The statistics start at 0 in each window, and wherever another recording begins."""
    trials = len(sample) // window
    used = np.arange(trials * window)
    rows = _on_tracks(used // window + sample.recordings[used])
    decisions = np.zeros(trials, np.int64)
    if found := chart_for(model).update(rows, sample.scores[used]):
        alarmed, first = np.unique(found.alarms.entries // window, return_index=True)
        decisions[alarmed] = found.alarms.decisions[first]
    return decisions > 0, decisions


def _on_tracks(numbers: Ints) -> TrackedRows:
    """Rows without values, on a new track for each number."""
    groups = [Group(str(number)) for number in range(numbers.max() + 1)]
    values = np.zeros((len(numbers), 0))
    return Fleet().assign(Chunk("", 1, values, np.zeros(len(numbers), bool), group_numbers=numbers, groups=groups))
