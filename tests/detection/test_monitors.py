"""Each monitor against a slow obvious version, however the stream is cut."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wrtest_cli.model.detector import Scores
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.batches import BatchMonitor
from wrtest_cli.monitors.cusum import CusumMonitor, CusumState
from wrtest_cli.monitors.verdicts import Stretch

SCORES = st.lists(st.sampled_from([-1, -0.5, -0.25, 0, 0.5, 1, np.nan]), min_size=1, max_size=120)
CUTS = st.sets(st.integers(1, 119), max_size=6)


def watched(monitor, scores, cuts, names):
    values = np.array(scores)[:, None]
    whole = Scores(values, values - 1, np.zeros(len(scores), bool))
    edges = [0, *sorted(cut for cut in cuts if cut < len(scores)), len(scores)]
    verdicts = [monitor.update(Stretch("f", a + 1, values[a:b], whole[a:b], [])) for a, b in pairwise(edges)]
    verdicts = [found for found in [*verdicts, monitor.finish()] if found]
    return list(zip(*(np.concatenate([getattr(found, name) for found in verdicts]) for name in names), strict=True))


@given(SCORES, CUTS)
def test_cusum(scores, cuts):
    statistic, latched, began, expected = 0.0, False, 1, []
    for row, score in enumerate(scores, 1):
        statistic = min(max(statistic - np.nan_to_num(score), 0), 1.5)
        alarm = statistic == 1.5 and not latched
        latched, began = (latched or alarm) and statistic > 0, began if statistic else row + 1
        expected.append((statistic, alarm, began * latched, -1 if np.isnan(score) else latched))
    monitor = CusumMonitor(Rule("cusum", 1.5), CusumState())
    assert watched(monitor, scores, cuts, ("statistic", "alarm", "change_row", "decision")) == expected


@given(SCORES, CUTS, st.sampled_from([1, 4, 50, None]))
def test_batches(scores, cuts, size):
    expected, batch, first = [], [], 1
    for row, score in enumerate(scores, 1):
        batch += [] if np.isnan(score) else [score]
        if len(batch) == size or row == len(scores):
            expected.append((first, row, bool(batch) and np.mean(batch) < 0 and len(batch) == (size or len(batch))))
            batch, first = [], row + 1
    monitor = BatchMonitor(Rule("batch", 0.0, size, alpha=0.1), 2)
    assert watched(monitor, scores, cuts, ("first_row", "row", "alarm")) == expected


def test_a_novel_row_adds_the_low_end_of_its_band():
    scores = Scores(np.array([[0.5], [0.5]]), np.array([[-1.0], [-1.0]]), np.array([False, True]))
    assert Rule("cusum", 1).evidence(scores).tolist() == [[0.5], [-1.0]]
    assert Rule("cusum", 1, novel="ignore").evidence(scores).tolist() == [[0.5], [0.5]]
