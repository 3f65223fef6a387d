"""Find rare kinds within a fault: a few rows that leave the normal rows in a direction of their own.

A guide and a signature's axes are fitted to the average row, so such rows are too few to sway either.
"""

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.stats.dependence import correlation_time

_MOST_KINDS = 4
_LEADING_ROWS = 16  # enough for some to be of the kind, even among outliers
_FAR = 3.0  # standard deviations, which about one normal row in a thousand passes in a given direction
_LEAST_DEPTH = 3.6  # of the median far row. A mere tail thins out so fast that its median stays short of this
_LEAST_ROWS = 4  # independent ones, beyond those that the normal rows' own tail accounts for
_TAIL_MARGIN = 2.0  # on that tail's share, since many directions are tried
_ROUNDS = 3  # of moving a direction to the mean of its far rows
_DECIMALS = 6  # far coarser than the rounding errors, which depend on the CPU


def rare_kinds(fault: Floats, normal: Floats) -> Floats:
    """Kind × feature: their centres. The rows are in units in which normal rows are round."""
    centres: list[Floats] = []
    while len(centres) < _MOST_KINDS and (members := _largest_kind(fault, normal)) is not None:
        centres.append(np.median(fault[members], axis=0))
        fault = fault[~members]
    return np.array(centres).reshape(len(centres), normal.shape[1])


def _largest_kind(fault: Floats, normal: Floats) -> Flags | None:
    """The rows that lie far out in one direction, if normal rows go there too seldom to account for them."""
    if len(fault) < _LEAST_ROWS:
        return None
    directions = fault[np.argsort(-(fault**2).sum(axis=1).round(_DECIMALS), kind="stable")[:_LEADING_ROWS]]
    for _ in range(_ROUNDS):
        directions = (_places(fault, directions) > _FAR).T @ fault
    places, normal_places = _places(fault, directions), _places(normal, directions)
    is_far = places > _FAR
    by_chance = len(fault) * (1 + np.sum(normal_places > _FAR, axis=0)) / len(normal)
    surplus = is_far.sum(axis=0) - _TAIL_MARGIN * (by_chance + np.sqrt(by_chance))
    for direction in np.argsort(-surplus, kind="stable").tolist():
        if surplus[direction] < _LEAST_ROWS:
            break
        is_deep = np.median(places[is_far[:, direction], direction]) >= _LEAST_DEPTH
        if is_deep and surplus[direction] >= _LEAST_ROWS * round(correlation_time(normal_places[:, direction]), 3):
            return np.asarray(is_far[:, direction])
    return None


def _places(rows: Floats, directions: Floats) -> Floats:
    lengths = np.maximum(np.linalg.norm(directions, axis=1), 1e-9)
    return np.asarray((rows @ directions.T / lengths).round(_DECIMALS))
