"""How a model's whole rule fares on labelled rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.calibration.recognition import training_index
from wrtest_cli.errors import InputError
from wrtest_cli.model.bounds import row_rule
from wrtest_cli.model.held_out import mistakes
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.charts.choice import chart_for
from wrtest_cli.monitoring.fleet import Fleet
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

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class Errors:
    """A figure is None where the rows that it needs were not given."""

    trial_rows: int | None  # how many rows each trial of the rule takes; None for a whole sample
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
        found.append(FreshRows(scores[new], values[new], new))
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
        if 0 < len(sample) < (trial_rows or 1):
            remedy = "Give more rows" + (", lower `window`, or use `replay`" if rule.mode == "cusum" else "")
            raise InputError(
                f"The rule ({rule.describe()}) is tried on {trial_rows} rows, but {name} has {len(sample)}. {remedy}."
            )
    alarms, decisions = zip(
        *(_trials(model, sample.scores, trial_rows or len(sample)) for sample in samples), strict=True
    )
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


def _trials(model: FittedModel, scores: Scores, size: int) -> tuple[Flags, Ints]:
    """Whether each trial alarmed, and its decision, from the very charts that `detect` runs."""
    if not len(scores):
        return np.zeros(0, bool), np.zeros(0, np.int64)
    trials = len(scores) // size
    scores = scores[: trials * size]
    chart = chart_for(model, model.rule)
    blank = Chunk("", 1, np.zeros((len(scores), 0)), np.zeros(len(scores), bool))
    if model.rule.mode != "cusum":
        rows = Fleet().assign(blank)
        verdicts = chart.update(rows, scores) or chart.finish(rows.tracks)[0]
        return verdicts.alarm, verdicts.decision
    # Each window gets a track of its own, so that its statistics start at 0.
    windows = [Group(str(number)) for number in range(trials)]
    rows = Fleet().assign(replace(blank, group_numbers=np.arange(len(scores)) // size, groups=windows))
    decisions = np.zeros(trials, np.int64)
    if found := chart.update(rows, scores):
        alarmed, first = np.unique(found.alarms.entries // size, return_index=True)
        decisions[alarmed] = found.alarms.decisions[first]
    return decisions > 0, decisions
