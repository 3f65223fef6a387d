"""Modes are found where rows jump between them, and nowhere else."""

import numpy as np
import pytest

from tests.signals import SOURCES
from wrtest_cli.scan.fit import fit_scan
from wrtest_cli.scan.readings import Readings

ONE_MODE = SOURCES | {
    "counts": lambda rng, rows: rng.poisson(0.5, (rows, 3)).astype(float),
    "skewed": lambda rng, rows: rng.lognormal(size=(rows, 3)),
    "a cycle": lambda rng, rows: np.sin(np.arange(rows) / 40)[:, None] + rng.normal(0, 0.05, (rows, 2)),
}


def modes_of(rows):
    scales = fit_scan(Readings(rows, None), 1000)[0].scales
    return scales.centre + scales.modes / scales.gain


@pytest.mark.parametrize("source", ONE_MODE)
def test_one_hump_is_one_mode(source):
    assert sum(len(modes_of(ONE_MODE[source](np.random.default_rng(seed), 1000))) > 1 for seed in range(10)) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_common_and_rare_modes_are_found(seed):
    rng = np.random.default_rng(seed)
    centres = np.array([[0, 0, 0], [0, 12, 0], [8, -8, 8], [0, 12, 500]])
    states = np.repeat(rng.permutation(np.repeat(range(4), [60, 30, 1, 9])), 30)
    found = modes_of(centres[states] + rng.normal(size=(len(states), 3)))
    assert len(found) == len(centres)
    assert np.abs(found[:, None] - centres).max(axis=2).min(axis=0).max() < 1
