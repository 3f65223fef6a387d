"""Normal rows alone, faults that were not taught, and sensors that fail."""

import os
import time

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from tests.support import PUMP, write_rows

FAULTS = {"normal": 0, "bearing": [2.2, 1.5, 0, 0.8, 0], "leak": [0, 0, -2.2, 0, -2], "untaught": [-3, 0, 3, -3, 0]}


def rows_of(*parts, seed=0):
    """Each part is a fault's name or its shift, and a number of rows."""
    shifts = [np.zeros((count, 5)) + (FAULTS[kind] if isinstance(kind, str) else kind) for kind, count in parts]
    return 10 + np.vstack(shifts) + np.random.default_rng(seed).normal(size=(sum(map(len, shifts)), 5))


def alarms(model, rows, **options):
    events = wrtest_cli.detect(model, rows, **options).attrs["events"]
    return [(event["name"], event["row"]) for event in events if event["kind"] == "alarm"]


@pytest.fixture(scope="module")
def model():
    sizes = {"normal": 300, "bearing": 40, "leak": 40}
    samples = {name: rows_of((name, size), seed=seed) for seed, (name, size) in enumerate(sizes.items(), 1)}
    return wrtest_cli.calibrate(wrtest_cli.fit(samples), rows_of(("normal", 5000), seed=9), arl=10_000)


def test_normal_rows_alone_keep_alpha_and_catch_any_fault():
    model = wrtest_cli.fit(rows_of(("normal", 1000), seed=1))
    assert model.rule.alpha == 0.01
    found = wrtest_cli.detect(model, rows_of(("normal", 20_000), ("untaught", 500)))
    assert 0.002 < found.alarm[:20_000].mean() <= min(0.02, wrtest_cli.describe(model)["error_bounds"]["normal"])
    assert found.alarm[20_000:].mean() > 0.8
    assert set(found.decision) == {"normal", "unknown"}


@pytest.mark.parametrize(
    "line",
    [
        "show g.npz --plot p.png",
        "detect g.npz {0}/blockage.csv --batch-size 10 --threshold 0 --explain --plot p.png",
        "evaluate g.npz {0}/quiet_day.csv {0}/leak_later.csv --plot p.png",
        "evaluate g.npz {0}/history.csv --label condition --classes normal --replay --plot p.png",
    ],
)
def test_every_command_takes_a_guard(wrtest, tmp_path, line):
    wrtest(f"fit {PUMP}/normal.csv -o g.npz -q")
    assert "rows" in wrtest(line.format(PUMP)).out
    assert (tmp_path / "p.png").stat().st_size


@pytest.mark.parametrize(("kind", "name"), [("bearing", "bearing"), ("leak", "leak"), ("untaught", "unknown")])
def test_a_fault_gets_its_own_name_or_unknown(model, kind, name):
    ((found, row),) = alarms(model, rows_of(("normal", 100), (kind, 300)))
    assert found == name
    assert 100 < row < 125


def test_ignoring_novel_rows_turns_the_guard_off(model):
    assert "unknown" not in dict(alarms(model, rows_of(("untaught", 300)), novel="ignore"))


def test_a_second_fault_during_a_first_is_a_new_alarm(model):
    rows = rows_of(("normal", 100), ("bearing", 500), ("leak", 300), ([0, 0, 9999, 0, 0], 1))
    found = alarms(model, rows)
    assert [name for name, _ in found] == ["bearing", "leak", "unknown"]
    assert found[2][1] == 901


def test_a_weak_fault_alarms_a_few_times_and_a_returning_one_again(model):
    assert 1 <= len(alarms(model, rows_of(("normal", 100), ([1.2, 0.8, 0, 0.4, 0], 2000)))) <= 3
    assert len(alarms(model, rows_of(("bearing", 100), ("normal", 200), ("bearing", 100)))) == 2


@pytest.mark.parametrize(("reading", "word"), [(10.0, "stuck at 10"), (0.0, "stuck at 0"), (np.nan, "missing")])
def test_a_dead_sensor_is_named_once_and_hides_no_fault(model, reading, word):
    rows = rows_of(("normal", 400), ("leak", 100), ("normal", 200), ("leak", 100))
    rows[100:, 1] = reading
    (warning,) = wrtest_cli.detect(model, rows).attrs["warnings"]
    assert f"'c2' has been {word}" in warning
    assert [row // 100 for name, row in alarms(model, rows) if name == "leak"] == [4, 7]


def test_a_log_that_stops_growing_is_warned_of_once(wrtest, model):
    wrtest_cli.save(model, "m.npz")
    write_rows("log.csv", rows_of(("normal", 10)), "c", 1)
    os.utime("log.csv", (time.time() - 7200,) * 2)
    cron = "detect m.npz log.csv --state s -q"
    assert wrtest(cron).err == wrtest(f"{cron} --stale off").err == ""
    assert "log.csv has had no new row for 2 hours" in wrtest(f"{cron} --stale 15m").err
    assert wrtest(f"{cron} --stale 15m").err == ""


def test_a_constant_may_differ_by_rounding():
    model = wrtest_cli.fit(pd.DataFrame(rows_of(("normal", 200))).assign(setpoint=0.3))
    new = pd.DataFrame(np.full((2, 5), 10.0)).assign(setpoint=[0.1 + 0.2, 0.31])
    assert wrtest_cli.detect(model, new).alarm.tolist() == [0, 1]


@pytest.mark.parametrize("replay", [False, True])
def test_a_guard_asks_which_label_is_normal(replay):
    model = wrtest_cli.fit(pd.DataFrame(rows_of(("normal", 100))).add_prefix("x"))
    labelled = pd.DataFrame(rows_of(("normal", 50), ("leak", 50), seed=1)).add_prefix("x")
    labelled["state"] = ["ok"] * 50 + ["bad"] * 50
    with pytest.raises(wrtest_cli.InputError, match="`classes`"):
        wrtest_cli.evaluate(model, labelled, label="state", replay=replay)
