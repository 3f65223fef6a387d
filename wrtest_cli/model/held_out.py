"""How often held-out rows are decided wrongly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Ints
from wrtest_cli.lfd.error_bound import covering_radius
from wrtest_cli.model.bounds import model_clearances, row_rule
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.stats.rates import Rate, mean_rate, measured_rate

LEAST_RADIUS = 1e-9
_SHARED_TRAINING = 1.8  # folds train on each other's rows, so their errors vary more than independent ones would
_ERROR_CORRELATION = 0.6  # of the rows' own correlation time: errors forget sooner than values


@dataclass(frozen=True)
class HeldOutError:
    by_hypothesis: list[Rate | None]  # None for a sample too small to fold
    balanced: Rate | None

    @property
    def distinguishable(self) -> bool | None:
        """Whether the whole interval lies below the error of guessing."""
        if self.balanced is None or len(self.by_hypothesis) == 1:
            return None
        return self.balanced.interval[1] < 1 - 1 / len(self.by_hypothesis)


def mistakes(scores: Scores, hypothesis: int, rule: Rule) -> Flags:
    """A null row errs if it alarms. A faulty row errs if it does not, or if it gets another taught fault's name."""
    decisions = rule.row_decisions(scores)
    return np.asarray((decisions != hypothesis) & ((decisions <= scores.faults) | (hypothesis == 0)))


def error_rate(wrong: Flags, correlation_time: float, recordings: Ints | None) -> Rate | None:
    return (
        measured_rate(wrong, _ERROR_CORRELATION * correlation_time, _SHARED_TRAINING, recordings)
        if len(wrong)
        else None
    )


def held_out_error(model: FittedModel) -> HeldOutError:
    rates = [
        error_rate(wrong, hypothesis.correlation_time, recordings if model.settings.by_recording else None)
        for hypothesis, (wrong, recordings) in zip(model.hypotheses, _outcomes(model), strict=True)
    ]
    known = [rate for rate in rates if rate]
    return HeldOutError(rates, mean_rate(known) if len(known) == len(rates) else None)


def with_covering_radius(model: FittedModel) -> FittedModel:
    """With no taught fault there is no band, so the radius can follow the threshold exactly."""
    rate = held_out_error(model).balanced
    if model.faults or model.settings.radius_rule != "auto" or rate is None:
        return model
    (null,) = model.hypotheses
    radius = max(covering_radius(model_clearances(model)[0], null.ball.mass, rate.interval[1]), LEAST_RADIUS)
    return replace(model, hypotheses=(replace(null, ball=replace(null.ball, radius=radius * (1 + 1e-9))),))


def errors_by_recording(model: FittedModel) -> dict[str, dict[str, float]]:
    """Recording → hypothesis → held-out error. Empty unless some hypothesis has several recordings."""
    found: dict[int, dict[str, float]] = {}
    for hypothesis, (wrong, recordings) in zip(model.hypotheses, _outcomes(model), strict=True):
        rows = np.bincount(recordings)
        errors = np.bincount(recordings, wrong)
        for recording in np.flatnonzero(rows).tolist():
            found.setdefault(recording, {})[hypothesis.name] = float(errors[recording] / rows[recording])
    several = sum(map(len, found.values())) > len(model.hypotheses)
    return {model.provenance.recordings[number]: found[number] for number in sorted(found)} if several else {}


def _outcomes(model: FittedModel) -> Sequence[tuple[Flags, Ints]]:
    """For each hypothesis: which held-out rows were wrong, and their recordings. A copied row counts once."""
    rule = row_rule(model)
    found = []
    for number, hypothesis in enumerate(model.hypotheses):
        counted = np.flatnonzero(hypothesis.is_original) if len(hypothesis.held_out) else np.zeros(0, np.int64)
        found.append((mistakes(hypothesis.held_out[counted], number, rule), hypothesis.recordings[counted]))
    return found
