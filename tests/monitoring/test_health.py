"""Stuck and missing sensors: through gaps, at any precision, and however a log is cut."""

from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wrtest_cli
from tests.support import ROOT, autoregressive
from wrtest_cli.monitoring.fleet import Fleet
from wrtest_cli.monitoring.health import SensorHealth
from wrtest_cli.schema.chunk import Chunk, Group
from wrtest_cli.schema.column_stats import with_statistics
from wrtest_cli.schema.columns import CATEGORY, Column
from wrtest_cli.stats.rounding import MOST_DECIMALS, fewest_decimals

SEEDS = range(3)
VALUES = [np.nan, 0.0, 8.0, 8.4, 0.1, 0.49, 0.51, 50.13, np.pi]
COLUMNS = [
    Column("plain", longest_repeat=1),
    Column("rounded", longest_repeat=2, longest_gap=4, decimals=2, rounded_repeats=(0, 5)),
    Column("slow", longest_repeat=4, decimals=1, rounded_repeats=(6,)),
    Column("never stuck"),
]


def typed_decimals(value):
    return min(len(repr(float(value)).split(".")[1].rstrip("0")), MOST_DECIMALS)


def random_cells(rng, rows):
    """Runs of one value, of none and of noise, with more or fewer gaps among them."""
    parts = []
    while sum(map(len, parts)) < rows:
        length = rng.choice([1, 2, 29, 30, 31, 45, 70])
        part = np.full(length, rng.choice(VALUES)) if rng.random() < 0.6 else rng.normal(size=length)
        parts.append(np.where(rng.random(length) < rng.choice([0, 0, 0.1, 0.5]), np.nan, part))
    return np.concatenate(parts)[:rows]


def slow_health(column, cells):
    """Each cell's flag, and the failures as (row, limit, whether it is missing)."""
    flags, failures, run, earlier, missing_for = [], [], [], [], 0
    for row, cell in enumerate(cells):
        missing_for = missing_for + 1 if np.isnan(cell) else 0
        if missing_for == max(10 * column.longest_gap, 30):
            failures.append((row, missing_for, True))
        if not missing_for:
            if run and cell != run[0]:
                run, earlier = [], run[:1]
            run.append(cell)
        decimals = max(map(typed_decimals, run[:1] + earlier), default=0)
        longest = column.rounded_repeats[decimals] if decimals < (column.decimals or 0) else column.longest_repeat
        limit = max(10 * longest, 30) if longest else np.inf
        flags.append(len(run) >= limit)
        if len(run) == limit and not missing_for:
            failures.append((row, limit, False))
    return flags, failures


def slow_longest_repeat(samples):
    readings = [sample[~np.isnan(sample)] for sample in samples]
    longest = [max((len(list(run)) for _, run in groupby(own)), default=1) for own in readings]
    shows_fault = any(run > 2 and run >= len(own) / 4 for run, own in zip(longest[1:], readings[1:], strict=True))
    return 0 if shows_fault or len(set(np.concatenate(readings))) == 1 else max(longest)


@given(st.integers(-(10**10), 10**10), st.integers(0, 11))
def test_decimals_are_those_that_were_typed(digits, decimals):
    digits = 10 * digits + 3
    value = digits / 10**decimals
    assert fewest_decimals(np.array([value, np.nextafter(value, 0)])).tolist() == [decimals] * 2


def test_decimals_of_awkward_numbers():
    values = [0.1 + 0.2, np.float32(50.1), 0, 1200, -1e308, np.nan, np.pi, 1e-20]
    assert fewest_decimals(np.array(values, float)).tolist() == [1, 1, 0, 0, 0, 0, MOST_DECIMALS, MOST_DECIMALS]


def test_a_columns_decimals_spell_nearly_all_its_readings():
    noise = np.random.default_rng(0).normal(50, 3, 400)
    one_odd = np.append(noise[1:].round(1), np.pi)
    sparse = np.where(np.arange(400) % 20, np.nan, noise.round(3))
    values = np.column_stack([noise, noise.round(), one_odd, sparse, np.full(400, 2.25), noise > 50])
    columns = [*map(Column, "abcde"), Column("f", CATEGORY, ("no", "yes"))]
    found = with_statistics(columns, values, np.zeros(400, int))
    assert [column.decimals for column in found] == [MOST_DECIMALS, 0, 1, 3, 2, None]


