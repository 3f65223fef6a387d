"""Machines that take turns in one log each get what they would get alone."""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from tests.support import autoregressive
from wrtest_cli.io.read import frames, stream
from wrtest_cli.monitoring import watch

COMPARED = ["score", "statistic", "decision", "novel", "novel_rows", "alarm", "top_columns", "nearest_h1", "time"]
MODELS = {
    "rows": (2, {}),
    "a guard of signals": (1, {"arl": 300}),
    "several faults": (3, {"arl": 300}),
    "a span and a baseline": (2, {"span": 8, "baseline": 25, "arl": 300}),
    "lags in batches": (2, {"lags": 3, "alpha": 0.1, "batch_size": 7}),
}


def readings(rng, *shifts):
    """60 rows for each shift."""
    rows = autoregressive(rng, 60 * len(shifts), 0.7) + np.repeat(shifts, 60, axis=0)
    return pd.DataFrame(rows.round(3), columns=["a", "b"])


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    hypotheses, options = MODELS[request.param]
    rng = np.random.default_rng(0)
    return wrtest_cli.fit([readings(rng, *[shift] * 5) for shift in [(0, 0), (3, 0), (0, 3)][:hypotheses]], **options)


def fleet_log(seed):
    """Machines of different lengths, with faults, gaps and a stuck sensor, in a random interleaving."""
    rng = np.random.default_rng(seed)
    stories = [(0, 0), (0, 0), (3, 0), (3, 3), (0, 0)], [(0, 0), (0, 5)], [(0, 0)] * 3, [(0, 0), (4, 0), (0, 0), (0, 0)]
    machines = [readings(rng, *story).assign(machine=f"m{number}") for number, story in enumerate(stories)]
    machines[2].loc[70:150, "b"] = 0.25
    log = pd.concat(machines, ignore_index=True)
    log.loc[rng.random(len(log)) < 0.03, "a"] = np.nan
    turns = np.argsort(np.argsort(rng.permutation(log.machine.to_numpy()), kind="stable"))
    times = pd.date_range("2026-03-01", periods=len(log), freq="s").astype(str)
    return log.iloc[turns].assign(time=times).reset_index(drop=True)


def told(events):
    """Without the numbers of rows, which differ in a log of one machine. A warning's text holds them too."""
    return [
        (own["kind"], own["name"], own["time"], own["began_time"], own["kind"] == "alarm" and own["reasons"])
        for own in events
    ]


@pytest.mark.parametrize("block_rows", [50, 10_000])
def test_each_machine_gets_what_it_would_get_alone(model, monkeypatch, block_rows):
    monkeypatch.setattr(frames, "_BLOCK_ROWS", block_rows)
    monkeypatch.setattr(stream, "_MOST_FLEET_VALUES", block_rows)
    log = fleet_log(block_rows)
    together = wrtest_cli.detect(model, log, group="machine", keep="time", explain=True)
    assert together.alarm.any()
    for name, rows in log.groupby("machine"):
        alone = wrtest_cli.detect(model, rows, keep="time", explain=True)
        own = together[together.group == name].reset_index(drop=True)
        assert own.filter(COMPARED).to_csv() == alone.filter(COMPARED).to_csv()
        assert told(event for event in together.attrs["events"] if event["group"] == name) == told(
            alone.attrs["events"]
        )


def test_any_cut_into_cron_runs_gives_one_run(wrtest, model):
    wrtest_cli.save(model, "m.npz")
    log = fleet_log(1)
    line = "detect m.npz log.csv --group machine --keep time --explain -o -"
    parts = []
    for end in [1, 2, *np.sort(np.random.default_rng(0).integers(3, len(log), 8)), len(log)]:
        log[:end].to_csv("log.csv", index=False)
        parts += wrtest(f"{line} --state cut.json --events cut.csv").out.splitlines()[1:]
    assert parts == wrtest(f"{line} --state whole.json --events whole.csv").out.splitlines()[1:]
    assert Path("cut.csv").read_text() == Path("whole.csv").read_text()


