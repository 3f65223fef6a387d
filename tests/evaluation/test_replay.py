"""The share of normal rows that a replay finds in alarm."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from wrtest_cli.evaluation.replay import Replay
from wrtest_cli.io.read import frames, stream
from wrtest_cli.monitoring.trace import Trace

RULES = {
    "rows": {"alpha": 0.1},
    "cusum": {"arl": 200},
    "batches": {"alpha": 0.1, "batch_size": 7},
    "batches after a span": {"alpha": 0.1, "batch_size": 7, "span": 4},
}


def readings(rng, rows, shift=0.0):
    return pd.DataFrame(rng.normal(shift, size=(rows, 2)), columns=["a", "b"])


def fitted(rng, **options):
    return wrtest_cli.fit({"good": readings(rng, 300), "bad": readings(rng, 100, 3)}, **options)


def labelled_log(rng, machines):
    """Each machine's fault outlasts its label."""
    log = pd.concat([readings(rng, 100), readings(rng, 103, 3)], ignore_index=True)
    log["label"] = np.where(log.index.isin(range(100, 140)), "bad", "good")
    return log.assign(machine=rng.integers(machines, size=len(log)))


def rows_in_alarm(model, log):
    """As `detect` tells it."""
    found = wrtest_cli.detect(model, log, group="machine")
    if model.rule.mode != "batch":
        return (found.decision.isin(["bad", "unknown"])).to_numpy()
    flags = np.zeros(len(log), bool)
    for batch in found[found.alarm > 0].itertuples():
        flags |= (log.machine == int(batch.group)) & log.index.isin(range(batch.first_row - 1, batch.last_row))
    return flags


@pytest.mark.parametrize("rule", [*RULES, "whole files"])
@pytest.mark.parametrize(("machines", "block_rows"), [(1, 5), (3, 11), (3, 10_000)])
def test_normal_rows_in_alarm_are_those_that_detect_shows(monkeypatch, rule, machines, block_rows):
    rng = np.random.default_rng(block_rows)
    model = fitted(rng, **RULES.get(rule, {}))
    if rule == "whole files":
        model = replace(model, rule=model.rule.changed("batch", None, 100.0, None))
    monkeypatch.setattr(frames, "_BLOCK_ROWS", block_rows)
    monkeypatch.setattr(stream, "_MOST_FLEET_VALUES", block_rows)
    log = labelled_log(rng, machines)
    found = wrtest_cli.evaluate(model, log, label="label", group="machine", replay=True)["replay"]
    expected = rows_in_alarm(model, log)[log.label == "good"].mean()
    assert found["normal_rows_in_alarm"] == pytest.approx(expected)
    assert expected > 0.2


def test_no_batch_runs_on_into_the_next_file(wrtest):
    rng = np.random.default_rng(0)
    wrtest_cli.save(fitted(rng, **RULES["batches"]), "m.npz")
    for name in "ab":
        readings(rng, 10, 3).assign(label="good").to_csv(f"{name}.csv", index=False)
    found = wrtest("evaluate m.npz a.csv b.csv --label label --replay --json").json["replay"]
    assert found["normal_rows_in_alarm"] == 0.7  # a short batch never alarms


def test_one_endless_alarm_is_told(wrtest):
    rng = np.random.default_rng(0)
    wrtest_cli.save(fitted(rng, **RULES["cusum"]), "m.npz")
    pd.DataFrame({"a": rng.normal(3, 0.1, 2000), "b": rng.normal(3, 0.1, 2000), "label": "good"}).to_csv(
        "log.csv", index=False
    )
    command = "evaluate m.npz log.csv --label label --replay"
    found = wrtest(f"{command} --json").json["replay"]
    assert found["false_alarms"] <= 2
    assert found["normal_rows_in_alarm"] > 0.99
    assert f"Normal rows in alarm: {round(2000 * found['normal_rows_in_alarm']):,} (" in wrtest(command).out


def test_there_is_no_share_of_no_rows(pump_model):
    assert Replay(Trace(wrtest_cli.load(pump_model))).normal_rows_in_alarm is None


def test_an_event_runs_on_into_the_next_file_of_one_log(tmp_path):
    rng = np.random.default_rng(0)
    model, log = fitted(rng, arl=10_000), labelled_log(rng, 1).drop(columns="machine")
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    log[:120].to_csv(paths[0], index=False)
    log[120:].to_csv(paths[1], index=False)
    (event,) = wrtest_cli.evaluate(model, paths, label="label", replay=True)["replay"]["events"]
    assert event["rows"] == 40
