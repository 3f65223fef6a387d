"""The solvers against independent truth: the paper's programme under Clarabel, POT, and closed forms."""

from pathlib import Path

import cvxpy as cp
import numpy as np
import ot
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from tests.support import METRICS, gaussians, problem_of
from wrtest_cli.errors import NotSeparableError
from wrtest_cli.lfd.distance import wasserstein
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.solve import Goal, solve
from wrtest_cli.lfd.type1_cap import Cap

REFERENCE = Path(__file__).parents[1] / "reference"
RISKS = list(pd.read_csv(REFERENCE / "risks.csv").itertuples(index=False))
FOR_SCS = [row for row in RISKS if row.weight1 != 1 or (row.norm == "l2" and row.case in ("one-each", "wide", "plain"))]


@pytest.mark.parametrize(
    ("row", "solver"), [(row, "native") for row in RISKS] + [(row, "scs") for row in FOR_SCS], ids=lambda v: str(v[:3])
)
def test_reference_risk_lies_between_the_bounds(wrtest, row, solver):
    files = " ".join(str(REFERENCE / "cases" / f"{row.case}-h{k}.csv") for k in (1, 2))
    options = f"--loss {row.loss} --norm {row.norm} --radius {row.radius1},{row.radius2} --solver {solver}"
    options += f" --weights {row.weight1},{row.weight2} --scale none --folds 0 --guide midpoint"
    (pair,) = wrtest(f"fit {files} {options} -o m.npz --json").json["pairs"]
    assert pair["risk_lower"] - 2e-6 <= row.risk <= pair["risk"] + 2e-6
    assert pair["risk"] - pair["risk_lower"] <= 1e-4
    assert pair["risk"] == pytest.approx(row.weight1 * pair["type1_bound"] + row.weight2 * pair["type2_bound"])


@pytest.mark.parametrize("norm", METRICS)
def test_hinge_risk_is_twice_the_mass_that_the_budget_can_match(norm):
    first, second = gaussians(1, (60, 45))
    cost = ot.partial.partial_wasserstein2(ot.unif(60), ot.unif(45), cdist(first, second, METRICS[norm]), m=0.4)
    solution = solve(problem_of(first, second, (0.3 * cost, 0.7 * cost), norm=norm), Goal())[1]
    assert solution.lfds.risk - 1e-9 <= 0.8 <= solution.certificate.risk <= 0.8 + 1e-4


@pytest.mark.parametrize(("sizes", "columns", "norm"), [((30, 7), 1, "l2"), ((80, 50), 4, "l1"), ((900, 700), 3, "l2")])
def test_wasserstein_distance_matches_pot(sizes, columns, norm):
    first, second = gaussians(2, sizes, columns)
    exact = ot.emd2([], [], cdist(first, second, METRICS[norm]))
    assert exact * (1 - 1e-4) <= wasserstein(*problem_of(first, second, (1, 1)).samples, norm) <= exact * (1 + 1e-9)


@pytest.mark.parametrize("loss", LOSSES)
def test_two_points_have_a_closed_form(loss):
    # Each sample moves a fifth of its mass onto the other's point.
    solution = solve(problem_of(np.zeros((1, 1)), np.full((1, 1), 5.0), (1.0, 1.0), loss), Goal(1e-6))[1]
    psi = {"hinge": 0.4, "exp": 0.8, "squared-hinge": 0.64, "logistic": -0.2 * np.log2(0.2) - 0.8 * np.log2(0.8)}
    assert solution.certificate.risk == pytest.approx(2 * psi[loss], abs=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
def test_sets_overlap_exactly_when_the_radii_reach_the_distance(loss):
    first, second = gaussians(3)
    half = ot.emd2([], [], cdist(first, second)) / 2
    assert solve(problem_of(first, second, (0.99 * half,) * 2, loss), Goal())[1].certificate.risk < 2
    with pytest.raises(NotSeparableError, match="overlap") as raised:
        solve(problem_of(first, second, (1.001 * half,) * 2, loss), Goal())
    usable = float(str(raised.value).split("usable radius is ")[1].split()[0])
    assert 0.98 * half < usable < half
    assert solve(problem_of(first, second, (usable,) * 2, loss), Goal())[1].certificate.risk < 2


CVXPY_LOSSES = {
    "hinge": lambda t: cp.pos(1 + t),
    "exp": cp.exp,
    "logistic": lambda t: cp.logistic(t) / np.log(2),
    "squared-hinge": lambda t: cp.square(cp.pos(1 + t)),
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("cap", [0.25, 0.9])
def test_type1_cap_matches_a_direct_statement(loss, cap):
    samples, radii = gaussians(4, (14, 11), 2, shift=2), (0.05, 0.1)
    points = np.vstack(samples)
    score, bounds, constraints = cp.Variable(len(points)), [], []
    for rows, radius, sign in zip(samples, radii, (-1, 1), strict=True):
        worst, price, at_point = cp.Variable(len(rows)), cp.Variable(nonneg=True), cp.Variable(len(points))
        constraints += [at_point >= CVXPY_LOSSES[loss](sign * score)]
        constraints += [worst[:, None] + price * cdist(rows, points) >= at_point[None, :]]
        bounds.append(price * radius + cp.mean(worst))
    least = cp.Problem(cp.Minimize(bounds[1]), [*constraints, bounds[0] <= cap]).solve(solver="CLARABEL")
    goal = Goal(cap=Cap(cap, lambda _, certificate: certificate.bounds[0]))
    type1, type2 = solve(problem_of(*samples, radii, loss), goal)[1].certificate.bounds
    assert type1 <= cap
    assert least - 1e-6 <= type2 <= least + 1e-4 + 1e-6
