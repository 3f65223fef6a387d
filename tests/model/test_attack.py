"""Attack the scores that `detect` prints: the worst distribution in each ball, on a fine grid."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog, minimize_scalar
from scipy.spatial.distance import cdist

from tests.support import METRICS, gaussians, write_rows, write_samples
from wrtest_cli.lfd import band
from wrtest_cli.lfd.losses import LOSSES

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
@pytest.mark.parametrize("options", ["--guide auto", "--guide midpoint", "--weights 2,1", "--max-type1 0.2"])
def test_no_attack_exceeds_the_printed_bounds_and_the_best_nearly_meets_them(wrtest, loss, columns, options):
    for excess in excess_over_bounds(wrtest, loss, columns, options):
        assert -1e-3 < excess < 1e-7


@pytest.mark.parametrize("norm", ["l1", "linf"])
def test_other_norms(wrtest, norm):
    assert max(excess_over_bounds(wrtest, "hinge", 2, "", norm)) < 1e-7


@pytest.mark.parametrize("loss", LOSSES)
def test_the_attack_succeeds_if_scores_leave_the_band(wrtest, monkeypatch, loss):
    true_end = band._end
    monkeypatch.setattr(band, "_end", lambda *arguments, **options: true_end(*arguments, **options) + 0.2)
    assert max(excess_over_bounds(wrtest, loss, 2, "")) > 0.01


def worst_share(wrong, grid, rows, radius):
    """By a linear programme over transport plans from the rows to the grid."""
    distances = cdist(rows, grid)
    found = linprog(
        -np.tile(wrong, len(rows)).astype(float),
        A_ub=distances.reshape(1, -1),
        b_ub=[radius],
        A_eq=sparse.kron(sparse.eye(len(rows)), np.ones((1, len(grid)))),
        b_eq=np.full(len(rows), 1 / len(rows)),
    )
    return -found.fun


@pytest.mark.parametrize(
    ("sizes", "options", "target"),
    [
        ((20, 12), "", None),
        ((20, 12), "--loss exp", "--alpha 0.2"),
        ((20, 12), "--guide midpoint --novel ignore", None),
        ((20, 12), "--max-type1 0.2", None),
        ((20, 12, 15), "", None),
        ((20, 12, 15), "--loss logistic --weights 2,1,1", "--alpha 0.1"),
        ((40,), "--alpha 0.1", None),
    ],
)
def test_no_transport_plan_makes_more_wrong_alarms_than_the_certified_bound(wrtest, sizes, options, target):
    samples = gaussians(5, sizes, 2, shift=2.5)
    wrtest(f"fit {write_samples(*samples)} --scale none --radius 0.05 {options} -o m.npz -q")
    if target:
        wrtest(f"calibrate threshold m.npz {target} -o m.npz -q")
    grid = np.vstack([*samples, list(product(np.linspace(-6, 9, 40), repeat=2))])
    write_rows("grid.csv", grid)
    printed = wrtest("detect m.npz grid.csv -o -").table
    bounds = wrtest("show m.npz --json").json["error_bounds"]
    for number, (name, bound) in enumerate(bounds.items()):
        wrong = ~printed.decision.isin([name, "unknown"]) if number else printed.alarm == 1
        attacked = worst_share(wrong.to_numpy(), grid, samples[number], 0.05)
        assert 0 < attacked <= bound + 1e-9
        assert bound < attacked + 0.2 or "--loss" in options  # the other losses leave a wide band
    if "--max-type1" in options:
        assert bounds["h1"] <= 0.2
