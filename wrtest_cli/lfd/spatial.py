"""The order of a balanced k-d tree's leaves."""

import numpy as np

from wrtest_cli.arrays import Floats, Ints

LEAF = 32  # points in a leaf


def spatial_order(points: Floats) -> Ints:
    """An order in which neighbours in space are mostly neighbours in memory."""
    order = np.arange(len(points))
    pending = [(order, leaf_count(len(points)) * LEAF)]
    while pending:
        part, capacity = pending.pop()
        half = capacity // 2
        if len(part) > half >= LEAF:
            inside = points[part]
            widest = np.ptp(inside[:: 1 + len(part) // 64], axis=0).argmax()
            part[:] = part[np.argsort(inside[:, widest], kind="stable")]  # a partition's order depends on the CPU
            pending.append((part[half:], half))
        if half > LEAF:
            pending.append((part[:half], half))
    return order


def leaf_count(points: int) -> int:
    return 1 << ((points - 1) // LEAF).bit_length()
