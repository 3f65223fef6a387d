"""A scan's alarms, however its log is cut, shared or ended."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from tests.signals import HOT, Run, Setting, frame, monitor

SETTINGS = [Setting("tied", 1000, 1e5, True, 0), Setting("correlated", 500, 1e4, False, 0)]


def eventful(setting, seed):
    """Steps, spikes, gaps, stuck and rounded readings, which often overlap."""
    rng = np.random.default_rng(seed)
    log = setting.draw(1200, 10 + seed)
    for _ in range(10):
        rows, column = slice(start := rng.integers(1150), start + rng.choice([1, 10, 60, 400])), rng.integers(5)
        changes = [log[rows, column] + rng.choice([1, HOT, -8, 40]), np.nan, 0.123, log[rows, column].round()]
        log[rows, column] = changes[rng.choice(4, p=[0.7, 0.1, 0.1, 0.1])]
    return frame(log)


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_runs_with_a_state_tell_just_what_one_run_does(wrtest, setting, seed):
    wrtest_cli.save(monitor(setting), "m.npz")
    log = eventful(setting, seed)
    cuts = [0, *sorted(np.random.default_rng(seed).choice(np.arange(1, 1200), 25, replace=False)), 1200]
    tables = []
    for start, stop in pairwise(cuts):
        log[start:stop].to_csv("log.csv", mode="a", header=not start, index=False)
        tables.append(wrtest("detect m.npz log.csv --state cut --events cut.csv --stale off -o -").table)
    whole = wrtest("detect m.npz log.csv --state whole --events whole.csv --stale off -o -").table
    assert whole.alarm.sum() >= 2
    pd.testing.assert_frame_equal(pd.concat(tables, ignore_index=True), whole, check_dtype=False, atol=1e-3)
    pd.testing.assert_frame_equal(pd.read_csv("cut.csv"), pd.read_csv("whole.csv"))


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_each_machine_of_a_fleet_gets_the_alarms_that_it_would_alone(setting):
    logs = [eventful(setting, seed) for seed in range(4)]
    fleet = pd.concat([log.assign(machine=number) for number, log in enumerate(logs)]).sort_index(kind="stable")
    together = wrtest_cli.detect(monitor(setting), fleet, group="machine")
    for number, log in enumerate(logs):
        alone = wrtest_cli.detect(monitor(setting), log)
        own = together[together.group == str(number)]
        assert (own.alarm.tolist(), own.decision.tolist()) == (alone.alarm.tolist(), alone.decision.tolist())


def test_an_alarm_that_waits_for_its_name_is_told_when_the_log_ends(wrtest):
    setting = Setting("correlated", 1000, 1e5, True, 0)
    log = setting.log(105)
    log[100:, 0] -= 12  # the taught fault's column, the other way
    (alarm,) = Run(monitor(setting), log).alarms()
    assert alarm == (100, "unknown", ["a"])
    wrtest_cli.save(monitor(setting), "m.npz")
    frame(log).to_csv("log.csv", index=False)
    assert "row 101: unknown" in wrtest("detect m.npz log.csv --fail-on-alarm -q", code=3).out


def test_wild_rows_that_keep_coming_are_one_fault():
    setting = Setting("independent", 1000, 1e5, False, 0)
    log = setting.log(4000)
    log[100::60, 1] = 15
    assert 1 <= len(Run(monitor(setting), log).alarms()) <= 3


def test_a_broken_tie_is_told_as_such():
    setting = Setting("tied", 1000, 1e5, False, 0)
    log = setting.log(200)
    log[100:, 3] += 1.5
    (event,) = Run(monitor(setting), log).table.attrs["events"]
    assert "at odds with the other columns" in event["reasons"]


def test_calibrating_leaves_out_a_stuck_sensor_and_says_so():
    setting = Setting("correlated", 1000, 1e5, False, 0)
    quiet = setting.log(3000)
    quiet[1000:, 2] = 0.123
    model = wrtest_cli.calibrate(monitor(setting), frame(quiet), alpha=0.01)
    assert any("c was stuck" in warning for warning in model.warnings)
    assert wrtest_cli.detect(model, frame(quiet)).alarm[1040:].all()


@pytest.mark.parametrize("rows", [3, 12, 40])
def test_a_cusum_that_is_asked_of_a_small_model_still_hears_the_unknown(rows):
    rng = np.random.default_rng(rows)
    model = wrtest_cli.fit([rng.normal(size=(rows, 2)), rng.normal(size=(20, 2)) + np.array([5, 0])])
    log = rng.normal(size=(60, 2))
    log[30:, 1] -= 500
    assert "unknown" in set(wrtest_cli.detect(model, log, mode="cusum", threshold=5).decision[30:50])
