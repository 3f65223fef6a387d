"""Rows that are copies of earlier ones, as oversampling and overlapping exports leave them.

A copy is no new evidence. Held out while its original is trained on, it would reward a guide for learning by heart.
"""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, distinct_rows

_LEAST_REPEATED = 0.1  # of the distinct rows. Fewer are states that do recur, such as an idle machine's zeros
_MOST_NEAR_MISSES = 0.25  # for each repeated row


@dataclass(frozen=True)
class Originals:
    index: Ints  # the rows that are no copies
    of_row: Ints  # for every row, its original's place among those


def find_originals(rows: Floats) -> Originals:
    """A value that a sensor holds for several rows is no copy, nor are counts and codes that repeat by chance."""
    first, inverse = distinct_rows(rows)
    run, source = np.cumsum(np.diff(inverse, prepend=-1) != 0), first[inverse]
    copy = run != run[source]
    repeated = len(np.unique(source[copy]))
    if repeated < max(2, _LEAST_REPEATED * len(first)) or _near_misses(rows[first]) > _MOST_NEAR_MISSES * repeated:
        copy[:] = False
    place = np.cumsum(~copy) - 1
    return Originals(np.flatnonzero(~copy), np.where(copy, place[source], place))


def _near_misses(distinct: Floats) -> int:
    """How many rows are a step or so from the next in order. Where rows repeat by chance, many nearly do."""
    ranks = np.array([np.unique(column, return_inverse=True)[1] for column in distinct.T])
    steps = np.abs(np.diff(ranks[:, np.lexsort(ranks)]))
    return int(np.sum((steps.max(axis=0) <= 1) & (steps.sum(axis=0) <= 4 + len(ranks) / 8)))
