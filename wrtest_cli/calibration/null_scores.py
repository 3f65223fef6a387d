"""The scores of normal rows that a threshold is calibrated on."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.calibration.recognition import training_index
from wrtest_cli.errors import InputError
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.recordings import Recordings
from wrtest_cli.scan.readings import Readings, ages_in_runs
from wrtest_cli.stats.dependence import correlation_time, row_correlation_time


@dataclass(frozen=True)
class NullScores:
    scores: Scores
    out_of_fold: int  # how many of them
    left_out: int  # training rows that have no out-of-fold score, or belong to a fault
    values_correlation_time: float
    fresh: Readings | None = None  # those of its rows that the model was not fitted on
    stuck_columns: tuple[str, ...] = ()  # the rows in which they were stuck are left out

    @property
    def correlation_time(self) -> float:
        return self.correlation_time_of(self.scores.null)

    def correlation_time_of(self, series: Floats) -> float:
        """A short stretch with few bad scores understates how they cluster, which the rows themselves still show."""
        own = correlation_time(series)
        return max(own, min(self.values_correlation_time, 4 * own))


def stored_null_scores(model: FittedModel) -> NullScores:
    null = model.hypotheses[0]
    if not len(null.held_out):
        raise InputError(
            "The model holds no out-of-fold scores: it was fitted with `folds=0`, or on too few rows. "
            "Give a file of fresh null rows, or fit again with folds."
        )
    return NullScores(null.held_out[null.is_original], int(null.is_original.sum()), 0, null.correlation_time)


def fresh_null_scores(model: FittedModel, recordings: Recordings) -> NullScores:
    """A detector flatters the rows that it was fitted on, so those count only by their out-of-fold scores."""
    scores = recordings.context.scores(model)
    usable = (recordings.owners == 0) & ~np.isnan(scores.null)
    # A stuck sensor alarms whatever the threshold, and to count its rows as normal would deafen the rule.
    stuck = np.zeros((len(usable), 0), bool) if recordings.context.stuck is None else recordings.context.stuck
    stuck_columns = tuple(model.schema.names[column] for column in np.flatnonzero(stuck[usable].any(axis=0)))
    usable &= ~stuck.any(axis=1)
    values, scores = recordings.values[usable], replace(scores, excess=None)[usable]
    held_out = model.hypotheses[0].held_out
    known = training_index(model, values)
    replaced = (known >= 0) & (known < len(held_out))
    scores.put(replaced, held_out[known[replaced]])
    counted = (known < 0) | replaced
    rows_as_one = max(row_correlation_time(values), 1 + model.features.memory / 2)
    fresh = _readings(model, recordings, np.flatnonzero(usable)[known < 0], scores.guard[known < 0])
    return NullScores(scores[counted], int(replaced.sum()), int(np.sum(~counted)), rows_as_one, fresh, stuck_columns)


def _readings(model: FittedModel, recordings: Recordings, rows: Ints, guard_scores: Floats) -> Readings | None:
    if not len(rows):
        return None
    features = model.features.describe_rows(recordings.context.window, rows).features
    ages = ages_in_runs(recordings.segments.owners[rows], rows)
    return Readings(model.features.own_values(features), ages, np.exp(-guard_scores) if model.detector.guard else None)