@pytest.fixture
def grouped(wrtest):
    """A model that remembers its group column, and a log in which pump B fails."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(900, 2)), columns=["a", "b"]).assign(pump=list("ABC") * 300)
    rows[:600].to_csv("normal.csv", index=False)
    wrtest("fit normal.csv --group pump --arl 100000 -o m.npz -q")
    log = rows[600:].reset_index(drop=True)
    log.loc[(log.pump == "B") & (log.index >= 150), "a"] += 40
    log.to_csv("log.csv", index=False)
    return log


def test_every_output_names_the_machine(wrtest, grouped):
    (line,) = wrtest("detect m.npz log.csv --events e.csv -o s.csv -q").out.splitlines()
    assert line.startswith("ALARM log.csv row 152 pump=B: unknown")
    assert pd.read_csv("e.csv").iloc[:, -1].to_dict() == {0: "B"}
    assert pd.read_csv("s.csv").group.tolist() == grouped.pump.tolist()
    found = wrtest("detect m.npz log.csv --json").json
    assert (found["groups_in_alarm"], found["events"][0]["group"]) == (["B"], "B")
    assert "group" not in wrtest("detect m.npz log.csv --group off -o -").table


def test_a_replay_sets_each_alarm_beside_its_own_machines_events(wrtest, grouped):
    faulty = (grouped.pump != "A") & (grouped.index >= 144)
    grouped.assign(label=faulty * 1).to_csv("log.csv", index=False)
    found = wrtest("evaluate m.npz log.csv --label label --classes 0 --replay --json").json["replay"]
    assert [(own["group"], own["rows"], own["delay"]) for own in found["events"]] == [("B", 52, 2), ("C", 52, None)]
    assert (found["false_alarms"], found["normal_rows"]) == (0, 196)


def test_spellings_of_a_name_are_one_machine_and_a_name_stays_text(wrtest, grouped):
    names = grouped.pump.replace("B", "=B").where(grouped.index % 2 == 0, lambda own: " " + own.str.lower())
    grouped.assign(pump=names).to_csv("log.csv", index=False)
    found = wrtest("detect m.npz log.csv -o -").table
    assert (set(found.group), found.alarm.sum()) == ({"A", "'=b", "C"}, 1)


def test_a_row_that_names_no_machine_is_a_bad_row(wrtest, grouped):
    grouped.assign(pump=grouped.pump.mask(grouped.index == 200)).to_csv("log.csv", index=False)
    refused = wrtest("detect m.npz log.csv -q", code=2)
    assert "log.csv, line 202, column 'pump'" in refused.err
    assert "pump=B" in refused.out
    assert wrtest("detect m.npz log.csv --bad-rows skip -o -").table.score.isna().sum() == 1
    assert "line 202, column 'pump'" in wrtest("fit log.csv --group pump -o other.npz", code=2).err
    assert "no column 'site'" in wrtest("detect m.npz log.csv --group site", code=2).err


def test_too_many_machines_are_refused(wrtest, grouped, monkeypatch):
    monkeypatch.setattr(watch, "MOST_MACHINES", 2)
    assert "limit of 2 machines" in wrtest("detect m.npz log.csv --state s.json", code=2).err
    assert not Path("s.json").exists()


def test_a_newest_first_fleet_is_refused_even_when_sorted_by_machine(wrtest, grouped):
    log = grouped.assign(time=pd.date_range("2026-03-01", periods=300, freq="min"))
    log[::-1].sort_values("pump", kind="stable").to_csv("log.csv", index=False)
    assert "oldest first" in wrtest("detect m.npz log.csv", code=2).err


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", None])
def test_a_machine_that_falls_silent_by_the_logs_times_is_warned_of(wrtest, grouped, form):
    times = pd.date_range("2026-03-13", periods=300, freq="min")
    log = grouped.assign(at=times.strftime(form) if form else times.as_unit("s").astype(int))
    log = log[(log.pump != "C") | (log.index < 120)]
    for rows in (log, log.sort_values("pump", kind="stable")):
        rows.to_csv("log.csv", index=False)
        assert wrtest("detect m.npz log.csv --time at -q").err == ""
        (line,) = wrtest("detect m.npz log.csv --time at --stale 1h -q").err.splitlines()
        assert "Group 'C' has had no new row for 3 hours" in line


def test_recordings_that_follow_each_other_are_not_silent_machines(wrtest, grouped):
    days = grouped.sort_values("pump", kind="stable").assign(time=pd.date_range("2026-03-01", periods=300, freq="h"))
    days.to_csv("log.csv", index=False)
    assert wrtest("detect m.npz log.csv -q").err == ""


def test_without_times_a_silence_shows_from_run_to_run_and_is_told_once(wrtest, grouped):
    def run(rows, hours_ago):
        with Path("fleet.csv").open("a") as log:
            rows.to_csv(log, index=False, header=not log.tell())
        os.utime("fleet.csv", (time.time() - 3600 * hours_ago,) * 2)
        return wrtest("detect m.npz fleet.csv --state s.json --stale 10h -q").err

    others = grouped[grouped.pump != "C"]
    assert run(grouped[:30], 9.9) == run(others[20:30], 5) == ""
    assert "Group 'C' has had no new row for 11 hours" in run(others[30:40], -1)
    assert run(others[40:50], -2) == run(grouped[75:90], -3) == ""
    assert "Group 'C'" in run(others[60:70], -14)


def test_one_machines_alarm_outlasts_a_change_of_the_group_column(wrtest, grouped):
    own = grouped[grouped.pump == "B"]
    alarms = []
    for end, options in ((70, "--group off"), (80, ""), (90, "--group off")):
        own[:end].to_csv("log.csv", index=False)
        found = wrtest(f"detect m.npz log.csv --state s.json {options} --json").json
        alarms.append((found["alarms"], found["in_alarm"], found["warnings"]))
    assert alarms == [(1, True, []), (0, True, []), (0, True, [])]
    wrtest("detect m.npz normal.csv --state fleet.json -q")
    assert "another group column" in wrtest("detect m.npz normal.csv --state fleet.json --group off -q").err


def test_a_blend_of_machines_is_handed_to_none_of_them(wrtest, grouped):
    grouped[:201].to_csv("log.csv", index=False)
    assert wrtest("detect m.npz log.csv --state s.json --group off --json").json["in_alarm"]
    grouped[:202].to_csv("log.csv", index=False)
    assert not wrtest("detect m.npz log.csv --state s.json --json").json["in_alarm"]


def test_a_log_without_the_group_column_is_warned_of_once(wrtest, grouped):
    for end, warnings in ((50, 1), (100, 0)):
        grouped[:end].rename(columns={"pump": "unit"}).to_csv("log.csv", index=False)
        assert wrtest("detect m.npz log.csv --state s.json -q").err.count("no column 'pump'") == warnings
    assert wrtest("detect m.npz log.csv --group off -q").err == ""
    wrtest("calibrate threshold m.npz log.csv --group unit --alpha 0.1 -o unit.npz -q")
    assert wrtest("detect unit.npz log.csv --json").json["groups"] == 3


def test_batches_that_no_single_file_fills_still_alarm(wrtest, grouped):
    wrtest("calibrate threshold m.npz --alpha 0.01 --batch-size 20 -o m.npz -q")
    lines = []
    for day in range(5):
        grouped[150 + 30 * day : 180 + 30 * day].to_csv(f"{day}.csv", index=False)
        lines += wrtest(f"detect m.npz {day}.csv --state s.json -q").out.splitlines()
    assert [line.split()[1] for line in lines if "pump=B" in line] == ["1.csv", "3.csv"]
