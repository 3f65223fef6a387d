"""Logs as they come, with the same options for all files of a set: servers, a water network, bearings, a plant."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import expit

import wrtest_cli as wrtest
from benchmarks.guard import ONSET

NAB_TRAINING_SHARE = 0.15
NAB_MOST_TRAINING_ROWS = 750
NAB_FALSE_ALARM_COST = 0.11
NAB_PUBLISHED = {"windowed Gaussian": 40, "best": 75}
BEARING_FAULTS = ("ball", "inner", "outer")


def _read(folder, name):
    return pd.read_csv(folder / f"{name}.csv.gz")


def _alarm_rows(found):
    """Counted from 0."""
    return np.flatnonzero(found.alarm)


def _stretches(labels):
    """The first and the last row of each run of one label other than 0."""
    labels = np.asarray(labels)
    edges = np.flatnonzero(np.diff(labels, prepend=0, append=0))
    return [(first, stop - 1) for first, stop in pairwise(edges) if labels[first]]


def _sigmoid(position):
    """NAB's: near 1 well before a window's end, 0 at it, and near −1 long after."""
    return 2 * expit(-5 * position) - 1


def nab_tally(alarms, windows):
    """What one series' alarms earn, under NAB's standard profile."""
    tally = {"earned": 0.0, "windows": len(windows), "windows caught": 0, "false alarms": 0}
    for first, last in windows:
        inside = alarms[(first <= alarms) & (alarms <= last)]
        if len(inside):
            tally["earned"] += _sigmoid(-(last - inside[0] + 1) / (last - first + 1)) / _sigmoid(-1)
            tally["windows caught"] += 1
        else:
            tally["earned"] -= 1
    for row in alarms:
        begun = [(first, last) for first, last in windows if first <= row]
        if not begun:
            tally["earned"] -= NAB_FALSE_ALARM_COST
            tally["false alarms"] += 1
        elif row > begun[-1][1]:
            first, last = begun[-1]
            tally["earned"] += NAB_FALSE_ALARM_COST * _sigmoid((row - last) / (last - first))
            tally["false alarms"] += 1
    return tally


def nab(seed, data):
    tallies = []
    for path in sorted((data / "nab").glob("*.csv.gz")):
        series = pd.read_csv(path)
        windows = series.pop("window")
        start = min(int(NAB_TRAINING_SHARE * len(series)), NAB_MOST_TRAINING_ROWS)
        model = wrtest.fit(series[:start], arl=2000, seed=seed)
        alarms = start + _alarm_rows(wrtest.detect(model, series[start:]))
        tallies.append(nab_tally(alarms, [(first, last) for first, last in _stretches(windows) if last >= start]))
    total = pd.DataFrame(tallies).sum()
    table = {
        f"wrtest, {len(tallies)} files": {
            "score": 100 * (total["earned"] + total["windows"]) / (2 * total["windows"]),
            "windows caught": f"{total['windows caught']:.0f} of {total['windows']:.0f}",
            "false alarms": f"{total['false alarms']:,.0f}",
        }
    }
    for name, score in NAB_PUBLISHED.items():
        table[f"{name}, all 58 files (published)"] = {"score": score}
    return pd.DataFrame.from_dict(table, "index").rename_axis("detector")


def water(seed, data):
    """S is BATADAL's score: half for the rows that are told right, and half for how soon each attack is."""
    model = wrtest.fit(_read(data / "water", "normal_year"), ignore="ATT_FLAG", arl=720, seed=seed)
    log = _read(data / "water", "attacks")
    found = wrtest.detect(model, log)
    in_alarm = (found.decision == "unknown").to_numpy()  # with no taught fault, the only decision but the null
    attacked = log.ATT_FLAG.to_numpy() > 0
    attacks = [slice(first, last + 1) for first, last in _stretches(log.ATT_FLAG)]
    accuracy = (in_alarm[attacked].mean() + 1 - in_alarm[~attacked].mean()) / 2
    unnoticed = np.mean([np.mean(in_alarm[attack].cumsum() == 0) for attack in attacks])
    own_alarms = sum(found.alarm[attack].any() for attack in attacks)
    table = {
        "wrtest": {
            "S": (accuracy + 1 - unnoticed) / 2,
            "normal hours in alarm": in_alarm[~attacked].mean(),
            "attacks with an alarm of their own": f"{own_alarms} of {len(attacks)}",
        },
        "BATADAL's best, with a hydraulic model (published)": {"S": 0.970, "normal hours in alarm": 0.003},
    }
    return pd.DataFrame.from_dict(table, "index").rename_axis("detector")


def bearings(seed, data):
    """Faults are taught at load 0, and watched at load 1. One alarm, under the fault's own name, is right."""
    folder = data / "bearings"
    samples = {"normal": _read(folder, "normal")} | {name: _read(folder, f"{name}_load0") for name in BEARING_FAULTS}
    model = wrtest.fit(samples, span="auto", seed=seed)
    model = wrtest.calibrate(model, _read(folder, "normal_later"), arl=500_000, seed=seed)
    table = {}
    for fault in BEARING_FAULTS:
        events = wrtest.detect(model, _read(folder, f"{fault}_load1")).attrs["events"]
        names = [event["name"] for event in events if event["kind"] == "alarm"]
        table[fault] = {"alarms": len(names), "names": ", ".join(dict.fromkeys(names)) or "none"}
    return pd.DataFrame.from_dict(table, "index").rename_axis("fault at load 1")


def plant_delays(seed, data):
    """Tennessee Eastman, from normal rows alone. A run with no alarm counts as all of its faulty rows."""
    folder = data / "tennessee"
    model = wrtest.fit(_read(folder, "normal"), seed=seed)
    model = wrtest.calibrate(model, _read(folder, "normal_later"), arl=2000, seed=seed)
    runs = {}
    for path in sorted(folder.glob("test_*.csv.gz")):
        rows = pd.read_csv(path)
        alarms = _alarm_rows(wrtest.detect(model, rows))
        runs[f"fault {path.name[5:7]}"] = {
            "delay, rows": alarms[alarms >= ONSET].min(initial=len(rows)) - ONSET,
            "false alarms": np.sum(alarms < ONSET),
        }
    table = pd.DataFrame.from_dict(runs, "index")
    table.loc["mean"] = table.mean()
    return table.rename_axis("test run")
