from pathlib import Path

import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm

from tests.support import BARE, gaussians, write_samples
from wrtest_cli import load as load_model
from wrtest_cli.stats.copies import find_originals
from wrtest_cli.training.folds import Splitter


def fresh_errors(wrtest, samples, fresh, options=""):
    fit = wrtest(f"fit {write_samples(*samples)} {options} -o m.npz --json").json
    found = wrtest(f"evaluate m.npz {write_samples(*fresh)} --json").json
    return fit, found["type1"], found["type2"]


@pytest.mark.parametrize("wild", [None, -9999, 1e16])
def test_error_is_near_the_least_possible_even_with_a_wild_value(wrtest, wild):
    samples = gaussians(0, (100, 60), 4, shift=1)
    samples[0][7, 1] = wild or samples[0][7, 1]
    fit, *errors = fresh_errors(wrtest, samples, gaussians(1, (2000, 2000), 4, shift=1))
    assert np.mean(errors) < norm.cdf(-1) + 0.03
    assert fit["held_out_interval"][0] < np.mean(errors) < fit["held_out_interval"][1]
    assert fit["distinguishable"]


@pytest.mark.parametrize("sizes", [(300, 8), (300, 2), (2, 300), (300, 1)])
def test_neither_error_collapses_on_lopsided_samples(wrtest, sizes):
    fit, *errors = fresh_errors(wrtest, gaussians(0, sizes, 5, 1.5), gaussians(1, (500, 500), 5, 1.5))
    assert max(errors) < 0.35
    assert (fit["held_out_error"] is None) == (min(sizes) < 3)


@pytest.mark.parametrize("options", ["", "--scale whiten", "--radius bootstrap", "--lags 2", "--folds 2"])
@pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (3, 4)])
def test_tiny_samples_fit_or_say_why_not(wrtest, sizes, options):
    result = wrtest(f"fit {write_samples(*gaussians(0, sizes, shift=9))} {options} -o m.npz", code=None)
    expected = {((1, 1), "--radius bootstrap"): 4, ((1, 1), "--lags 2"): 2}
    assert result.code == expected.get((sizes, options), 0), result.err


def test_one_distribution_is_not_told_apart_among_many_columns(wrtest):
    fits = [
        wrtest(f"fit {write_samples(*gaussians(seed, (15, 15), 500, 0))} -o m.npz --json").json for seed in range(8)
    ]
    assert np.mean([fit["held_out_error"] for fit in fits]) > 0.42
    assert "cannot be told apart" in wrtest("show m.npz").err


def test_no_held_out_score_depends_on_its_own_label(wrtest):
    """Moving one held-out row leaves the scores of the rest of its fold alone: nothing was fitted on it."""
    first, second = gaussians(0, (100, 100))
    wrtest(f"fit {write_samples(first, second)} --radius 0.1 -o a.npz -q")
    first[0] += 1
    wrtest(f"fit {write_samples(first, second)} --radius 0.1 -o b.npz -q")
    before, after = (load_model(f"{name}.npz").hypotheses[0].held_out.null for name in "ab")
    assert before[1:20].tolist() == after[1:20].tolist()
    assert before[20:].tolist() != after[20:].tolist()


def test_folds_are_contiguous_and_keep_their_gap():
    folds = Splitter([np.zeros(100, int), np.ones(200, int)], [3, 0]).folds(5)
    assert np.flatnonzero(folds[1].held[0]).tolist() == list(range(20, 40))
    assert np.flatnonzero(~folds[1].train[0]).tolist() == list(range(17, 43))
    assert (sum(fold.held[1].astype(int) for fold in folds) == 1).all()


def test_a_dearer_error_becomes_rarer(wrtest):
    samples, fresh = gaussians(0, (150, 150), shift=0.8), gaussians(1, (2000, 2000), shift=0.8)
    type1 = [fresh_errors(wrtest, samples, fresh, f"--weights {weights}")[1] for weights in ("1,4", "1,1", "4,1")]
    assert type1[0] > 1.5 * type1[1] > 3 * type1[2]


def test_extreme_weights_and_caps_are_refused_with_a_remedy(wrtest):
    fit = f"fit {write_samples(*gaussians(0, shift=0.7))} --radius 0.2 --folds 0 -o m.npz"
    assert "constant detector" in wrtest(f"{fit} --weights 1000,1", code=4).err
    smallest = float(wrtest(f"{fit} --max-type1 0.001", code=4).err.split("useful cap is ")[1].split(":")[0])
    wrtest(f"{fit} --max-type1 {smallest * 0.85}", code=4)
    assert not Path("m.npz").exists()
    assert wrtest(f"{fit} --max-type1 {smallest} --json").json["error_bounds"]["h1"] <= smallest
    assert wrtest("detect m.npz h2.csv --json").json["alarms"] > 0


