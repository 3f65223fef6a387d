"""Names for the array types that pass between layers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type Texts = NDArray[Any]


def sum_by(index: Ints, values: Floats, size: int = 0) -> Floats:
    return np.bincount(index, values, size).astype(np.float64, copy=False)


def evenly_spaced(total: int, most: int) -> Ints:
    """Up to `most` indices spread over range(total): a subsample that needs no seed."""
    count = min(total, most)
    return (2 * np.arange(count) + 1) * total // max(2 * count, 1)


def stacked(parts: Sequence[Floats]) -> Floats:
    """Like `vstack`, but a single part is not copied."""
    return parts[0] if len(parts) == 1 else np.vstack(parts)


def runs_of(values: NDArray[Any]) -> list[slice]:
    """The stretches over which `values` stays the same."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return [slice(start, stop) for start, stop in pairwise(edges) if stop > start]


def last_index(marks: Flags) -> Ints:
    """For each place along the first axis, the latest marked place up to it, or −1."""
    places = np.arange(len(marks)).reshape(-1, *[1] * (marks.ndim - 1))
    return np.maximum.accumulate(np.where(marks, places, -1), axis=0)


def observed_mean(rows: Floats) -> Floats:
    """Each column's mean without its gaps; NaN for a column of nothing but gaps."""
    observed = ~np.isnan(rows)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(observed, rows, 0).sum(axis=0) / observed.sum(axis=0))


def order_by_content(rows: Floats) -> Ints:
    """By a smooth key that no order of the columns changes. It is rounded, since its last digit depends on the CPU."""
    return np.argsort(np.arcsinh(rows + 0.3).sum(axis=1).round(9), kind="stable")


def distinct_rows(rows: Floats) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, and which of them each row is."""
    whole_rows = np.ascontiguousarray(rows + 0.0).view(f"V{8 * rows.shape[1]}").ravel()  # + 0.0 turns −0 into 0
    _, first, inverse = np.unique(whole_rows, return_index=True, return_inverse=True)
    return first, inverse
