"""`evaluate` on fresh rows."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.support import PUMP, gaussians, write_rows, write_samples


def test_evaluate_leaves_out_training_rows_and_matches_scikit_learn(wrtest):
    (first, second), fresh = gaussians(0), gaussians(1, (200, 100))
    wrtest(f"fit {write_samples(first, second)} -o m.npz -q")
    printed = wrtest(f"detect m.npz {write_samples(*fresh)} -o -").table
    write_rows("h1.csv", np.vstack([fresh[0], first[::-1]]))
    found = wrtest("evaluate m.npz h1.csv h2.csv --json").json
    assert (found["training_rows"], found["rows"]) == (40, [200, 100])
    assert found["auc"] == pytest.approx(roc_auc_score(printed.file == "h1.csv", printed.score))
    assert (found["type1"], 1 - found["type2"]) == pytest.approx(printed.groupby("file").alarm.mean().tolist())


def test_evaluate_keeps_counts_that_repeat_by_chance(wrtest):
    (first, second), fresh = ([rows.round() for rows in gaussians(seed, (300, 300), 2)] for seed in (0, 1))
    wrtest(f"fit {write_samples(first, second)} -o m.npz -q")
    found = wrtest(f"evaluate m.npz {write_samples(np.vstack([fresh[0], first]), fresh[1])} --json").json
    assert 300 <= found["training_rows"] < 330


def test_sequences_beat_hotelling_and_importance_finds_the_fault(wrtest, pump_model):
    found = wrtest(f"evaluate {pump_model} {PUMP}/quiet_day.csv {PUMP}/bearing_later.csv --sequences 100 --json").json
    delays = {delay["detector"]: delay["mean_delay"] for delay in found["delays"] if delay["type1"] == 0.05}
    assert 1 <= delays["wrtest"] < delays["hotelling"] / 2
    assert max(found["importance"], key=found["importance"].get) == "vibration"


def test_evaluate_keeps_fresh_flags_though_the_sample_has_no_repeat(wrtest):
    rng = np.random.default_rng(0)
    samples = [np.unique(rng.random((20, 8)) < chance, axis=0) * 1 for chance in (0.35, 0.65)]
    wrtest(f"fit {write_samples(*map(rng.permutation, samples))} -o m.npz -q")
    fresh = write_samples(*((rng.random((300, 8)) < chance) * 1 for chance in (0.35, 0.65)))
    assert wrtest(f"evaluate m.npz {fresh} --json").json["training_rows"] <= 4


def test_evaluate_matches_files_by_name_and_notices_a_swap(wrtest):
    wrtest(f"fit {write_samples(*gaussians(0))} -o m.npz -q")
    write_samples(*gaussians(1))
    assert wrtest("evaluate m.npz h2.csv h1.csv --json").json == wrtest("evaluate m.npz h1.csv h2.csv --json").json
    Path("h2.csv").rename("other.csv")
    assert "Check the order" in wrtest("evaluate m.npz other.csv h1.csv").err