def test_scs_refuses_a_large_problem(wrtest):
    assert "--solver native" in wrtest(f"fit {write_samples(*gaussians(0, (300, 300)))} --solver scs -o m", code=2).err


def test_calibrate_radius_agrees_with_pot_and_with_fit(wrtest):
    first, second = gaussians(0, (120, 30))
    files, rng = write_samples(first, second), np.random.default_rng(0)
    found = wrtest(f"calibrate radius {files} --scale none --json").json
    resampled = [ot.emd2([], [], cdist(rng.choice(first, 120), rng.choice(first, 30))) for _ in range(200)]
    assert sum(found["bootstrap_radii"]) == pytest.approx(np.quantile(resampled, 0.95), rel=0.1)
    assert found["bootstrap_radii"][1] > found["bootstrap_radii"][0]
    assert found["distance"] == pytest.approx(ot.emd2([], [], cdist(first, second)), rel=1e-4)
    assert (np.diff([point["risk"] for point in found["curve"]]) < 0).all()
    for option, key in (("auto", "radii"), ("bootstrap", "bootstrap_radii")):
        assert wrtest(f"fit {files} --scale none --radius {option} -o m --json").json["pairs"][0]["radii"] == found[key]


def test_lags_never_cross_a_label_run(wrtest):
    Path("d.csv").write_text(
        "v,label\n" + "".join(f"{v * v},{k}\n" for v, k in enumerate([0, 0, 0, 1, 1, 0, 0, 1, 1, 1]))
    )
    wrtest(f"fit d.csv --label label --lags 2 {BARE} -o m.npz -q")
    assert load_model("m.npz").hypotheses[0].ball.features.tolist() == [[1, 0], [4, 1], [36, 25]]
    assert wrtest("detect m.npz d.csv -o -").table.score.isna().tolist() == [True] + [False] * 9


def test_the_order_of_the_columns_does_not_matter(wrtest):
    samples = gaussians(0, (70, 40), 4)
    forward, backward = (
        wrtest(f"fit {write_samples(*(rows[:, ::step] for rows in samples))} -o m.npz --json").json for step in (1, -1)
    )
    assert backward["pairs"][0]["radii"] == pytest.approx(forward["pairs"][0]["radii"], rel=0.01)
    assert backward["held_out_error"] == forward["held_out_error"]


def test_a_sample_given_twice_counts_once(wrtest):
    (first, second), fresh = gaussians(0, (200, 40), 5, 1), gaussians(1, (1000, 1000), 5, 1)
    once, *errors = fresh_errors(wrtest, (first, second), fresh)
    twice, *copied_errors = fresh_errors(wrtest, (np.tile(first, (2, 1)), np.tile(second, (7, 1))), fresh)
    assert copied_errors == pytest.approx(errors, abs=0.01)
    assert twice["held_out_interval"] == pytest.approx(once["held_out_interval"], abs=0.01)
    assert wrtest("calibrate threshold m.npz --alpha 0.1 -o c.npz --json").json["null_rows"] == 200
    assert "fitted on" in wrtest(f"evaluate m.npz {write_samples(first[::-1], fresh[1])}", code=2).err


@pytest.mark.parametrize(
    "change",
    [
        np.round,
        lambda rows: rows > 1,
        lambda rows: rows * (rows[:, :1] > 0),
        lambda rows: np.repeat(rows, 3, axis=0),
    ],
    ids=["counts", "flags", "an idle state", "held values"],
)
def test_rows_that_repeat_by_nature_are_no_copies(change):
    rows = change(gaussians(0, (300,), 4)[0]).astype(float)
    assert len(np.unique(rows, axis=0)) < 0.8 * len(rows)
    assert len(find_originals(rows).index) == len(rows)


def test_a_loggers_error_code_in_one_row_of_eight_is_harmless(wrtest):
    first, second = gaussians(0, (200, 60), 3, 0)
    first[::8, 0], second[:, 0] = -9999, second[:, 0] + 3
    fresh = gaussians(1, (1000, 1000), 3, 0)
    fresh[1][:, 0] += 3
    assert np.mean(fresh_errors(wrtest, (first, second), fresh)[1:]) < norm.cdf(-1.5) + 0.04


@pytest.mark.parametrize("cap", [0.01, 0.05])
def test_a_cap_holds_on_fresh_rows_too_and_leaves_a_useful_detector(wrtest, cap):
    samples, fresh = gaussians(0, (400, 60), 5, 1.1), gaussians(1, (3000, 1000), 5, 1.1)
    _, type1, type2 = fresh_errors(wrtest, samples, fresh, f"--max-type1 {cap}")
    assert type1 < 2 * cap
    least_type2 = norm.cdf(norm.isf(type1) - 1.1 * 5**0.5)  # of any test with that type I
    assert type2 < least_type2 + 0.25
