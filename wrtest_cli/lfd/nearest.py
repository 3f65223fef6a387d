"""The cheapest way to reach each query from a set of points: min over them of offset + price × distance."""

import sys

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.lfd.norms import lengths

_DIRECT_MOST_VALUES = 3e7  # numpy finishes this many in less time than numba takes to load
_DIRECT_BLOCK = 1 << 17


def worth_compiling(values: float) -> bool:
    return values > _DIRECT_MOST_VALUES or "numba" in sys.modules


def cheapest(
    queries: Floats, points: Floats, norm: str, offset: Floats, price: float, enough: Floats | None = None
) -> tuple[Floats, Ints]:
    """The least cost for each query, and the point that gives it. Where that is above `enough`, it may be cut to it."""
    if not worth_compiling(len(queries) * points.size):
        return cheapest_directly(queries, points, norm, offset, price)
    from wrtest_cli.lfd.search import prepare_search

    found = prepare_search(queries, points, norm).best(-offset, price, above=None if enough is None else -enough)
    return -found.gain[:, 0], found.index[:, 0]


def cheapest_directly(queries: Floats, points: Floats, norm: str, offset: Floats, price: float) -> tuple[Floats, Ints]:
    cost, index = np.empty(len(queries)), np.empty(len(queries), np.int64)
    rows = 1 + _DIRECT_BLOCK // points.size
    for start in range(0, len(queries), rows):
        costs = offset + price * lengths(queries[start : start + rows, None] - points, norm)
        cost[start : start + rows], index[start : start + rows] = costs.min(axis=1), costs.argmin(axis=1)
    return cost, index


def nearest(queries: Floats, points: Floats, norm: str) -> tuple[Floats, Ints]:
    return cheapest(queries, points, norm, np.zeros(len(points)), 1.0)
