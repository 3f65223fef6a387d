"""Columns that give the label away, and would make every figure too good."""

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints

_LEAST_ROWS = 10  # with fewer, it can be chance
_MOST_CODES = 32
_LEAST_TOTAL_ROWS = 30
_LEAST_RISING_SHARE = 0.1  # of a total's steps: a slow meter stands still between its ticks
_MOST_STRETCHES = 0.02  # for each row


def _is_enough(owners: Ints) -> bool:
    sizes = np.bincount(owners)
    return len(sizes) > 1 and len(owners) >= _LEAST_ROWS and int(sizes.min()) >= 2


def leaked_labels(values: Floats, owners: Ints) -> Flags:
    """Columns with one value on every null row, and on no other: there, one value or a few whole codes."""
    leaked = np.zeros(values.shape[1], bool)
    if values.shape[1] < 2 or not _is_enough(owners):
        return leaked
    faulty = owners > 0
    is_usual = values == values[faulty.argmin()]
    for column in np.flatnonzero((is_usual != faulty[:, None]).all(axis=0)):
        codes = np.unique(values[faulty, column])
        few = len(codes) <= min(_MOST_CODES, faulty.sum() / 2) and (codes == np.round(codes)).all()
        leaked[column] = few or len(codes) <= owners.max()
    return leaked


def names_the_sample(levels: Ints, owners: Ints, files: Ints) -> bool:
    """Whether a column of text only says which sample or file its row is from. −1 among `levels` is a gap."""
    known = levels >= 0
    if _is_enough(owners) and not np.isin(levels[known & (owners == 0)], levels[known & (owners > 0)]).any():
        return True
    pairings = len(np.unique(levels[known] * (files.max() + 1) + files[known]))
    return len(owners) >= _LEAST_ROWS and 1 < pairings == len(np.unique(levels[known])) == len(np.unique(files))


def running_totals(values: Floats, owners: Ints, files: Ints) -> Flags:
    """Columns that only rise within each file, and of which each sample covers a stretch of its own."""
    totals = np.zeros(values.shape[1], bool)
    if len(values) < _LEAST_TOTAL_ROWS:
        return totals
    same_file = files[1:] == files[:-1]
    opening = np.diff(values[:_LEAST_TOTAL_ROWS], axis=0)[same_file[: _LEAST_TOTAL_ROWS - 1]]
    for column in np.flatnonzero(~(opening < 0).any(axis=0)):
        known = ~np.isnan(values[:, column])
        series = values[known, column]
        steps = np.diff(series)[np.diff(files[known]) == 0]
        if (
            len(steps)
            and (steps >= 0).all()
            and np.sum(steps > 0) >= max(_LEAST_ROWS, _LEAST_RISING_SHARE * len(steps))
        ):
            switches = np.count_nonzero(np.diff(owners[known][np.argsort(series, kind="stable")]))
            totals[column] = switches <= max(int(owners.max()), int(files.max()), _MOST_STRETCHES * len(series))
    return totals
