"""The same rows get the same features and scores from every command."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import wrtest_cli
from tests.support import autoregressive
from wrtest_cli.api.arguments import Arguments
from wrtest_cli.api.calibrating import calibrate_in_full
from wrtest_cli.api.evaluating import evaluate_in_full
from wrtest_cli.model.rule import Rule
from wrtest_cli.training import samples as training_samples


def labelled_fleet(seed, stuck):
    """Three machines take turns, and each runs from normal into a fault."""
    rng = np.random.default_rng(seed)
    machines = []
    for number in range(3):
        label = np.arange(300) // 200
        rows = pd.DataFrame(autoregressive(rng, 300, 0.6) + 2 * label[:, None] + number / 2, columns=["a", "b"])
        rows.loc[rng.random(300) < 0.03, "a"] = np.nan
        if stuck and number:
            rows.loc[60:260, "b"] = 4.0
        machines.append(rows.assign(machine=f"m{number}", label=label, time=pd.date_range("2026", periods=300)))
    return pd.concat(machines).sort_index(kind="stable").reset_index(drop=True)


@pytest.mark.parametrize(
    "options", [{}, {"lags": 3}, {"span": 8, "baseline": 30}, {"classes": "0"}, {"classes": "0", "span": 8}]
)
def test_calibrate_evaluate_detect_and_the_library_agree(wrtest, options):
    model = wrtest_cli.fit(labelled_fleet(0, stuck=False), label="label", group="machine", **options)
    log = labelled_fleet(1, stuck=True)
    wrtest_cli.save(model, "m.npz")
    log.to_csv("log.csv", index=False)
    log["score"] = wrtest("detect m.npz log.csv -o -").table.score

    monitor = wrtest_cli.Monitor(model)
    pieces = pd.concat(monitor.update(log[start : start + 97]) for start in range(0, len(log), 97))
    np.testing.assert_array_equal(pieces.score, log.score)
    np.testing.assert_array_equal(model.score(log), log.score)

    scored = log.dropna(subset="score").sort_values("machine", kind="stable")
    null, fault = (scored.score[scored.label == label] for label in (0, 1))
    calibrated = calibrate_in_full(model, "log.csv", Arguments({"alpha": 0.3, "novel": None}))
    stuck_for = scored.b.eq(4.0).groupby(scored.machine).cumsum()[null.index]
    counted = calibrated.calibration.null.scores.null
    assert len(null[stuck_for == 0]) <= len(counted) < len(null)  # the rows of a stuck sensor set no threshold
    np.testing.assert_array_equal(counted[:200], null[:200])
    assert np.isin(counted, null).all()
    evaluated = evaluate_in_full(model, "log.csv", Arguments({"label": "label"}))
    np.testing.assert_array_equal(evaluated.samples[0].scores.null, null)
    np.testing.assert_array_equal(evaluated.samples[1].scores.null, fault)
    assert evaluated.errors.auc == pytest.approx(roc_auc_score(scored.label, -scored.score))


@pytest.mark.parametrize("rule", [{"batch_size": 7}, {"batch_size": 30}, {}])
def test_evaluate_judges_the_very_batches_that_detect_does(rule):
    model = wrtest_cli.fit(labelled_fleet(0, stuck=False), label="label", group="machine")
    model = replace(model, rule=Rule(mode="batch", threshold=0.5, **rule))
    logs = [rows for _, rows in labelled_fleet(1, stuck=False).groupby("label")]
    confusion = wrtest_cli.evaluate(model, logs, label="label")["confusion"]
    for log, counts in zip(logs, confusion, strict=True):
        full_batches = len(log) // 3 // rule["batch_size"] if rule else 1
        batches = wrtest_cli.detect(model, log).groupby("group").head(full_batches)
        assert counts == [(batches.decision == name).sum() for name in model.decisions]


def test_evaluate_refuses_batches_that_no_machine_fills():
    model = wrtest_cli.fit(labelled_fleet(0, stuck=False), label="label", group="machine")
    model = replace(model, rule=Rule(mode="batch", batch_size=150))
    log = labelled_fleet(1, stuck=False)
    with pytest.raises(wrtest_cli.InputError, match="at most 100 in any"):
        wrtest_cli.evaluate(model, log, label="label")
    assert sum(wrtest_cli.evaluate(model, log, label="label", group="off")["confusion"][1]) == 2


def test_evaluate_adds_up_no_evidence_across_machines():
    model = wrtest_cli.fit(labelled_fleet(0, stuck=False), label="label", group="machine")
    model = replace(model, rule=Rule(mode="cusum", threshold=20, novel="ignore"))
    log = labelled_fleet(1, stuck=False)
    assert wrtest_cli.evaluate(model, log, label="label", window=100)["type2"] == 0
    log["machine"] = log.index
    assert not wrtest_cli.detect(model, log).alarm.any()
    assert wrtest_cli.evaluate(model, log, label="label", window=100)["type2"] == 1


@pytest.mark.parametrize("options", [{"lags": 3}, {"span": 8, "baseline": 30}])
def test_the_rows_that_are_trained_on_and_held_out_have_the_features_that_detect_gives_them(monkeypatch, options):
    described = []
    true_described = training_samples._described

    def noted(*arguments):
        described.append(true_described(*arguments))
        return described[-1]

    monkeypatch.setattr(training_samples, "_described", noted)
    log = labelled_fleet(0, stuck=False)
    model = wrtest_cli.fit(log, label="label", group="machine", **options)
    scores = model.score(log)
    assert len(described) == 2
    for sample in described:
        np.testing.assert_array_equal(model.detector.score(sample.features).null, scores[sample.origins[:, 1] - 1])
