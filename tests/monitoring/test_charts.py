"""Each chart against a slow obvious version, however the stream is cut and whoever shares it."""

from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wrtest_cli.features.encoding import Encoding
from wrtest_cli.features.pipeline import Features
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.charts.batches import BatchChart
from wrtest_cli.monitoring.charts.cusum import CusumChart
from wrtest_cli.monitoring.fleet import Fleet
from wrtest_cli.schema.chunk import Chunk, Group
from wrtest_cli.schema.columns import Column

SCORE = st.sampled_from([-1, -0.5, -0.25, 0, 0.5, 1, np.nan])
SCORES = st.lists(SCORE, min_size=1, max_size=120)
CUTS = st.sets(st.integers(1, 119), max_size=6)


def watched(chart, pairs, cuts, names, faults=1, machines=None):
    """Some fields of each verdict. `machines` numbers each row's track."""
    pairs = np.array(pairs, float).reshape(len(pairs), -1)
    whole = Scores(pairs, pairs[:, :faults] - 1, pairs[:, 0] * 0 + 1, np.zeros(len(pairs), bool))
    fleet = Fleet()
    verdicts = []
    for start, stop in pairwise([0, *sorted(cut for cut in cuts if cut < len(pairs)), len(pairs)]):
        chunk = Chunk("f", start + 1, np.zeros((stop - start, 0)), np.zeros(stop - start, bool))
        if machines:
            chunk = replace(chunk, group_numbers=np.array(machines[start:stop]), groups=list(map(Group, "abc")))
        verdicts.append(chart.update(fleet.assign(chunk), whole[start + chunk.order]))
    verdicts = [found for found in [*verdicts, *chart.finish(list(fleet.tracks.values()))] if found]
    fields = (np.concatenate([attrgetter(name)(found) for found in verdicts]).tolist() for name in names)
    return list(zip(*fields, strict=True))


def cusum_chart(faults, threshold, arl):
    """For the taught faults alone, as under `novel=ignore`."""
    features = Features(Encoding((Column("x"),)))
    rule = Rule("cusum", threshold, arl=arl, novel="ignore")
    drifts = np.full((faults, faults), 0.5)
    return CusumChart(SimpleNamespace(rule=rule, faults=faults, pair_drifts=drifts, features=features, scan=None))


@given(st.lists(st.tuples(SCORE, st.integers(1, 25)), min_size=1, max_size=12), CUTS)
def test_cusum(runs, cuts):
    """An alarm is raised at the threshold, unless one stands. It clears only at 0, and no sooner than it settled."""
    scores = [score for score, rows in runs for _ in range(rows)]
    statistic, stands_since = 0.0, None
    found = watched(cusum_chart(1, 0.75, 80), scores, cuts, ("statistic", "alarm", "decision"))
    for row, (score, (shown, alarm, decision)) in enumerate(zip(scores, found, strict=True)):
        statistic = min(max(statistic - np.nan_to_num(score), 0), 0.75)
        assert shown == statistic
        assert alarm == (statistic == 0.75 and stands_since is None)
        assert (decision == -1) == np.isnan(score)
        stands_since = row if alarm else stands_since
        if decision == 0 and stands_since is not None:
            assert statistic == 0
            assert row > stands_since + 16
            stands_since = None
    cleared = watched(cusum_chart(1, 0.75, 80), [*scores, *[1] * 60], cuts, ("decision",))
    assert cleared[-1] == (0,)


@given(st.lists(st.tuples(*[st.sampled_from([-1, -0.5, 0.25, 1])] * 3), min_size=1, max_size=120), CUTS)
def test_several_faults_alarm_alike_however_the_stream_is_cut(pairs, cuts):
    def run(cuts):
        chart = cusum_chart(2, 1.5, 20)
        return watched(chart, pairs, cuts, ("statistic", "alarm", "decision"), faults=2)

    assert run(cuts) == run(set())


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.tuples(*[st.sampled_from([-1, -0.5, 0.25, 1])] * 3)), min_size=1, max_size=120
    ),
    CUTS,
    st.sampled_from(["cusum", "batch"]),
)
def test_each_track_is_judged_as_if_it_were_alone(rows, cuts, mode):
    chart = BatchChart(Rule("batch", 0.0, 3), 2)
    names = ("places.positions", "score", "alarm", "decision")
    if mode == "cusum":
        chart = cusum_chart(2, 1.5, 20)
        names += ("statistic",)
    machines, pairs = zip(*rows, strict=True)
    together = watched(chart, pairs, cuts, ("places.rows", *names), faults=2, machines=machines)
    for machine in set(machines):
        alone = watched(chart, [own for number, own in rows if number == machine], set(), names, faults=2)
        assert [tuple(rest) for row, *rest in together if machines[row - 1] == machine] == alone


@given(SCORES, CUTS, st.sampled_from([1, 4, 50, None]))
def test_batches(scores, cuts, size):
    expected, batch, first = [], [], 1
    for row, score in enumerate(scores, 1):
        batch += [] if np.isnan(score) else [score]
        if len(batch) == size or row == len(scores):
            expected.append((first, row, bool(batch) and np.mean(batch) < 0 and len(batch) == (size or len(batch))))
            batch, first = [], row + 1
    chart = BatchChart(Rule("batch", 0.0, size, alpha=0.1), faults=1)
    assert watched(chart, scores, cuts, ("first_row", "places.rows", "alarm")) == expected


def test_a_novel_row_adds_the_low_end_of_its_band_to_a_batch():
    scores = Scores(np.array([[0.5], [0.5]]), np.array([[-1.0], [-1.0]]), np.zeros(2), np.array([False, True]))
    assert Rule("batch").evidence(scores).tolist() == [0.5, -1.0]
    assert Rule("batch", novel="ignore").evidence(scores).tolist() == [0.5, 0.5]
