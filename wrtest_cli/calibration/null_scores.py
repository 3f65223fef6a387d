"""The scores of normal rows that a threshold is calibrated on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.calibration.recognition import training_index
from wrtest_cli.errors import InputError
from wrtest_cli.model.model import Model
from wrtest_cli.model.scores import Scores
from wrtest_cli.stats.dependence import correlation_time, row_memory
from wrtest_cli.tables.loaded import Recording


@dataclass(frozen=True)
class NullScores:
    scores: Scores
    out_of_fold: int  # how many of them
    left_out: int  # training rows that have no out-of-fold score, or belong to a fault
    row_memory: float

    @property
    def memory(self) -> float:
        return self.memory_of(self.scores.null)

    def memory_of(self, series: Floats) -> float:
        """A short stretch with few bad scores understates how they cluster, which the rows themselves still show."""
        own = correlation_time(series)
        return max(own, min(self.row_memory, 4 * own))


def stored_null_scores(model: Model) -> NullScores:
    null = model.hypotheses[0]
    if not len(null.held_out):
        raise InputError(
            "The model holds no out-of-fold scores: it was fitted with `folds=0`, or on too few rows. "
            "Give a file of fresh null rows, or fit again with folds."
        )
    return NullScores(null.held_out[null.is_original], int(null.is_original.sum()), 0, null.memory)


def fresh_null_scores(model: Model, recordings: Sequence[Recording]) -> NullScores:
    """A detector flatters the rows that it was fitted on, so those count only by their out-of-fold scores."""
    values = np.vstack([recording.values for recording in recordings])
    scores = Scores.joined([model.score_recording(recording.values) for recording in recordings])
    usable = np.concatenate([recording.owners == 0 for recording in recordings]) & ~np.isnan(scores.null)
    values, scores = values[usable], scores[usable]
    held_out = model.hypotheses[0].held_out
    known = training_index(model, values)
    replaced = (known >= 0) & (known < len(held_out))
    scores.put(replaced, held_out[known[replaced]])
    counted = (known < 0) | replaced
    memory = max(row_memory(values), 1 + model.features.memory / 2)
    return NullScores(scores[counted], int(replaced.sum()), int(np.sum(~counted)), memory)
