"""The scikit-learn classifier."""

import numpy as np
import pandas as pd
import polars
import pytest
from scipy.special import softmax
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.support import gaussians
from wrtest_cli.estimator import RobustTestClassifier


@parametrize_with_checks([RobustTestClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_classifier_works_in_a_pipeline():
    rows, labels = np.vstack(gaussians(0, (60, 60), shift=2)), np.repeat(["a", "b"], 60)
    assert cross_val_score(make_pipeline(StandardScaler(), RobustTestClassifier()), rows, labels, cv=3).mean() > 0.9


def labelled(seed, sizes):
    return np.vstack(gaussians(seed, sizes, 4, shift=0.8)), np.repeat(range(len(sizes)), sizes)


@pytest.mark.parametrize(
    ("sizes", "options"), [((300, 300), {}), ((500, 60), {}), ((300, 300), {"weights": [1, 4]}), ((200,) * 3, {})]
)
def test_probabilities_are_near_the_true_ones_and_come_true(sizes, options):
    classifier = RobustTestClassifier(**options).fit(*labelled(0, sizes))
    rows, labels = labelled(1, [20 * size for size in sizes])
    found = classifier.predict_proba(rows)
    shifts = 0.8 * np.arange(len(sizes))
    true = softmax(np.log(sizes) - ((rows[:, :, None] - shifts) ** 2).sum(axis=1) / 2, axis=1)
    assert np.abs(found - true).mean() < 0.1
    tenths = (10 * found[:, -1]).astype(int)
    assert np.abs(np.bincount(tenths, found[:, -1] - (labels == len(sizes) - 1))).sum() / len(rows) < 0.06


def test_without_held_out_rows_there_are_no_probabilities():
    assert not hasattr(RobustTestClassifier(folds=0), "predict_proba")


@pytest.mark.parametrize("library", [pd.DataFrame, polars.DataFrame])
def test_frames_with_dates_levels_and_flags_are_taken_and_each_row_stands_alone(library):
    rows, labels = labelled(0, (100, 100))
    columns = {
        "at": np.datetime64("2026-03-01", "ms") + np.random.default_rng(0).permutation(200).astype("m8[h]"),
        "x": 3 * labels + rows[:, 0],
        "line": ["east", "west"] * 100,
        "checked": rows[:, 1] > 0.4,
    }
    frame = library(columns)
    if library is pd.DataFrame:
        frame["line"] = frame.line.astype("category")
    classifier = RobustTestClassifier().fit(frame, labels)
    assert classifier.model_.schema.names == ["x", "line", "checked"]
    assert classifier.score(frame, labels) > 0.9
    assert set(classifier.predict(library(columns | {"x": np.full(200, 4.0)}))) == {1}


def test_columns_that_are_named_by_numbers_are_matched_by_name():
    rows, labels = labelled(0, (60, 60))
    frame = pd.DataFrame(rows * [1, 10, 100, 1000], columns=[100, 200, 300, 400])
    classifier = RobustTestClassifier().fit(frame, labels)
    np.testing.assert_array_equal(classifier.predict_proba(frame.iloc[:, ::-1]), classifier.predict_proba(frame))
