"""Find the rows that a model was fitted on among rows that claim to be fresh."""

import numpy as np
from numpy.typing import NDArray

from wrtest_cli.arrays import Floats, Ints, evenly_spaced
from wrtest_cli.model.model import FittedModel

type Hashes = NDArray[np.uint64]

_CHANCE_REPEATS = 0.1  # above this share of repeats, equal rows are likely by chance
_CHANCE_RUN_REPEATS = 0.005
_CHANCE_MATCHES = 0.02  # of fresh rows
_COMPARED_ROWS = 60
_LONGEST_RUN = 64
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def training_index(model: FittedModel, rows: Floats) -> Ints:
    """For each row, its number among the training rows of all hypotheses in turn, or −1."""
    found = np.full(len(rows), -1)
    fresh = _row_hashes(rows)
    start = 0
    for hypothesis in model.hypotheses:
        originals = np.flatnonzero(hypothesis.is_original)
        known = hypothesis.values[originals]
        matched = _match(_row_hashes(known), fresh, _chance_of_equal_rows(known))
        found = np.where((found < 0) & (matched >= 0), start + originals[matched], found)
        start += len(hypothesis.values)
    return found


def _chance_of_equal_rows(rows: Floats) -> float:
    """Were the columns independent. A few rows of flags may hold no repeat, and still meet fresh rows by chance."""
    some = np.nan_to_num(rows[evenly_spaced(len(rows), _COMPARED_ROWS)], nan=np.inf)  # gaps are equal
    equal_pairs = sum((some[:at] == some[at]).sum(axis=0) for at in range(len(some)))
    return float(np.prod(equal_pairs / max(len(some) * (len(some) - 1) / 2, 1)))


def _match(known: Hashes, fresh: Hashes, chance: float) -> Ints:
    """Counts and codes repeat by chance, so there a row is recognised only within a run too long for chance."""
    found, run = np.full(len(fresh), -1), 1
    while len(known) * chance**run > _CHANCE_MATCHES or (
        1 - len(np.unique(known)) / len(known) > (_CHANCE_REPEATS if run == 1 else _CHANCE_RUN_REPEATS)
    ):
        if run >= _LONGEST_RUN or len(known) <= run:
            return found
        known, fresh = (_mix(hashes[:-run]) + hashes[run:] for hashes in (known, fresh))
        run *= 2
    order = np.argsort(known, kind="stable")
    at = order[np.minimum(np.searchsorted(known[order], fresh), len(known) - 1)]
    starts = np.flatnonzero(known[at] == fresh)
    for offset in range(run):
        found[starts + offset] = at[starts] + offset
    return found


def _mix(hashes: Hashes) -> Hashes:
    return (hashes ^ (hashes >> np.uint64(29))) * _MULTIPLIER + np.uint64(1)


def _row_hashes(rows: Floats) -> Hashes:
    bits = np.ascontiguousarray(np.where(np.isnan(rows), np.inf, rows + 0.0)).view(np.uint64)
    by_column = _mix(np.arange(rows.shape[1], dtype=np.uint64))
    return np.asarray(_mix(_mix(_mix(bits) + by_column)).sum(axis=1, dtype=np.uint64))
