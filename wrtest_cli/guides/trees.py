"""A guide of extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). They err on other tables than kernels do.

scikit-learn has them too, but importing it takes longer than a whole small fit, which grows some fifty forests.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Floats, Ints, order_by_content
from wrtest_cli.lfd.nearest import worth_compiling

_TREES = (24, 128)
_WORK = 30_000  # trees × rows: with many rows, each tree is steadier and fewer will do
_LEAST_LEAF = 3
_MOST_LEAVES = 250
_MOST_DEPTH = 14
_HEAD_START = 1.8
_EXPLAINING_TREES = 16


@dataclass(frozen=True)
class TreeGuide:
    """The sum of the leaves that a row reaches. The nodes of all trees are numbered in one run."""

    roots: Ints
    features: Ints
    cuts: Floats  # a row above the cut goes to the second child. A leaf's is so high that no row does
    children: Ints  # the first of two neighbours; for a leaf, itself
    values: Floats

    @property
    def head_starts(self) -> Floats:
        return np.array([_HEAD_START])

    def predict(self, rows: Floats) -> Floats:
        return self.log_ratio(rows)[:, None]

    def blended(self, shares: Floats) -> TreeGuide:
        return replace(self, values=self.values * shares[0])

    def log_ratio(self, rows: Floats) -> Floats:
        if not worth_compiling(10 * _MOST_DEPTH * len(rows) * len(self.roots)):
            *_, (_, leaves) = self._steps(rows, self.roots)
            return np.asarray(self.values[leaves].sum(axis=1))
        from wrtest_cli.guides.tree_kernels import add_leaves

        total = np.zeros(len(rows))
        add_leaves(np.ascontiguousarray(rows), self.roots, self.features, self.cuts, self.children, self.values, total)
        return total

    def pushes(self, rows: Floats, usual: Floats) -> Floats:
        """Each split's feature is credited with the change in value, less what the usual row gets from it."""
        rows = np.vstack([rows, usual])
        roots = self.roots[:_EXPLAINING_TREES]
        row_starts = np.arange(len(rows))[:, None] * rows.shape[1]
        total = np.zeros(rows.size)
        for nodes, following in self._steps(rows, roots):
            falls = self.values[nodes] - self.values[following]
            total += np.bincount((row_starts + self.features[nodes]).ravel(), falls.ravel(), rows.size)
        credit = total.reshape(rows.shape) * len(self.roots) / len(roots)
        return np.asarray(credit[:-1] - credit[-1])

    def _steps(self, rows: Floats, roots: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Row × tree: the nodes at each depth, and those that follow."""
        nodes = np.tile(roots, (len(rows), 1))
        while True:
            above = np.take_along_axis(rows, self.features[nodes], axis=1) > self.cuts[nodes]
            following = self.children[nodes] + above
            yield nodes, following
            if (following == nodes).all():
                return
            nodes = following


def grow_trees(first: Floats, second: Floats) -> TreeGuide:
    from wrtest_cli.guides.tree_kernels import Nodes, grow_tree

    rows = np.vstack([first, second])
    # Features are drawn by their rank under a key, so that the order of the columns cannot sway the result.
    ranked = order_by_content(rows.T)
    columns = np.ascontiguousarray(rows.T[ranked])
    trees = int(np.clip(_WORK // len(rows), *_TREES))
    least_leaf = max(_LEAST_LEAF if len(rows) > 20 else 1, len(rows) // (2 * _MOST_LEAVES))
    room = trees * (2 * len(rows) // least_leaf + 1)
    nodes = Nodes(np.empty(room, np.int64), np.empty(room), np.empty(room, np.int64), np.empty(room))
    tries = int(np.ceil(np.sqrt(rows.shape[1])))
    ends = [0]
    for tree in range(trees):
        ends.append(grow_tree(columns, len(first), tries, least_leaf, _MOST_DEPTH, tree, nodes, ends[-1]))
    used = np.arange(ends[-1])
    features = ranked[nodes.features[used]]
    return TreeGuide(np.array(ends[:-1]), features, nodes.cuts[used], nodes.children[used], nodes.values[used] / trees)
