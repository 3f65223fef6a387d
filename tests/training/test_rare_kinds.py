"""A rare kind of row, in a fault or among normal rows, is not lost to a fit. Ordinary samples are left as they are."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from scipy.signal import lfilter

import wrtest_cli
from wrtest_cli.arrays import evenly_spaced
from wrtest_cli.novelty import rows as rows_module
from wrtest_cli.novelty.rows import fit_row_guard
from wrtest_cli.training.thinning import thinned

SHIFT = 4.0  # standard deviations, of the usual kind in the last column and of the rare kind in the first


def noise(rng, rows, columns=4, correlation=0.0):
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=(rows, columns)), axis=0)


def shifted(rng, rows, column, columns=4):
    return noise(rng, rows, columns) + SHIFT * np.eye(columns)[column]


def fault_with_rare_kind(rng, rows, share, scattered, columns=4):
    fault = shifted(rng, rows, -1, columns)
    count = round(rows * share)
    rare = rng.choice(rows, count, replace=False) if scattered else rng.integers(rows - count) + np.arange(count)
    fault[rare] = shifted(rng, count, 0, columns)
    return fault


def guard_of(*samples):
    columns = samples[0].shape[1]
    guard = fit_row_guard(samples, np.arange(columns), np.ones(columns), np.zeros(columns))
    edge = np.quantile(guard.own_strangeness(samples[0], 0), 0.95)
    return replace(guard, edges=np.full(len(samples), edge), novel_at=2.0)


def has_rare_kind(normal, fault):
    with mock.patch.object(rows_module, "rare_kinds", lambda left, _: left[:0]):
        without = len(guard_of(normal, fault).signatures[0].read)
    return len(guard_of(normal, fault).signatures[0].read) > without


@pytest.mark.parametrize(
    ("rows", "share", "scattered"),
    [(300, 0.04, True), (25_000, 0.004, False)],
)
def test_most_fresh_rows_of_a_rare_kind_alarm_and_the_bounds_hold(rows, share, scattered):
    for seed in range(2):
        rng = np.random.default_rng(seed)
        model = wrtest_cli.fit([noise(rng, 300), fault_with_rare_kind(rng, rows, share, scattered)])
        assert wrtest_cli.detect(model, shifted(rng, 500, 0)).alarm.mean() > 0.6
        fresh = [noise(rng, 2000), fault_with_rare_kind(rng, 2000, share, scattered)]
        assert all(wrtest_cli.evaluate(model, fresh)["bounds_held"].values())


@pytest.mark.parametrize("columns", [2, 4, 8])
@pytest.mark.parametrize(("rows", "share"), [(300, 0.04), (3000, 0.01), (10_000, 0.004)])
def test_the_guard_puts_a_rare_kind_down_to_its_own_fault(rows, share, columns):
    named = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        other_fault = noise(rng, 300, columns) - SHIFT * np.eye(columns)[-1]
        guard = guard_of(
            noise(rng, 2000, columns), other_fault, fault_with_rare_kind(rng, rows, share, seed % 2, columns)
        )
        named.append(np.mean(guard.judge(shifted(rng, 300, 0, columns)).like_fault == 2))
    assert np.sum(np.array(named) > 0.6) >= 7


@pytest.mark.parametrize("shift", [0.5, 4.0])
@pytest.mark.parametrize("tails", [3, 100])
def test_an_ordinary_fault_has_no_rare_kind(shift, tails):
    with_kinds = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        normal, fault = (rng.standard_t(tails, (rows, 4)) for rows in (1000, 200 * (1 + seed)))
        fault[:, -1] += shift
        with_kinds += has_rare_kind(normal, fault)
    assert with_kinds <= 1


def test_a_passing_extreme_of_slow_signals_is_no_kind():
    with_kinds = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        normal, fault = (noise(rng, rows, 8, correlation=0.97) for rows in (1000, 2000))
        with_kinds += has_rare_kind(normal, fault + np.eye(8)[-1])
    assert with_kinds <= 1


def add_cleaning(rows, cycles):
    rows[cycles, 0] += SHIFT


def add_shaking(rows, cycles):
    rows[cycles, 0] *= 6


def add_mode_between_two(rows, cycles):
    rows[:, :2] += 20 * (np.arange(len(rows)) // 7000 % 2)[:, None] * ~cycles[:, None]
    rows[cycles, :2] += 10
    rows[cycles, 1] += SHIFT


@pytest.mark.parametrize("add_mode", [add_cleaning, add_shaking, add_mode_between_two])
@pytest.mark.parametrize(("size", "correlation"), [(30_000, 0.9), (100_000, 0.0)])
def test_thinning_keeps_a_rare_mode_wherever_it_lies(add_mode, size, correlation):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        rows, cycles = noise(rng, size, correlation=correlation), np.zeros(size, bool)
        for start in rng.integers(size - 120, size=3):
            cycles[start : start + 120] = True
        add_mode(rows, cycles)
        rows[rng.integers(size, size=20), 2] = -9999
        rows[rng.integers(size, size=500), 3] = np.nan
        kept = thinned(rows, np.arange(size), 20_000)
        assert len(kept) == 20_000
        assert cycles[kept].sum() >= 100


@pytest.mark.parametrize(("columns", "correlation"), [(1, 0.0), (4, 0.8), (20, 0.0)])
def test_an_ordinary_sample_is_thinned_evenly(columns, correlation):
    for seed in range(4):
        kept = thinned(noise(np.random.default_rng(seed), 50_000, columns, correlation), np.arange(50_000), 20_000)
        assert np.array_equal(np.unique(kept // 500), evenly_spaced(100, 40))
