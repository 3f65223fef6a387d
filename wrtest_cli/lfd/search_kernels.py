"""Compiled loops behind `search`: for each query, the targets with the largest reward − price × distance."""

import numpy as np

from wrtest_cli.arrays import Floats, Ints, Singles
from wrtest_cli.jit import kernel, subkernel
from wrtest_cli.lfd.norms import L1, L2
from wrtest_cli.lfd.spatial import LEAF

LANES = 64  # targets are screened in this many interleaved groups, side by side
SINGLE_SLACK = 4e-7  # more than float32 can lose in one gain


@subkernel
def _add_offset(total: float, offset: float, norm: int) -> float:
    if norm == L2:
        return total + offset * offset
    if norm == L1:
        return total + abs(offset)
    return max(total, abs(offset))


@subkernel
def _finish(total: float, norm: int) -> float:
    return np.sqrt(total) if norm == L2 else total


@subkernel
def _distance(a: Floats, i: int, b: Floats, j: int, norm: int) -> float:
    """In four running totals, so that no addition waits for the one before."""
    first = second = third = fourth = 0.0
    for quad in range(a.shape[1] // 4):
        c = 4 * quad
        first = _add_offset(first, a[i, c] - b[j, c], norm)
        second = _add_offset(second, a[i, c + 1] - b[j, c + 1], norm)
        third = _add_offset(third, a[i, c + 2] - b[j, c + 2], norm)
        fourth = _add_offset(fourth, a[i, c + 3] - b[j, c + 3], norm)
    for c in range(a.shape[1] // 4 * 4, a.shape[1]):
        first = _add_offset(first, a[i, c] - b[j, c], norm)
    if norm in (L1, L2):
        return _finish((first + second) + (third + fourth), norm)
    return max(first, second, third, fourth)


@kernel
def pair_distances(points: Floats, first: Ints, second: Ints, norm: int, out: Floats) -> None:
    for pair in range(len(out)):
        out[pair] = _distance(points, first[pair], points, second[pair], norm)


@kernel
def fill_squared_distances(queries: Singles, columns: Singles, norm: int, out: Singles) -> None:
    """For the l1 and linf norms, which no matrix product gives. `columns` holds the targets transposed."""
    for i in range(len(queries)):
        row = out[i]
        for j in range(len(row)):
            row[j] = 0
        for c in range(len(columns)):
            value, column = queries[i, c], columns[c]
            for j in range(len(row)):
                offset = abs(value - column[j])
                row[j] = row[j] + offset if norm == L1 else max(row[j], offset)
        for j in range(len(row)):
            row[j] *= row[j]


@subkernel
def _hope(squared: np.float32, reward: np.float32, price: np.float32) -> np.float32:
    return np.float32(reward - price * np.sqrt(max(squared, np.float32(0))))


@subkernel
def _all_beyond(squared: Singles, count: int, room: float, price: np.float32) -> bool:
    """Whether every target is too far to gain anything. That takes no square root."""
    reach = np.float32(min((room / float(price)) ** 2 * 1.001, 1e30)) if room > 0 else np.float32(-np.inf)
    within = np.int32(0)
    for j in range(count):
        within += np.int32(squared[np.uint64(j)] <= reach)
    return bool(within == 0)


@kernel
def best_by_screen(
    squared: Singles,
    high_reward: Singles,
    low_price: np.float32,
    queries: Floats,
    targets: Floats,
    reward: Floats,
    price: float,
    norm: int,
    index: Ints,
    gain: Floats,
) -> None:
    """Rank lanes by gains that err upwards, and recompute exactly whatever might win.

    `squared` never exceeds a true squared distance, so the first match is exact. The rest lead other lanes.
    """
    top, runner_up = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    top_at, hopes = np.empty(LANES, np.int32), np.empty(squared.shape[1], np.float32)
    most_reward = high_reward[0]
    for j in range(len(targets)):
        most_reward = max(most_reward, high_reward[j])
    for i in range(len(queries)):
        row = squared[i]
        if gain[i, -1] > -np.inf and _all_beyond(row, len(targets), most_reward - gain[i, -1], low_price):
            continue
        for j in range(len(hopes)):
            hopes[j] = _hope(row[j], high_reward[j], low_price)
        for lane in range(LANES):
            top[lane], runner_up[lane], top_at[lane] = hopes[lane], -np.inf, 0
        for start in range(LANES, len(hopes), LANES):
            group = hopes[start:]
            for lane in range(LANES):
                hope, held = group[lane], top[lane]
                runner_up[lane] = max(runner_up[lane], min(hope, held))
                top_at[lane] = np.int32(start) if hope > held else top_at[lane]
                top[lane] = max(hope, held)
        while True:
            lane = _highest(top)
            if top[lane] <= gain[i, -1]:
                break
            best = lane + top_at[lane]
            exact = reward[best] - price * _distance(queries, i, targets, best, norm)
            if runner_up[lane] > exact:
                for j in range(lane, len(targets), LANES):
                    if hopes[j] > exact:
                        other = reward[j] - price * _distance(queries, i, targets, j, norm)
                        if other > exact:
                            best, exact = j, other
            top[lane] = -np.inf
            _insert(index, gain, i, best, exact)


@subkernel
def _highest(values: Singles) -> int:
    at, highest = 0, values[0]
    for lane in range(1, LANES):
        if values[lane] > highest:
            at, highest = lane, values[lane]
    return at


@subkernel
def _insert(index: Ints, gain: Floats, i: int, target: int, value: float) -> None:
    at = gain.shape[1] - 1
    if value <= gain[i, at]:
        return
    while at > 0 and gain[i, at - 1] < value:
        gain[i, at], index[i, at] = gain[i, at - 1], index[i, at - 1]
        at -= 1
    gain[i, at], index[i, at] = value, target


@kernel
def best_by_tree(
    leaves: Floats,
    members: Ints,
    boxes: Floats,
    leaf_reward: Floats,
    node_reward: Floats,
    queries: Floats,
    price: float,
    norm: int,
    index: Ints,
    gain: Floats,
) -> None:
    """Depth-first through a k-d tree in heap order, skipping each box that cannot beat the matches so far."""
    stack, stack_hope, totals = np.empty(64, np.int64), np.empty(64), np.empty(LEAF)
    for i in range(len(queries)):
        depth, stack[0], stack_hope[0] = 1, 1, np.inf
        while depth:
            depth -= 1
            node = stack[depth]
            if stack_hope[depth] <= gain[i, -1]:
                continue
            if node >= len(leaves):
                leaf = node - len(leaves)
                for j in range(LEAF):
                    totals[j] = 0.0
                for c in range(queries.shape[1]):
                    value = queries[i, c]
                    for j in range(LEAF):
                        totals[j] = _add_offset(totals[j], value - leaves[leaf, c, j], norm)
                worst, better = gain[i, -1], 0
                for j in range(LEAF):
                    totals[j] = leaf_reward[leaf, j] - price * _finish(totals[j], norm)
                    better += totals[j] > worst
                if better:
                    for j in range(LEAF):
                        if totals[j] > gain[i, -1]:
                            _insert(index, gain, i, members[leaf, j], totals[j])
                continue
            left = right = 0.0
            for c in range(queries.shape[1]):
                value = queries[i, c]
                left = _add_offset(left, max(boxes[2 * node, c, 0] - value, value - boxes[2 * node, c, 1], 0.0), norm)
                right = _add_offset(
                    right, max(boxes[2 * node + 1, c, 0] - value, value - boxes[2 * node + 1, c, 1], 0.0), norm
                )
            left = node_reward[2 * node] - price * _finish(left, norm)
            right = node_reward[2 * node + 1] - price * _finish(right, norm)
            left_first = int(left > right)
            stack[depth], stack_hope[depth] = 2 * node + left_first, min(left, right)
            stack[depth + 1], stack_hope[depth + 1] = 2 * node + 1 - left_first, max(left, right)
            depth += 2
