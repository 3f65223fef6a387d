"""Promise 7: the false-alarm target holds."""

import numpy as np
import pytest

import wrtest_cli
from tests.signals import NAMES, SOURCES, Setting, frame, monitor


@pytest.mark.parametrize("source", SOURCES)
def test_the_false_alarm_target_holds(source):
    rates = []
    for seed, (rows, arl) in enumerate([(500, 1000), (1000, 2000), (3000, 5000)] * 3):
        setting = Setting(source, rows, arl, False, seed)
        rates.append(wrtest_cli.detect(monitor(setting), frame(setting.log(20_000))).alarm.mean() * arl)
    assert np.mean(rates) < 1


def test_fit_names_a_column_whose_wandering_it_has_not_seen():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        rows = SOURCES["correlated"](rng, 1000)
        rows[:, 2] = np.linspace(0, 3, 1000) + 0.05 * rng.normal(size=1000).cumsum()
        (warning,) = wrtest_cli.fit(frame(rows)).warnings
        assert "too short to show how far c can wander" in warning


def false_alarms(draw, **options):
    """As a share of those that the target allows, in short logs that each have their own baseline."""
    arl, logs, rows = 2000, 10, 1000
    counts = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        model = wrtest_cli.fit(frame(draw(rng, 1000)), arl=arl, **options)
        counts += [wrtest_cli.detect(model, frame(draw(rng, rows))).alarm.sum() for _ in range(logs)]
    return np.mean(counts) * arl / rows


def with_gaps(rng, count):
    rows = SOURCES["correlated"](rng, count)
    rows[rng.random(count) < 0.4, 0] = np.nan
    return rows


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (with_gaps, {}),
        (lambda rng, count: SOURCES["independent"](rng, count) + 0.4 * SOURCES["wandering"](rng, count), {}),
        (lambda rng, count: rng.poisson(0.1, (count, len(NAMES))), {}),
        (lambda rng, count: rng.binomial(1, 0.3, (count, len(NAMES))), {}),
        (SOURCES["independent"], {"baseline": 20}),
        (SOURCES["correlated"], {"baseline": 50}),
    ],
    ids=["gaps", "a drift under noise", "counts", "flags", "a short baseline", "a correlated baseline"],
)
def test_the_false_alarm_target_holds_for_awkward_columns(draw, options):
    assert false_alarms(draw, **options) < 1
