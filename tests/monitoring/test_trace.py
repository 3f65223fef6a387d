"""What the stream plot shows: its leading columns, and their normal bands."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from tests.support import PUMP
from wrtest_cli.api.arguments import Arguments
from wrtest_cli.api.watching import updates_of
from wrtest_cli.monitoring.trace import Envelope, Trace
from wrtest_cli.monitoring.watch import Watch, WatchOptions

SEEDS = range(3)


def readings(rng, rows):
    """The first columns are in the largest units."""
    return pd.DataFrame(rng.uniform(size=(rows, 6)) * [1e6, 1e4, 100, 1, 1, 0.01], columns=list("abcdef"))


def traced(model, log):
    trace = Trace(model)
    for update in updates_of(Watch(model, WatchOptions()), log, Arguments({})):
        trace.add(update)
    return trace


def leading(model, log):
    return [model.schema.names[number] for number in traced(model, log).leading_columns()]


@pytest.mark.parametrize("seed", SEEDS)
def test_columns_lead_by_how_far_they_leave_their_bands(seed):
    rng = np.random.default_rng(seed)
    model, log = wrtest_cli.fit(readings(rng, 200)), readings(rng, 5000)
    log.loc[4900:, "f"] += 0.05
    log.loc[10:20, "d"] -= 3
    log.loc[2000:2100, "b"] += 1e4
    log["a"] = np.nan
    assert leading(model, log) == ["f", "d", "b"]


@pytest.mark.parametrize("seed", SEEDS)
def test_within_their_bands_columns_lead_by_how_the_samples_differ(seed):
    rng = np.random.default_rng(seed)
    normal = readings(rng, 200)
    model = wrtest_cli.fit([normal, readings(rng, 200) + np.array([0, 0, 0, 0, 3, 0.005])])
    assert leading(model, normal)[:2] == ["e", "f"]
    assert leading(model, normal.assign(c=normal.c * 2)) == ["c", "e", "f"]


def test_a_constant_leads_only_if_it_changes():
    normal = readings(np.random.default_rng(0), 200).assign(f=0.3)
    model = wrtest_cli.fit(normal)
    assert leading(model, normal.assign(f=0.4, d=normal.d + 5))[:2] == ["f", "d"]
    assert leading(model, normal.assign(f=0.1 + 0.2, d=normal.d + 5))[0] == "d"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_band_is_the_range_of_normal_readings_without_a_glitch(seed):
    rng = np.random.default_rng(seed)
    normal = readings(rng, 400)
    normal.loc[normal.index % 3 == 0, "e"] = np.nan
    ranges = normal.agg(["min", "max"]).T.to_numpy()
    glitch = readings(rng, 1).assign(d=500.0, e=-70.0, **normal[list("abcf")].mean())
    model = wrtest_cli.fit([pd.concat([normal, glitch]), readings(rng, 50) * 2])
    np.testing.assert_array_equal(Trace(model).normal_bands, ranges)


def test_an_envelope_keeps_every_extreme_in_any_order():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(16_000, 2))
    envelope = Envelope(2)
    for piece in np.array_split(rng.permutation(len(values)), 7):
        envelope.add(piece + 1.0, values[piece])
    positions, line = envelope.zigzag(1)
    buckets = values[:, 1].reshape(2000, 8)
    np.testing.assert_array_equal(positions[::2], np.arange(1, 16_000, 8))
    np.testing.assert_array_equal(line.reshape(-1, 2).T, [buckets.min(axis=1), buckets.max(axis=1)])


def test_a_long_and_wide_stream_takes_bounded_memory():
    rows = np.ones((20, 10_000))
    tracemalloc.start()
    envelope = Envelope(rows.shape[1])
    for start in range(1, 2000, len(rows)):
        envelope.add(start + np.arange(len(rows), dtype=float), rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6  # the stream is 160 MB


def test_both_plots_name_the_band_once(wrtest, pump_model):
    replay = f"evaluate {pump_model} {PUMP}/history.csv --label condition --replay"
    for command in (f"detect {pump_model} {PUMP}/stream.csv", replay):
        wrtest(f"{command} --plot p.svg")
        assert Path("p.svg").read_text().count("normal band") == 1


def test_a_band_takes_in_a_pump_that_is_sometimes_off():
    rng = np.random.default_rng(0)
    normal = readings(rng, 400)
    normal["a"] = np.where(np.arange(400) % 20, 50 + rng.uniform(size=400), 0)
    band = Trace(wrtest_cli.fit(normal)).normal_bands[0]
    assert band.tolist() == [0, normal.a.max()]
