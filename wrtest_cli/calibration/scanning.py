"""Give a model its scan, from the normal rows that it holds and any fresh ones."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.features.window import Window
from wrtest_cli.model.model import FittedModel, Hypothesis
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.scan.readings import Readings, ages_in_runs
from wrtest_cli.stats.copies import find_originals
from wrtest_cli.stats.segments import Segments

if TYPE_CHECKING:
    from wrtest_cli.calibration.null_scores import NullScores

SCAN_SHARE = 0.15  # of a CUSUM's false alarms, where taught faults have the rest
_IN_SAMPLE_MARGIN = 1.2  # a guard flatters the rows that it was fitted on


def needs_scan(model: FittedModel, rule: Rule) -> bool:
    watches_log = rule.mode == "cusum" and rule.novel == "alarm" and not rule.shared_statistic
    return watches_log or model.detector.guard is None


def scan_run(model: FittedModel, rule: Rule) -> float:
    return rule.quiet_rows / (SCAN_SHARE if model.faults else 1)


def under_rule(model: FittedModel, rule: Rule) -> FittedModel:
    """The model with this rule, and with a scan just if that needs one."""
    if not needs_scan(model, rule):
        return model if rule == model.rule and model.scan is None else replace(model, rule=rule, scan=None)
    model = model if rule == model.rule else replace(model, rule=rule)
    return model if model.scan else with_scan(model, scan_run(model, rule), None)[0]


def rescanned(model: FittedModel, null: NullScores, rule: Rule) -> tuple[FittedModel, NullScores]:
    """The model with a scan for this rule, and the null's scores under it. Fresh rows join those that it holds."""
    run = scan_run(model, rule)
    if model.scan and model.scan.run == run and null.fresh is None:
        return model, null
    model, held_out = with_scan(model, run, null.fresh)
    if model.detector.guard:
        return model, null
    out_of_fold = int(model.hypotheses[0].is_original.sum())
    return model, replace(null, scores=Scores.of_excess(held_out), out_of_fold=out_of_fold)


def with_scan(model: FittedModel, run: float, fresh: Readings | None) -> tuple[FittedModel, Floats]:
    """Also the highest excess of each normal row, held out: the model's own distinct rows, then the fresh ones."""
    from wrtest_cli.scan.fit import fit_scan, with_footprints  # `detect` seldom needs it

    null, *faults = model.hypotheses
    normal = _stored_readings(model, null)
    if normal.unlikeness is not None:
        normal = normal._replace(unlikeness=_held_out_unlikeness(null, normal.unlikeness))
    scan, held_out = fit_scan(normal if fresh is None else Readings.joined([normal, fresh]), run, _baseline_rows(model))
    model = replace(model, scan=with_footprints(scan, [_stored_readings(model, fault) for fault in faults]))
    if model.detector.guard is None:
        by_row = held_out[_originals_of(null)]
        null = replace(null, held_out=Scores.of_excess(by_row))
        model = replace(model, hypotheses=(null,), null_unlikeness=by_row[null.ball.rows])
    return model, held_out


def _baseline_rows(model: FittedModel) -> float:
    """A mean of so many rows errs as much as a new baseline may, beyond what the model's own recordings show."""
    recordings = len(np.unique(model.hypotheses[0].recordings))
    return (model.features.warm_up or np.inf) * recordings / (1 + 1 / recordings)


def _originals_of(hypothesis: Hypothesis) -> Ints:
    """For each row, its original's place among the rows that are no copies."""
    is_original = hypothesis.is_original
    return np.arange(len(is_original)) if is_original.all() else find_originals(hypothesis.values).of_row


def _held_out_unlikeness(null: Hypothesis, in_sample: Floats) -> Floats:
    return np.exp(-null.held_out.guard[null.is_original]) if len(null.held_out) else _IN_SAMPLE_MARGIN * in_sample


def _stored_readings(model: FittedModel, hypothesis: Hypothesis) -> Readings:
    kept = hypothesis.is_original
    recordings = hypothesis.recordings[kept]
    ages = ages_in_runs(recordings, hypothesis.origins[kept, 1])
    starts = np.flatnonzero(ages == 0)
    runs = Segments(np.diff(starts, append=len(ages)))
    window = Window.of(hypothesis.values[kept], runs, _baselines(model, hypothesis, recordings[starts]))
    features, scorable = model.features.describe_rows(window, np.arange(len(window)))
    guard = model.detector.guard
    unlikeness = np.where(scorable, guard.judge(features).to_all, np.nan) if guard else None
    return Readings(model.features.own_values(features), ages, unlikeness)


def _baselines(model: FittedModel, hypothesis: Hypothesis, recordings: Ints) -> Floats | None:
    """A baseline's own rows are not stored, but the ball's points show what they gave."""
    length = model.features.warm_up
    if not length:
        return None
    ball = hypothesis.ball
    behind = model.features.steps[-1].baselines_behind(ball.features)
    owners = hypothesis.recordings[ball.rows]
    baselines = []
    for recording in recordings.tolist():
        if len(shown := behind[owners == recording]):
            baselines.append(np.median(shown, axis=0))  # a filled gap misleads
        else:  # its next rows are the nearest thing
            rows = hypothesis.values[hypothesis.recordings == recording]
            baselines.append(model.features.baselines(np.resize(rows, (1, length, rows.shape[1])))[0])
    return np.array(baselines)
