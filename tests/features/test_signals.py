"""Spans, baselines, and the guard of rows that resemble their neighbours."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from tests.support import VIBRATION, autoregressive, write_rows, write_samples


def test_a_span_finds_what_single_rows_cannot_and_names_it():
    samples = [VIBRATION / "healthy.csv", VIBRATION / "worn.csv"]
    assert wrtest_cli.describe(wrtest_cli.fit(samples))["held_out_error"] > 0.4
    found = wrtest_cli.detect(wrtest_cli.fit(samples, span="auto"), VIBRATION / "run.csv", explain=True)
    assert found.alarm[:1000].mean() < 0.1 < 0.9 < found.alarm[1064:].mean()
    assert found.top_columns[1064:].str.contains("radial, fast oscillation").mean() > 0.5


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ("h1.csv h2.csv", "--span 32"),
        ("h1.csv h2.csv", "--span 8 --baseline 50"),
        ("h1.csv", ""),
        ("h1.csv", "--span 16"),
    ],
)
def test_scores_are_causal_and_the_same_however_a_log_is_cut(wrtest, files, options):
    rng = np.random.default_rng(0)
    write_samples(autoregressive(rng, 500, 0.9), autoregressive(rng, 300, 0.3) * 2)
    wrtest(f"fit {files} {options} --arl 2000 -o m.npz -q")
    rows = np.vstack([autoregressive(rng, 300, 0.9), autoregressive(rng, 150, 0.3) * 2])
    rows[rng.random(len(rows)) < 0.05, 0] = np.nan
    runs = []
    for end in (3, 49, 51, 200, 310, 311, 450):
        write_rows("log.csv", rows[:end])
        runs.append(wrtest("detect m.npz log.csv --state s -o -").table)
    whole = wrtest("detect m.npz log.csv -o -").table
    assert whole.alarm[300:].any()
    assert whole.score[64:].notna().all()
    assert pd.concat(runs).score.tolist() == pytest.approx(whole.score.tolist(), abs=0, nan_ok=True)
    assert pd.concat(runs).alarm.tolist() == whole.alarm.tolist()


def test_a_baseline_has_no_scores_outlives_a_rotation_and_must_look_normal(wrtest):
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(size=(300, 2)), rng.normal(3, size=(100, 2))])
    pd.DataFrame(rows).add_prefix("x").assign(label=np.arange(400) // 300).to_csv("train.csv", index=False)
    wrtest("fit train.csv --label label --baseline 30 -o m.npz -q")
    write_rows("log.csv", rng.normal(size=(40, 2)))
    assert wrtest("detect m.npz log.csv --state s -o -").table.score.isna().tolist() == [True] * 30 + [False] * 10
    Path("log.csv").rename("log.csv.1")
    write_rows("log.csv", rng.normal(3, size=(40, 2)))
    assert wrtest("detect m.npz log.csv --state s -o -").table.alarm.mean() > 0.85
    assert "look faulty already" in wrtest("detect m.npz log.csv -q").err


def test_a_threshold_keeps_its_target_with_a_span():
    rng = np.random.default_rng(0)
    model = wrtest_cli.fit([autoregressive(rng, 400, 0.5), autoregressive(rng, 400, 0.5) + 0.7], span=16)
    model = wrtest_cli.calibrate(model, autoregressive(rng, 5000, 0.5), arl=500)
    assert 0 < wrtest_cli.detect(model, autoregressive(rng, 50_000, 0.5)).alarm.sum() < 50_000 / 500 / 0.7


def test_groups_are_watched_apart_and_never_skipped_in_silence(wrtest):
    rng = np.random.default_rng(0)
    rows = [np.vstack([rng.normal(size=(120, 2)), rng.normal(5, size=(40, 2))]) + 9 * machine for machine in range(3)]
    fleet = pd.concat(
        pd.DataFrame(own, columns=["a", "b"]).assign(machine=f"m{number}", label=np.arange(160) // 120)
        for number, own in enumerate(rows)
    )
    fleet.to_csv("fleet.csv", index=False)
    wrtest("fit fleet.csv --label label --group machine --baseline 30 --arl 2000 -o m.npz -q")
    fleet.drop(range(31, 120)).to_csv("soon.csv", index=False)
    assert wrtest("detect m.npz soon.csv --json").json["alarms"] == 3
    fleet.sort_index(kind="stable").to_csv("turns.csv", index=False)
    assert wrtest("detect m.npz turns.csv --json").json["groups_in_alarm"] == ["m0", "m1", "m2"]
    fleet[:180].to_csv("few.csv", index=False)
    assert "No row of group 'm1' could be scored" in wrtest("detect m.npz few.csv -q").err


def test_baselines_that_could_mark_the_samples_are_warned_of():
    rng = np.random.default_rng(0)
    model = wrtest_cli.fit([rng.normal(size=(200, 3)), rng.normal(size=(200, 3))], baseline=20)
    assert any("its own baseline" in warning for warning in model.warnings)
