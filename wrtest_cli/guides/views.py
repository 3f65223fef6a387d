"""Views of a table: three ways to weight its columns, so that some view suits the difference between the samples."""

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced

PLAIN, MARGINAL, JOINT = range(3)
_JOINT_MOST_WORK = 1e9


def column_views(rows: Floats, signed_weights: Floats) -> Floats:
    """A factor for each column in each view, such that rows have a mean square length of 1.

    `signed_weights` add up to ½ over the first sample's rows and to −½ over the second's.
    """
    views = np.stack(
        [np.ones(rows.shape[1]), energy_distances(rows, signed_weights), _joint(rows, signed_weights) ** 2]
    )
    views /= views.max(axis=1, keepdims=True) + 1e-300
    sizes = views**2 @ (np.abs(signed_weights) @ rows**2)
    return np.asarray(views / np.sqrt(np.where(sizes > 1e-12, sizes, 1.0))[:, None])


def energy_distances(rows: Floats, signed_weights: Floats) -> Floats:
    """For each column alone, ∫ (F − G)² between the two samples, up to a factor."""
    columns = np.ascontiguousarray(rows.T)
    order = columns.argsort(axis=1)
    lead = np.cumsum(signed_weights[order[:, :-1]], axis=1)
    return np.asarray(np.einsum("ci,ci->c", lead * lead, np.diff(np.take_along_axis(columns, order, axis=1))))


def _joint(rows: Floats, signed_weights: Floats) -> Floats:
    """How much each column's products with all columns differ between the samples, as a multiple of chance."""
    most = int(max(_JOINT_MOST_WORK / rows.shape[1] ** 2, np.sqrt(_JOINT_MOST_WORK / rows.shape[1])))
    if len(rows) > most:
        sides = [np.flatnonzero(side) for side in (signed_weights > 0, signed_weights < 0)]
        sides = [side[evenly_spaced(len(side), most // 2)] for side in sides]
        rows = rows[np.concatenate(sides)]
        signed_weights = np.repeat([0.5 / len(sides[0]), -0.5 / len(sides[1])], [len(side) for side in sides])
    weighted = rows * signed_weights[:, None]
    if rows.shape[1] <= len(rows):
        contrast = ((weighted.T @ rows) ** 2).sum(axis=0)
    else:
        contrast = ((rows @ rows.T @ weighted) * weighted).sum(axis=0)
    return np.asarray(contrast / (np.einsum("ic,ic->i", rows, rows) @ weighted**2 + 1e-12))
