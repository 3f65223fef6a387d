import numpy as np
import pandas as pd
import pytest

from wrtest_cli.stats.segments import Segments
from wrtest_cli.stats.windows import delayed, window_means


def test_window_means_match_pandas_across_gaps():
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((200, 3)) < 0.2, np.nan, rng.normal(size=(200, 3)))
    for length in (2, 7, 64):
        expected = pd.DataFrame(rows).rolling(length, min_periods=1).mean()
        np.testing.assert_allclose(window_means(rows, length)[length:], expected[length:], atol=1e-12)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_no_window_reaches_into_another_recording(gaps):
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((100, 2)) < gaps, np.nan, rng.normal(size=(100, 2)))
    recordings = Segments(np.array([40, 1, 3, 56]))
    for function in (window_means, delayed):
        alone = np.vstack([function(rows[own], 7) for own in recordings])
        np.testing.assert_array_equal(function(rows, 7, recordings.counted_from(0)), alone)
