"""Compiled loops that grow a tree, and take rows down a forest."""

from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.jit import kernel, subkernel

_LEAF_CUT = 1e300
_ROWS_AT_ONCE = 64
_DRAWS_FOR_EACH_TRY = 4  # a feature may be constant in a node, or its cut leave too few rows


class Nodes(NamedTuple):
    features: Ints
    cuts: Floats
    children: Ints
    values: Floats


@subkernel
def _uniform(state: Ints) -> float:
    """A linear congruential generator of the tree's own, so that threads cannot sway it."""
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return float((state[0] >> 11) & ((1 << 53) - 1)) / (1 << 53)


@subkernel
def _purity(first: int, second: int, first_size: int, second_size: int) -> float:
    """What a node explains of ±1 labels, when both samples weigh the same."""
    lead = float(first * second_size - second * first_size)
    return lead * lead / (first * second_size + second * first_size)


@subkernel
def _best_split(
    columns: Floats, members: Ints, firsts: int, first_size: int, tries: int, least_leaf: int, state: Ints
) -> tuple[int, float]:
    """Of a few random features, each with one random cut. The feature is −1 if none will do."""
    second_size = columns.shape[1] - first_size
    best_feature, best_cut, best_purity = -1, 0.0, -1.0
    tried = 0
    for _ in range(_DRAWS_FOR_EACH_TRY * tries):
        feature = int(_uniform(state) * len(columns))
        column = columns[feature]
        low = high = column[members[0]]
        for row in members:
            low = min(low, column[np.uint64(row)])
            high = max(high, column[np.uint64(row)])
        cut = low + _uniform(state) * (high - low)
        below = firsts_below = 0
        for row in members:
            is_below = column[np.uint64(row)] <= cut
            below += is_below
            firsts_below += is_below & (row < first_size)
        above = len(members) - below
        if min(below, above) < least_leaf:
            continue
        purity = _purity(firsts_below, below - firsts_below, first_size, second_size)
        purity += _purity(firsts - firsts_below, above - firsts + firsts_below, first_size, second_size)
        if purity > best_purity:
            best_feature, best_cut, best_purity = feature, cut, purity
        tried += 1
        if tried == tries:
            break
    return best_feature, best_cut


@subkernel
def _partition(column: Floats, members: Ints, cut: float) -> int:
    """Move the members at or below the cut to the front, and count them."""
    below = 0
    for at in range(len(members)):
        row = members[at]
        members[at] = members[below]
        members[below] = row
        below += column[np.uint64(row)] <= cut
    return below


@kernel
def grow_tree(
    columns: Floats, first_size: int, tries: int, least_leaf: int, most_depth: int, seed: int, nodes: Nodes, root: int
) -> int:
    """Write one tree into `nodes` from `root` on, level by level, and return where it ends.

    `columns` is feature × row, with the first sample's rows first. A node's value is their share of its rows,
    less their share of all.
    """
    size = columns.shape[1]
    order = np.empty(size, np.int64)
    for row in range(size):
        order[row] = row
    state = np.empty(1, np.int64)
    state[0] = (seed + 1) * 2685821657736338717
    pending = np.empty((2 * size + 1, 3), np.int64)  # for each node: its slice of `order`, and its depth
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, size, 0
    done, made = 0, 1
    while done < made:
        start, stop, depth = pending[done, 0], pending[done, 1], pending[done, 2]
        members = order[start:stop]
        firsts = 0
        for row in members:
            firsts += row < first_size
        first_mass = firsts * (size - first_size)
        second_mass = (len(members) - firsts) * first_size
        feature, cut = -1, 0.0
        if first_mass and second_mass and len(members) >= 2 * least_leaf and depth < most_depth:
            feature, cut = _best_split(columns, members, firsts, first_size, tries, least_leaf, state)
        node = root + done
        nodes.values[node] = (first_mass - second_mass) / (len(members) * size)
        nodes.features[node], nodes.cuts[node], nodes.children[node] = 0, _LEAF_CUT, node
        if feature >= 0:
            middle = start + _partition(columns[feature], members, cut)
            nodes.features[node], nodes.cuts[node], nodes.children[node] = feature, cut, root + made
            pending[made, 0], pending[made, 1], pending[made, 2] = start, middle, depth + 1
            pending[made + 1, 0], pending[made + 1, 1], pending[made + 1, 2] = middle, stop, depth + 1
            made += 2
        done += 1
    return root + made


@kernel
def add_leaves(
    rows: Floats, roots: Ints, features: Ints, cuts: Floats, children: Ints, values: Floats, out: Floats
) -> None:
    """Many rows go down each tree side by side, so that no step waits for the one before."""
    at = np.empty(_ROWS_AT_ONCE, np.uint64)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = rows[start : start + _ROWS_AT_ONCE]
        for root in roots:
            for i in range(len(block)):
                at[i] = root
            moved = True
            while moved:
                moved = False
                for i in range(len(block)):
                    node = at[i]
                    at[i] = children[node] + (block[i, np.uint64(features[node])] > cuts[node])
                    moved |= at[i] != node
            for i in range(len(block)):
                out[start + i] += values[at[i]]