@given(st.integers(0, 2**32), st.integers(1, 3))
def test_the_samples_longest_runs_match_a_slow_count(seed, hypotheses):
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.arange(12) % hypotheses).repeat(40)
    drift = autoregressive(rng, 480, 0.95)
    values = np.column_stack([random_cells(rng, 480), drift[:, 0].round(2), 7 + drift[:, 1] / 1000, drift * 100])
    values[rng.random(values.shape) < rng.choice([0, 0.2])] = np.nan
    for column, cells in zip(with_statistics(list(map(Column, "abcde")), values, owners), values.T, strict=True):
        samples = [cells[owners == owner] for owner in range(hypotheses)]
        assert column.longest_repeat == slow_longest_repeat(samples)
        coarser = range(column.decimals if column.longest_repeat else 0)
        assert column.rounded_repeats == tuple(slow_longest_repeat([own.round(k) for own in samples]) for k in coarser)


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.integers(1, 3), st.sampled_from([0, 3, 20, 150]))
def test_any_fleet_in_any_pieces_matches_a_slow_count(seed, machines, cuts):
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.arange(machines).repeat(200))
    values = np.zeros((len(owners), len(COLUMNS)))
    expected_flags, expected_failures = np.zeros(values.shape, bool), set()
    for machine, number in np.ndindex(machines, len(COLUMNS)):
        own = np.flatnonzero(owners == machine)
        values[own, number] = random_cells(rng, len(own))
        expected_flags[own, number], failures = slow_health(COLUMNS[number], values[own, number])
        expected_failures |= {(own[row], number, limit, missing) for row, limit, missing in failures}

    sensors, fleet, groups = SensorHealth(COLUMNS), Fleet(), [Group(name, name) for name in "abc"]
    flags, failures = np.zeros(values.shape, bool), []
    for start, stop in pairwise(sorted({0, len(values), *rng.integers(len(values), size=cuts)})):
        piece = slice(start, stop)
        chunk = Chunk("", start + 1, values[piece], np.zeros(stop - start, bool), None, None, (), owners[piece], groups)
        stuck, found = sensors.update(fleet.assign(chunk), chunk.in_track_order(chunk.values))
        if stuck is not None:
            flags[piece] = chunk.in_table_order(stuck)
        failures += [(start + chunk.order[own.at], own.column, own.rows, np.isnan(own.value)) for own in found]
    np.testing.assert_array_equal(flags, expected_flags)
    assert sorted(failures) == sorted(expected_failures)


def readings(rng, rows):
    return pd.DataFrame(autoregressive(rng, rows, 0.99) * [1, 0.02] + [50, 5], columns=["temp", "load"])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("value", [0.0, 8.0, 50.1])
def test_a_sensor_stuck_at_a_round_value_is_told_once_despite_gaps(seed, value):
    rng = np.random.default_rng(seed)
    model, log = wrtest_cli.fit(readings(rng, 300)), readings(rng, 400)
    log.loc[100:, "temp"] = value
    log.loc[::10, "temp"] = np.nan
    (warning,) = wrtest_cli.detect(model, log).attrs["warnings"]
    assert f"stuck at {value:g} for 30 rows at rows row 134," in warning


@pytest.mark.parametrize("seed", SEEDS)
def test_coarser_readings_are_not_stuck(seed):
    rng = np.random.default_rng(seed)
    model, log = wrtest_cli.fit(readings(rng, 1000)), readings(rng, 1000)
    for decimals in (0, 1):
        assert wrtest_cli.detect(model, log.round(decimals)).attrs["warnings"] == []


@pytest.mark.parametrize(("before", "warnings"), [(5.0123, 1), (4.0, 0)])
def test_a_state_remembers_the_reading_before_a_run(wrtest, before, warnings):
    rng = np.random.default_rng(0)
    readings(rng, 300).to_csv("normal.csv", index=False)
    wrtest("fit normal.csv -o m.npz -q")
    lines = readings(rng, 80).assign(load=[before] + [5.0] * 79).to_csv(index=False).splitlines(keepends=True)
    told = ""
    for stop in (2, 20, 50, 81):
        Path("log.csv").write_text("".join(lines[:stop]))
        told += wrtest("detect m.npz log.csv --state state.json -q").err
    assert told.count("stuck at 5") == warnings


@pytest.mark.parametrize("folder", ["format1", "format2"])
def test_a_released_model_takes_its_decimals_from_its_rows(folder):
    model = wrtest_cli.load(ROOT / "tests" / "released" / folder / "model.npz")
    for column, cells in zip(model.schema.columns, model.hypotheses[0].values.T, strict=True):
        assert column.decimals == (None if column.levels else max(map(typed_decimals, cells[~np.isnan(cells)])))
