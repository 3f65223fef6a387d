import numpy as np
import ot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from tests.support import METRICS, gaussians, problem_of
from wrtest_cli.errors import NoResultError, NotSeparableError
from wrtest_cli.lfd import native
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.solve import Goal, solve


def distance_between(problem, first_mass, second_mass):
    costs = cdist(problem.points, problem.points, METRICS[problem.norm])
    givers, takers, unit = first_mass > 0, second_mass > 0, costs.max() or 1.0
    return unit * ot.emd2(first_mass[givers], second_mass[takers], costs[givers][:, takers] / unit, numItermax=10**7)


@settings(max_examples=250)
@given(
    seed=st.integers(0, 10**6),
    sizes=st.sampled_from([(1, 1), (1, 1000), (1000, 1), (2, 7), (30, 30), (150, 20)]),
    columns=st.sampled_from([1, 2, 5, 40]),
    scale=st.floats(-6, 6),
    radii=st.tuples(st.floats(-6, 0.7), st.floats(-6, 0.7)),
    flaws=st.sets(st.sampled_from(["ties", "repeats", "shared", "outlier", "offset"])),
    loss=st.sampled_from(list(LOSSES)),
    norm=st.sampled_from(list(METRICS)),
)
def test_every_problem_is_certified_or_overlaps(seed, sizes, columns, scale, radii, flaws, loss, norm):
    first, second = gaussians(seed, sizes, columns)
    if "ties" in flaws:
        first, second = first.round(), second.round()
    if "repeats" in flaws:
        first = np.vstack([first, first[:5], first[:5]])
    if "shared" in flaws:
        second = np.vstack([second, first[:3]])
    if "outlier" in flaws:
        first = np.vstack([first, np.full(columns, 1e4)])
    first, second = ((rows + 1e4 * ("offset" in flaws)) * 10**scale for rows in (first, second))
    problem = problem_of(first, second, tuple(10 ** (radius + scale) for radius in radii), loss, norm)
    own = [problem.mass * (problem.side == k) for k in (0, 1)]
    try:
        solution = solve(problem, Goal())[1]
    except NotSeparableError:
        assert sum(problem.radii) >= 0.99 * distance_between(problem, *own)
        return
    assert -1e-9 <= solution.gap <= 1e-4
    for lfd, sample, radius in zip(solution.lfds.masses, own, problem.radii, strict=True):
        assert lfd.min() >= 0
        assert lfd.sum() == pytest.approx(1, abs=1e-12)
        assert distance_between(problem, sample, lfd) <= radius * (1 + 1e-4) + 1e-9 * 10**scale


@pytest.mark.parametrize(("loss", "columns"), [("hinge", 1), ("exp", 3), ("logistic", 12)])
def test_large_problems_are_certified_over_all_pairs(loss, columns):
    problem = problem_of(*gaussians(0, (1800, 1600), columns), (0.05, 0.15), loss)
    certificate = (solution := solve(problem, Goal())[1]).certificate
    first, second = (certificate.ceilings[span] for span in problem.spans)
    distances = cdist(*(sample.points for sample in problem.samples))
    opposite = [problem.loss.value(-problem.loss.inverse(own)) for own in (first, second)]
    assert (opposite[1] - certificate.prices[0] * distances - first[:, None]).max() < 1e-9
    assert (opposite[0][:, None] - certificate.prices[1] * distances - second).max() < 1e-9
    assert solution.gap <= 1e-4


def test_an_unfinished_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(native, "MOST_ROUNDS", 2)
    with pytest.raises(NoResultError, match="above `tol`"):
        solve(problem_of(*gaussians(0), (0.1, 0.1)), Goal())
