"""How a model's whole rule fares on labelled rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.calibration.recognition import training_index
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.importance import permutation_importance
from wrtest_cli.model.detector import Scores
from wrtest_cli.model.model import Model
from wrtest_cli.monitors.batches import BatchMonitor
from wrtest_cli.monitors.cusum import CusumMonitor, CusumState
from wrtest_cli.monitors.rows import RowMonitor
from wrtest_cli.monitors.verdicts import Monitor, Stretch
from wrtest_cli.progress import Progress
from wrtest_cli.stats.rates import Rate, measured_rate
from wrtest_cli.stats.roc import area_under_curve


@dataclass(frozen=True)
class Evaluation:
    scores: list[Floats]  # of each hypothesis's rows
    trial_rows: int | None  # how many rows each trial of the rule takes; None for a whole sample
    type1: Rate
    type2: Rate
    confusion: Ints  # true hypothesis × decision, in trials
    auc: float
    importance: list[float | None]


def without_training_rows(model: Model, samples: Sequence[Floats]) -> tuple[list[Floats], int]:
    fresh = [rows[training_index(model, rows) < 0] for rows in samples]
    for name, rows in zip(model.names, fresh, strict=True):
        if not len(rows):
            raise InputError(
                f"Every row given for {name} is one that the model was fitted on, so none can test it. "
                "Give fresh rows, or see the held-out error in `wrtest show`."
            )
    return fresh, sum(map(len, samples)) - sum(map(len, fresh))


def evaluate(model: Model, samples: Sequence[Floats], window: int, seed: int, progress: Progress) -> Evaluation:
    rule = model.rule
    trial_rows = {"rows": 1, "batch": rule.batch_size, "cusum": window}[rule.mode]
    for name, rows in zip(model.names, samples, strict=True):
        if len(rows) < (trial_rows or 1):
            remedy = "Give more rows" + (", or lower --window" if rule.mode == "cusum" else "")
            raise InputError(
                f"The rule ({rule.describe()}) is tried on {trial_rows} rows, but {name} has {len(rows)}. {remedy}."
            )
    scores = [model.detector.score(rows) for rows in samples]
    alarms, decisions = zip(
        *(_trials(model, rows, scored, trial_rows or len(rows)) for rows, scored in zip(samples, scores, strict=True)),
        strict=True,
    )
    null = [scored.null for scored in scores]
    return Evaluation(
        scores=null,
        trial_rows=trial_rows,
        type1=measured_rate(alarms[0]),
        type2=measured_rate(~np.concatenate(alarms[1:])),
        confusion=np.array([np.bincount(decided, minlength=len(samples)) for decided in decisions]),
        auc=area_under_curve(null[0], np.concatenate(null[1:])),
        importance=permutation_importance(model, samples, seed, progress),
    )


def _trials(model: Model, rows: Floats, scores: Scores, size: int) -> tuple[Flags, Ints]:
    """Whether each trial alarmed, and its decision, from the very monitors that `detect` runs."""
    rule, usable = model.rule, len(rows) // size * size

    def stretch(start: int, stop: int) -> Stretch:
        return Stretch("", 1, rows[start:stop], scores[start:stop], [])

    if rule.mode == "cusum":
        windows = [CusumMonitor(rule, CusumState()).update(stretch(at, at + size)) for at in range(0, usable, size)]
        return np.array([w.alarm.any() for w in windows]), np.array([w.decision[w.alarm.argmax()] for w in windows])
    monitor: Monitor = RowMonitor(rule) if rule.mode == "rows" else BatchMonitor(rule, len(model.hypotheses))
    verdicts = monitor.update(stretch(0, usable)) or monitor.finish()
    assert verdicts is not None
    return verdicts.alarm, verdicts.decision
