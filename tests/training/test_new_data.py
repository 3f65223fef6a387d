"""The printed figures hold on new rows and new recordings."""

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from tests.support import PUMP, autoregressive, gaussians, write_samples


def test_automatic_bounds_cover_the_held_out_limit_and_fresh_rows():
    exceeded = 0
    fresh = gaussians(99, (2000, 2000), 6, 0.7)
    for seed in range(10):
        model = wrtest_cli.fit(gaussians(seed, (60, 25), 6, 0.7))
        figures = wrtest_cli.describe(model)
        for name, bound in figures["error_bounds"].items():
            assert 0 <= bound - figures["held_out"][name]["interval"][1] < 0.1
        exceeded += not all(wrtest_cli.evaluate(model, fresh)["bounds_held"].values())
    assert exceeded <= 1


def test_a_radius_that_the_held_out_error_contradicts_is_warned_of(wrtest):
    files = write_samples(*gaussians(0, (60, 60), 10, 0.3))
    assert "exceeds its certified bound" in wrtest(f"fit {files} --radius 0.001 -o m.npz -q").err


def test_a_sample_too_small_to_fold_gets_no_bound():
    model = wrtest_cli.fit(gaussians(0, (50, 2), shift=3))
    assert wrtest_cli.describe(model)["error_bounds"]["h2"] is None
    assert any("No bound" in warning for warning in model.warnings)


def recording(rng, machine):
    """Each machine has its own offset, far larger than the fault's."""
    rows = rng.normal(size=(200, 3)) + rng.normal(0, 4, 3)
    rows[120:, 0] += 3
    return pd.DataFrame(rows).add_prefix("x").assign(machine=f"m{machine}", label=np.arange(200) // 120)


def test_whole_recordings_are_held_out_and_a_baseline_removes_their_offsets():
    rng = np.random.default_rng(0)
    known, later = ([recording(rng, machine) for machine in range(count)] for count in (5, 12))
    true_errors = []
    for options in ({}, {"baseline": 40}):
        model = wrtest_cli.fit(pd.concat(known), label="label", group="machine", novel="ignore", **options)
        figures = wrtest_cli.describe(model)
        alarms = np.array([wrtest_cli.detect(model, rows).alarm for rows in later])
        true_errors.append((alarms[:, 40:120].mean() + 1 - alarms[:, 120:].mean()) / 2)
        assert figures["held_out_error"] == pytest.approx(true_errors[-1], abs=0.12)
        assert len(figures["held_out_by_recording"]) == 5
    assert true_errors[1] < 0.12 < 0.3 < true_errors[0]


def test_files_of_one_name_and_joined_labels_form_one_hypothesis(wrtest):
    files = " ".join(f"{PUMP}/{name}.csv" for name in ("normal", "bearing", "leak"))
    assert wrtest(f"fit {files} --names ok,bad,bad -o m.npz --json").json["rows"] == [300, 80]
    fit = wrtest(f"fit {PUMP}/history.csv --label condition --classes normal,bearing+leak -o m.npz --json").json
    assert fit["rows"] == [1230, 210]


def test_one_recording_of_alike_rows_is_called_that(wrtest):
    rng = np.random.default_rng(0)
    files = write_samples(autoregressive(rng, 300, 0.9), autoregressive(rng, 300, 0.9) + 2)
    printed = " ".join(wrtest(f"fit {files} -o m.npz").out.split())
    assert "hold for that recording" in printed
    assert "--span auto" in printed


def test_many_hypotheses_print_one_line_a_pair(wrtest):
    printed = wrtest(f"fit {write_samples(*gaussians(0, (12,) * 8, shift=3))} --radius 0.02 --folds 0 -o m.npz").out
    assert 28 < len(printed.splitlines()) < 65


def test_evaluate_takes_some_of_the_classes_or_normal_rows_alone(wrtest):
    wrtest(f"fit {PUMP}/history.csv --label condition --classes normal,bearing,leak -o m.npz -q")
    assert wrtest(f"evaluate m.npz {PUMP}/quiet_day.csv --json").json["rows"] == [1440, 0, 0]
    pd.read_csv(PUMP / "stream.csv").assign(condition=["normal"] * 400 + ["bearing"] * 100).to_csv("month.csv")
    found = wrtest("evaluate m.npz month.csv --label condition --json").json
    assert (found["rows"], found["bounds_held"]["leak"]) == ([400, 100, 0], None)
