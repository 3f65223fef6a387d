"""Thin a very large sample in stretches, which keep what its order shows, and lose no rare kind of row.

Evenly spaced stretches hold their share of a kind that is scattered, but may miss one that comes in a few bursts.
"""

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, evenly_spaced
from wrtest_cli.features.scaling import Scaling, fit_scaling
from wrtest_cli.parallel import blocks_of
from wrtest_cli.stats.outliers import median_filled

_STRETCH_ROWS = 500
_PIECE_ROWS = 25  # enough for a median that a few wild values cannot move, and short enough to lie within a burst
_PIECES = _STRETCH_ROWS // _PIECE_ROWS  # in a stretch
_RANKS = [3, 12, 21]  # in a sorted piece: a standard deviation below the median, the median, and one above
_ENOUGH_ALIKE = 6  # pieces. Some 150 rows show a kind, and asking for more would swap in ordinary tails
_LEAST_BURST = 3  # pieces in a row. Fewer may be a passing extreme, or the step from one mode to another
_LEAST_RADIUS = 2.0  # standard deviations of a row: nearer pieces hold many rows that could be of either
_NEIGHBOURS = 12  # a usual piece has twice enough like it, so that a swap cannot leave it short
_USUAL_SHARE = 0.9  # of the pieces, which leaves room for kinds that make up a twentieth of them
_MARGIN = 1.5  # on the distance to those neighbours, so that an ordinary tail is no kind
_STRETCHES_FOR_A_SWAP = 4  # three quarters of the stretches stay evenly spaced, whatever the sample
_LARGEST = 20.0  # standard deviations. Further out, pieces of one kind need not be near each other
_SCALED_ROWS = 2000  # enough to show the scale of a column
_MOST_WHITENED_COLUMNS = 100  # whitening more would slow a fit
_MOST_VALUES = 1 << 20  # at a time, which bounds the memory
_DECIMALS = 6  # far coarser than the rounding errors, which depend on the CPU


def thinned(values: Floats, rows: Ints, most: int | None) -> Ints:
    """At most `most` of these rows of `values`, or one stretch of them."""
    if most is None or len(rows) <= most:
        return rows
    stretches = np.arange(len(rows)) // _STRETCH_ROWS
    kept = evenly_spaced(int(stretches[-1]) + 1, max(most // _STRETCH_ROWS, 1))
    if len(kept) > 1:
        kept = _with_rare_kinds(_pieces(values, rows), kept)
    return rows[np.isin(stretches, kept)]


def _with_rare_kinds(pieces: Floats, evenly: Ints) -> Ints:
    """While some burst has too few pieces like it among those kept, swap its stretch for the one least needed."""
    owners = np.arange(len(pieces)) // _PIECES
    radius = _radius(pieces[np.isin(owners, evenly)])
    # The noise of many columns would drown a difference in one, so each piece's most unusual value must match too.
    peak_columns = np.abs(pieces - np.median(pieces, axis=0)).round(_DECIMALS).argmax(axis=1)
    peaks = pieces[np.arange(len(pieces)), peak_columns]

    def alike_in(stretch: int) -> Ints:
        """For every piece, how many of this stretch's are like it."""
        own = pieces[owners == stretch]
        same_peak = np.abs(own[:, peak_columns] - peaks).round(_DECIMALS) <= _LEAST_RADIUS
        return np.asarray((same_peak & (_distances(own, pieces) <= radius)).sum(axis=0))

    kept = evenly.copy()
    alike = np.array([alike_in(stretch) for stretch in kept.tolist()])  # kept stretch × piece
    for _ in range(max(len(kept) // _STRETCHES_FOR_A_SWAP, 1)):
        support = alike.sum(axis=0)
        wants = np.bincount(owners, _shortfall(support) * _in_bursts(support < _ENOUGH_ALIKE))
        wants[kept] = 0
        if not wants.any():
            break
        wanted = int(wants.argmax())
        added = alike_in(wanted)
        losses = _shortfall(support + added - alike).sum(axis=1)
        # Of those that can be spared, the nearest goes, so that the spacing stays nearly even.
        spare = np.lexsort([np.abs(kept - wanted), losses, ~np.isin(kept, evenly)])[0]
        kept[spare], alike[spare] = wanted, added
    return kept


def _shortfall(support: Ints) -> Ints:
    """Squared, so that a kind that is missing comes before more of one that is there."""
    return np.maximum(_ENOUGH_ALIKE - support, 0) ** 2


def _in_bursts(marked: Flags) -> Flags:
    """The marked pieces that have enough others next to them."""
    runs = np.cumsum(~marked)
    return np.asarray(marked & (np.bincount(runs, marked)[runs] >= _LEAST_BURST))


def _radius(pieces: Floats) -> float:
    """Within which two pieces count as alike. In many columns, noise alone sets them further apart."""
    some = pieces[evenly_spaced(len(pieces), 1 + _MOST_VALUES // len(pieces))]
    reach = np.sort(_distances(some, pieces), axis=1)[:, _NEIGHBOURS]
    return max(_MARGIN * float(np.quantile(reach, _USUAL_SHARE)), _LEAST_RADIUS)


def _distances(first: Floats, second: Floats) -> Floats:
    squares = np.einsum("pc,pc->p", first, first)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)).round(_DECIMALS))


def _pieces(values: Floats, rows: Ints) -> Floats:
    """For each piece of consecutive rows, every column's level and spread, in units in which the rows are round."""
    columns = values.shape[1]
    some = median_filled(values[rows[evenly_spaced(len(rows), _SCALED_ROWS)]])
    scaling = fit_scaling([some], "whiten" if columns <= _MOST_WHITENED_COLUMNS else "standard")
    by_piece = rows[: len(rows) // _PIECE_ROWS * _PIECE_ROWS].reshape(-1, _PIECE_ROWS)
    blocks = blocks_of(len(by_piece), 1 + _MOST_VALUES // (_PIECE_ROWS * columns))
    return np.vstack([_levels_and_spreads(values[by_piece[block]], scaling) for block in blocks])


def _levels_and_spreads(pieces: Floats, scaling: Scaling) -> Floats:
    """`pieces` is piece × row × column."""
    filled = np.where(np.isnan(pieces), scaling.centre, pieces)
    scaled = scaling.apply(filled.reshape(-1, pieces.shape[2])).reshape(pieces.shape)
    low, median, high = np.sort(scaled, axis=1)[:, _RANKS].swapaxes(0, 1)
    return np.asarray(np.clip(np.hstack([median, (high - low) / 2]), -_LARGEST, _LARGEST))
