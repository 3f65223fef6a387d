"""Operating modes: groups of normal rows with nothing between them. A level is measured from the nearest one."""

from collections.abc import Iterator

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints

LEAST_MODE_ROWS = 8  # fewer are a glitch
_MOST_MODES = 32  # every row is compared with each
_VALLEY = 0.25  # its width, as a share of the way from one mode to the other
_MOST_IN_VALLEY = 0.1  # of the smaller mode's rows. Two equal Gaussians leave fewer from 4.6 deviations apart
_MOST_ROWS_TO_CROSS = 2  # a column that wanders may leave a valley too, but takes many rows to cross it
_LEAST_STEPS_APART = 4  # of a column's resolution: neighbouring whole numbers are no modes
_TRIED_COLUMNS = 8
_ROUNDS = 6  # of 2-means


def find_modes(rows: Floats, resolution: Floats) -> Floats:
    """Mode × feature: the centres. The rows are standardised, consecutive, and without gaps."""
    pending = [np.arange(len(rows))]
    settled: list[Ints] = []
    while pending:
        members = pending.pop(0)
        has_room = len(pending) + len(settled) + 2 <= _MOST_MODES
        side = _split(rows[members], resolution) if has_room else None
        if side is None:
            settled.append(members)
        else:
            pending += [members[side], members[~side]]
    return np.array([rows[members].mean(axis=0) for members in settled])


def from_nearest(rows: Floats, centres: Floats) -> Floats:
    """Each row less the centre of its mode. A gap has no say in which that is."""
    if len(centres) == 1:
        return np.asarray(rows - centres[0]) if centres.any() else rows
    gaps = np.isnan(rows)
    if gaps.any():
        nearness = np.where(gaps, 0, rows) @ centres.T - ~gaps @ (centres.T**2 / 2)
    else:
        nearness = rows @ centres.T - (centres**2).sum(axis=1) / 2
    return np.asarray(rows - centres.T[:, nearness.argmax(axis=1)].T)


def _split(rows: Floats, resolution: Floats) -> Flags | None:
    """The rows on one side of a valley, if there is one."""
    for direction in _directions(rows) if len(rows) >= 2 * LEAST_MODE_ROWS else ():
        places = (rows @ direction).round(9)
        side = _two_means(places[:, None], places.min(keepdims=True), places.max(keepdims=True))
        smaller = min(side.sum(), len(side) - side.sum())
        if smaller < LEAST_MODE_ROWS:
            continue
        low, high = places[~side].mean(), places[side].mean()
        in_valley = np.sum(np.abs(places - (low + high) / 2) < _VALLEY / 2 * (high - low))
        crossings = np.sum(side[1:] != side[:-1])
        is_empty = in_valley <= min(_MOST_IN_VALLEY * smaller, _MOST_ROWS_TO_CROSS * crossings)
        if is_empty and high - low >= _LEAST_STEPS_APART * np.linalg.norm(direction * resolution):
            return side
    return None


def _directions(rows: Floats) -> Iterator[Floats]:
    """Towards the furthest rows, which finds a rare mode; then along the columns that are least like one hump."""
    offsets = rows - rows.mean(axis=0)
    furthest = offsets[np.argsort(-(offsets**2).sum(axis=1).round(9), kind="stable")[LEAST_MODE_ROWS // 2]]
    side = _two_means(offsets, 0 * furthest, furthest)
    if side.any() and not side.all():
        first, second = _means(offsets, side)
        yield second - first
    squares = offsets * offsets
    variance = squares.mean(axis=0)
    varying = np.flatnonzero(variance > 1e-12)
    skewness = (squares * offsets).mean(axis=0)[varying] / variance[varying] ** 1.5
    kurtosis = (squares * squares).mean(axis=0)[varying] / variance[varying] ** 2
    bimodality = ((skewness**2 + 1) / kurtosis).round(9)  # Sarle's coefficient
    for column in varying[np.argsort(-bimodality, kind="stable")[:_TRIED_COLUMNS]]:
        yield (np.arange(rows.shape[1]) == column).astype(float)


def _two_means(rows: Floats, first: Floats, second: Floats) -> Flags:
    """Which rows end nearer the second centre."""
    side = np.zeros(len(rows), bool)
    for _ in range(_ROUNDS):
        side = rows @ (second - first) > (second @ second - first @ first) / 2
        if side.all() or not side.any():
            break
        first, second = _means(rows, side)
    return side


def _means(rows: Floats, side: Flags) -> tuple[Floats, Floats]:
    """Of the other rows, and of those on this side."""
    return ~side @ rows / np.sum(~side), side @ rows / np.sum(side)
