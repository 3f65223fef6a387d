"""Attack the scores that `detect` prints: the worst distribution in each ball, on a fine grid."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist

from tests.support import METRICS, gaussians, write_rows, write_samples
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.model import detector

TRUE_LOSSES = {
    "hinge": lambda t: np.maximum(1 + t, 0),
    "exp": np.exp,
    "logistic": lambda t: np.log2(1 + np.exp(t)),
    "squared-hinge": lambda t: np.maximum(1 + t, 0) ** 2,
}


def worst_mean(values, grid, rows, radius, norm):
    """The largest mean of `values` over distributions on the grid within `radius` of the rows, by its exact dual."""
    distances = cdist(rows, grid, METRICS[norm])

    def dual(log_price):
        return np.exp(log_price) * radius + (values - np.exp(log_price) * distances).max(axis=1).mean()

    return minimize_scalar(dual, bounds=(-12, 12), method="bounded", options={"xatol": 1e-10}).fun


def attack(wrtest, samples, radii, options, norm="l2"):
    columns = samples[0].shape[1]
    axis = np.concatenate([np.linspace(-4, 8, 3000 if columns == 1 else 90), [-1e3, -30, 30, 1e3]])
    grid = np.vstack([*samples, list(product(axis, repeat=columns))])
    radius = ",".join(map(str, radii))
    fit = wrtest(
        f"fit {write_samples(*samples)} --scale none --radius {radius} --norm {norm} {options} -o m.npz --json"
    )
    write_rows("grid.csv", grid)
    printed = wrtest("detect m.npz grid.csv -o -").table
    return fit.json, printed, lambda values, k: worst_mean(np.asarray(values, float), grid, samples[k], radii[k], norm)


def excess_over_bounds(wrtest, loss, columns, options, norm="l2"):
    samples = gaussians(columns, (25, 12), columns, shift=2)
    fit, printed, worst = attack(wrtest, samples, (0.05, 0.15), f"--loss {loss} --folds 0 {options}", norm)
    (pair,), score = fit["pairs"], printed.score.to_numpy()
    bounds = pair["type1_bound"], pair["type2_bound"]
    return [worst(TRUE_LOSSES[loss](sign * score), k) - bounds[k] for k, sign in enumerate((-1, 1))]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("options", ["--guide auto", "--guide midpoint", "--weights 2,1", "--max-type1 0.35"])
def test_no_attack_exceeds_the_printed_bounds_and_the_best_nearly_meets_them(wrtest, loss, columns, options):
    for excess in excess_over_bounds(wrtest, loss, columns, options):
        assert -1e-3 < excess < 1e-7


@pytest.mark.parametrize("norm", ["l1", "linf"])
def test_other_norms(wrtest, norm):
    assert max(excess_over_bounds(wrtest, "hinge", 2, "", norm)) < 1e-7


@pytest.mark.parametrize("loss", LOSSES)
def test_the_attack_succeeds_if_scores_leave_the_band(wrtest, monkeypatch, loss):
    true_band = detector.band_at

    def wider_band(*arguments):
        band = true_band(*arguments)
        return replace(band, low=band.low - 0.2, high=band.high + 0.2)

    monkeypatch.setattr(detector, "band_at", wider_band)
    assert max(excess_over_bounds(wrtest, loss, 2, "")) > 0.01


@pytest.mark.parametrize("options", ["", "--loss exp", "--weights 2,1,1"])
def test_three_hypotheses_keep_their_error_bounds(wrtest, options):
    samples = gaussians(5, (20, 12, 15), 2, shift=2.5)
    fit, printed, worst = attack(wrtest, samples, (0.03, 0.05, 0.04), options)
    for k, (name, bound) in enumerate(fit["error_bounds"].items()):
        assert 0 < worst(printed.decision != name, k) <= bound
