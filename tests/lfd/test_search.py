import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.support import METRICS
from wrtest_cli.lfd.nearest import cheapest_directly
from wrtest_cli.lfd.search import prepare_search


@pytest.mark.parametrize("norm", METRICS)
@pytest.mark.parametrize(("targets", "columns"), [(1, 1), (70, 3), (2100, 2), (300, 60)])
@pytest.mark.parametrize("layout", ["plain", "far clusters", "wild value", "ties"])
def test_best_match_is_exact(norm, targets, columns, layout):
    rng = np.random.default_rng(targets)
    queries, points = rng.normal(size=(90, columns)), rng.normal(size=(targets, columns))
    for rows in (queries, points):
        rows[::2] += 1e5 * (layout == "far clusters")  # float32 products cannot tell these rows apart
        rows[0, 0] += 1e16 * (layout == "wild value")
        rows[:] = rows.round() if layout == "ties" else rows
    reward = rng.exponential(size=targets)
    gains = reward - 0.7 * cdist(queries, points, METRICS[norm])
    found = prepare_search(queries, points, norm).best(reward, 0.7, count=3)
    assert found.gain[:, 0] == pytest.approx(gains.max(axis=1), rel=1e-12, abs=1e-12)
    assert gains[np.arange(90), found.index[:, 0]] == pytest.approx(gains.max(axis=1), rel=1e-12, abs=1e-12)
    assert -cheapest_directly(queries, points, norm, -reward, 0.7)[0] == pytest.approx(gains.max(axis=1), abs=1e-12)
