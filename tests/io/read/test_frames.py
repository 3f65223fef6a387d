"""The columns of a frame are matched by name, whatever the names are and whichever library made it."""

import numpy as np
import pandas as pd
import polars
import pytest

import wrtest_cli
from tests.support import PARTS

ROWS = np.random.default_rng(0).normal([0, 50, 100], size=(300, 3))


@pytest.mark.parametrize("names", [[100, 200, 300], range(100, 400, 100), [1, 2, 3], range(3), ["a", "b", "c"]])
def test_reordered_columns_score_alike(names):
    frame = pd.DataFrame(ROWS, columns=names)
    model = wrtest_cli.fit(frame[:200])
    expected = model.score(ROWS[200:])
    assert np.mean(expected > 0) > 0.8
    for order in ([2, 1, 0], [1, 2, 0]):
        np.testing.assert_array_equal(model.score(frame.iloc[200:, order]), expected)


def test_polars_frames_fit_and_score_as_their_files_do():
    options = {"label": "result", "classes": ["pass", "fail"], "categorical": "line"}
    inspected, later = (polars.read_csv(PARTS / f"{name}.csv") for name in ("inspected", "later"))
    expected = wrtest_cli.fit(PARTS / "inspected.csv", **options).score(PARTS / "later.csv")
    model = wrtest_cli.fit(inspected, **options)
    for rows in (later.select(later.columns[::-1]), later.lazy(), [later[:100], later[100:]]):
        np.testing.assert_array_equal(model.score(rows), expected)
    with pytest.raises(wrtest_cli.InputError, match="no column 'thickness'"):
        model.score(later.rename({"thickness": "width"}))


def test_default_column_numbers_are_found_as_text_and_beside_other_columns():
    frame = pd.DataFrame(ROWS)
    model = wrtest_cli.fit(frame)
    for rows in (frame.rename(columns=str).iloc[:, ::-1], frame.assign(note="checked")):
        np.testing.assert_array_equal(model.score(rows), model.score(ROWS))
