"""A few points that stand for many."""

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced


def cluster_centres(rows: Floats, most: int) -> Floats:
    """Two steps of k-means. Means of a few rows carry less noise than single rows, which matters in many columns."""
    centres = rows[evenly_spaced(len(rows), most)]
    for _ in range(2 if len(rows) > most else 0):
        owner = (rows @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        totals = 1e-9 * centres  # a centre that no row chose stays where it is
        np.add.at(totals, owner, rows)
        centres = totals / (np.bincount(owner, minlength=len(centres))[:, None] + 1e-9)
    return centres
