"""Weighted nearest neighbours: for each query, the targets with the largest reward − price × distance.

This one search prices arcs, certifies the upper bound and evaluates the band, so its first match is always exact.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from wrtest_cli.arrays import Floats, Ints, Singles, evenly_spaced
from wrtest_cli.lfd import search_kernels as kernels
from wrtest_cli.lfd.norms import NORM_CODES
from wrtest_cli.lfd.search_kernels import LANES, SINGLE_SLACK
from wrtest_cli.lfd.spatial import LEAF, leaf_count, spatial_order
from wrtest_cli.parallel import map_blocks

_TREE_MOST_COLUMNS = 4
_TREE_LEAST_TARGETS = 1500
_REMEMBERED_TREES = 8
_SCREEN_BLOCK = 1 << 17  # distances screened at a time: they stay in the processor's cache
_SCREEN_KEPT = 1 << 24  # up to this many are computed once and kept
_SCREEN_REACH = 1e6  # in typical offsets. Clipping only shortens distances, which a screen may do


@dataclass(frozen=True)
class Matches:
    """One row a query, best first. A place that no target filled has index −1."""

    index: Ints
    gain: Floats


class Search(Protocol):
    def best(self, reward: Floats, price: float, count: int = 1, above: Floats | None = None) -> Matches:
        """Up to `count` matches a query, leaving out those that gain no more than `above`."""


def prepare_search(queries: Floats, targets: Floats, norm: str, repeated: bool = False) -> Search:
    queries, targets = np.ascontiguousarray(queries), np.ascontiguousarray(targets)
    if targets.shape[1] <= _TREE_MOST_COLUMNS and len(targets) >= _TREE_LEAST_TARGETS:
        return _TreeSearch(queries, targets, norm)
    return _ScreenSearch(queries, targets, norm, repeated)


def pair_distances(points: Floats, first: Ints, second: Ints, norm: str) -> Floats:
    out = np.empty(len(first))
    kernels.pair_distances(points, first, second, NORM_CODES[norm], out)
    return out


def _unmatched(queries: int, count: int, above: Floats | None) -> Matches:
    gain = np.empty((queries, count))
    gain[:] = -np.inf if above is None else above[:, None]
    return Matches(np.full((queries, count), -1), gain)


class _ScreenSearch:
    """All pairs in float32, with rounding pushed the safe way; the near-best are recomputed directly."""

    def __init__(self, queries: Floats, targets: Floats, norm: str, repeated: bool) -> None:
        self._queries, self._targets, self._norm = queries, targets, norm
        typical = targets[evenly_spaced(len(targets), 31)]
        self._centre = np.sort(typical, axis=0)[len(typical) // 2]
        self._unit = float(np.sort(np.abs(typical - self._centre).max(axis=1))[len(typical) // 2]) or 1.0
        self._rounding = (targets.shape[1] + 8) * 2.0**-23
        self._width = -(-len(targets) // LANES) * LANES
        self._columns = np.zeros((targets.shape[1] + 2 * (norm == "l2"), self._width), np.float32)
        self._columns[:, : len(targets)] = self._singles(targets, as_targets=True).T
        self._rows = self._singles(queries, as_targets=False)
        self._kept: Singles | None = None
        if repeated and len(queries) * self._width <= _SCREEN_KEPT:
            self._kept = np.concatenate(map_blocks(self._squared_distances, len(queries), 256))

    def _singles(self, points: Floats, as_targets: bool) -> Singles:
        near = np.clip((points - self._centre) / self._unit, -_SCREEN_REACH, _SCREEN_REACH).astype(np.float32)
        if self._norm != "l2":
            return np.asarray(near)
        size = np.einsum("ic,ic->i", near, near) * np.float32(1 - 2 * self._rounding)
        one = np.ones_like(size)
        return np.asarray(np.column_stack([-2 * near, one, size] if as_targets else [near, size, one]))

    def _squared_distances(self, block: slice) -> Singles:
        if self._kept is not None:
            return self._kept[block]
        if self._norm == "l2":
            return self._rows[block] @ self._columns
        out = np.empty((block.stop - block.start, self._width), np.float32)
        kernels.fill_squared_distances(self._rows[block], self._columns, NORM_CODES[self._norm], out)
        return out

    def best(self, reward: Floats, price: float, count: int = 1, above: Floats | None = None) -> Matches:
        found = _unmatched(len(self._queries), count, above)
        high_reward = np.full(self._width, -np.inf, np.float32)
        optimistic = reward + SINGLE_SLACK * np.abs(reward)
        low_price = min(price * self._unit * (1 - self._rounding), 1e20)
        if self._norm != "l2":  # rounding a coordinate moves it by a share of its size, not of the distance
            optimistic += low_price * SINGLE_SLACK * np.abs(self._columns[:, : len(reward)]).sum(axis=0)
        high_reward[: len(reward)] = np.where(optimistic > 1e30, np.inf, np.maximum(optimistic, -1e30))
        rows = max(_SCREEN_BLOCK // self._width, min(self._rows.shape[1] + 16, 128))

        def screen(task: slice) -> None:
            for start in range(task.start, task.stop, rows):
                block = slice(start, min(start + rows, task.stop))
                kernels.best_by_screen(
                    self._squared_distances(block),
                    high_reward,
                    np.float32(low_price),
                    self._queries[block],
                    self._targets,
                    reward,
                    price,
                    NORM_CODES[self._norm],
                    found.index[block],
                    found.gain[block],
                )

        map_blocks(screen, len(self._queries), 4 * rows)
        return found


class _TreeSearch:
    """A k-d tree over the targets, for few columns. Node k has children 2k and 2k + 1."""

    def __init__(self, queries: Floats, targets: Floats, norm: str) -> None:
        self._queries, self._norm = queries, norm
        order = _remembered_order(targets.tobytes(), targets.shape[1])
        leaves = leaf_count(len(targets))
        self._members = np.pad(order, (0, leaves * LEAF - len(order)), "edge").reshape(leaves, LEAF)
        self._size = len(targets)
        self._leaves = np.ascontiguousarray(targets[self._members].transpose(0, 2, 1))
        low, high = _up_the_tree(self._leaves, np.minimum), _up_the_tree(self._leaves, np.maximum)
        self._boxes = np.stack([low, high], axis=-1)

    def best(self, reward: Floats, price: float, count: int = 1, above: Floats | None = None) -> Matches:
        found = _unmatched(len(self._queries), count, above)
        leaf_reward = reward[self._members]
        leaf_reward.reshape(-1)[self._size :] = -np.inf
        tree = self._leaves, self._members, self._boxes, leaf_reward, _up_the_tree(leaf_reward, np.maximum)

        def descend(block: slice) -> None:
            norm = NORM_CODES[self._norm]
            kernels.best_by_tree(*tree, self._queries[block], price, norm, found.index[block], found.gain[block])

        map_blocks(descend, len(self._queries), 1024)
        return found


@lru_cache(maxsize=_REMEMBERED_TREES)
def _remembered_order(targets: bytes, columns: int) -> Ints:
    """Every piece of a log is searched against the same few samples."""
    return spatial_order(np.frombuffer(targets).reshape(-1, columns))


def _up_the_tree(by_leaf: Floats, combine: np.ufunc) -> Floats:
    """Combine each leaf's values, then each pair of siblings, into one entry a node."""
    levels = [combine.reduce(by_leaf, axis=-1)]
    while len(levels[-1]) > 1:
        levels.append(combine(levels[-1][::2], levels[-1][1::2]))
    return np.concatenate([levels[-1], *reversed(levels)])
