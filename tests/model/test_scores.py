import numpy as np
import pytest

from tests.support import BARE, gaussians, start, write_rows, write_samples
from wrtest_cli.evaluation.hotelling import hotelling_t2


@pytest.mark.parametrize("options", ["", "--loss exp --scale whiten", "--guide midpoint --norm l1"])
def test_swapping_the_samples_mirrors_the_scores_between_them(wrtest, options):
    """Further out the guard has a say, and it knows which sample is the null."""
    write_samples(*gaussians(0, (60, 25)), gaussians(1, (300,))[0] * 0.3 + 0.6)
    wrtest(f"fit h1.csv h2.csv --radius 0.05,0.2 {options} -o a.npz -q")
    wrtest(f"fit h2.csv h1.csv --radius 0.2,0.05 {options} -o b.npz -q")
    forward, backward = (wrtest(f"detect {name}.npz h3.csv -o -").table.score for name in "ab")
    assert np.abs(forward + backward).max() < 1e-7


def test_a_score_depends_on_its_own_row_alone(wrtest):
    """A few rows in a new process go through numpy; many go through the compiled kernels."""
    rows = gaussians(1, (40_000,))[0] * 2
    wrtest(f"fit {write_samples(*gaussians(0, (300, 200)))} -o m.npz -q")
    write_rows("many.csv", rows)
    write_rows("few.csv", rows[::-400])
    few = [float(line.split(",")[2]) for line in start("detect m.npz few.csv -o -").communicate()[0].split()[1:]]
    assert few == wrtest("detect m.npz many.csv -o -").table.score[::-400].tolist()


@pytest.mark.parametrize(("rows", "columns", "degrees"), [(10, 1, 50), (30, 3, 50), (100, 3, 3), (15, 200, 50)])
def test_far_rows_are_novel_and_ordinary_ones_are_not(wrtest, rows, columns, degrees):
    rng = np.random.default_rng(0)
    first, second, fresh = (rng.standard_t(degrees, (size, columns)) for size in (rows, rows, 2000))
    wrtest(f"fit {write_samples(first, second + 2)} {BARE} -o m.npz -q")
    write_rows("new.csv", np.vstack([fresh, np.full(columns, -60), np.full(columns, 1.7e308)]))
    printed = wrtest("detect m.npz new.csv -o -").table
    assert printed.novel[:-2].mean() < (0.005 if degrees > 3 else 0.02)
    assert printed[["novel", "alarm"]][-2:].eq(1).all(axis=None)
    assert np.isfinite(printed.score).all()


def test_a_change_in_a_constant_column_is_novel_and_explained(wrtest):
    samples = [np.column_stack([rows, np.full(len(rows), 0.1)]) for rows in gaussians(0)]
    wrtest(f"fit {write_samples(*samples)} -o m.npz -q")
    write_rows("new.csv", [[-1, -1, -1, 0.1], [-1, -1, -1, 0.11]])
    printed = wrtest("detect m.npz new.csv -o - --explain").table
    assert (printed.novel.tolist(), printed.alarm.tolist()) == ([0, 1], [0, 1])
    assert printed.top_columns[1].startswith("x3")
    assert wrtest("detect m.npz new.csv -o - --novel ignore").table.alarm.tolist() == [0, 0]


@pytest.mark.parametrize("guide", ["auto", "midpoint"])
@pytest.mark.parametrize("rule", ["", "--batch-size 25", "--mode cusum --threshold 2"])
def test_explain_finds_two_shifted_columns_of_twenty(wrtest, guide, rule):
    shift = 3.0 * np.isin(np.arange(20), (4, 13))
    null, fault, new = gaussians(0, (200, 40, 100), 20, shift=0)
    wrtest(f"fit {write_samples(null, fault + shift, new + shift)[:13]} --guide {guide} -o m.npz -q")
    alarms = wrtest(f"detect m.npz h3.csv -o - --explain {rule}").table.query("alarm == 1")
    assert np.mean([set(top.split("; ")[:2]) == {"x4", "x13"} for top in alarms.top_columns]) > 0.75
    assert "top columns: x" in wrtest(f"detect m.npz h3.csv -q --explain {rule}").out


def test_explain_names_the_nearest_row_of_each_sample(wrtest):
    null, fault, new = gaussians(0, (40, 30, 20))
    write_samples(null, fault, new)
    wrtest("fit h1.csv h2.csv --scale none -o m.npz -q")
    alarms = wrtest("detect m.npz h3.csv -o - --explain").table.query("alarm == 1")
    assert len(alarms) > 10
    for alarm in alarms.itertuples():
        nearest = [np.linalg.norm(rows - new[alarm.row - 1], axis=1).argmin() + 1 for rows in (null, fault)]
        assert (alarm.nearest_h1, alarm.nearest_h2) == (f"h1.csv:{nearest[0]}", f"h2.csv:{nearest[1]}")


def test_hotelling_matches_its_formula_and_survives_a_singular_covariance():
    reference, rows = gaussians(0)
    offsets = rows - reference.mean(axis=0)
    expected = np.sum(offsets @ np.linalg.inv(np.cov(reference.T)) * offsets, axis=1)
    assert hotelling_t2(reference, rows) == pytest.approx(expected)
    reference, rows = gaussians(0, (5, 5), 20, shift=3)
    assert hotelling_t2(reference, reference).max() < hotelling_t2(reference, rows).min() < np.inf
