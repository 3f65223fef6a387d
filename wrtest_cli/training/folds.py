"""Contiguous folds, with a gap on each side so that no held-out row has a near twin in training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.stats.dependence import row_memory

DEFAULT_FOLDS = 5
LEAST_ROWS = 3  # a smaller sample stays whole in every fold's training rows
_SCARCE_ROWS = 128  # with so few, losing a whole fold overstates the error, so each is held out in two halves


@dataclass(frozen=True)
class Fold:
    """For each sample, which rows are held out and which may be trained on."""

    held: tuple[Flags, ...]
    train: tuple[Flags, ...]


def fold_gaps(samples: Sequence[Floats], lags: int) -> list[int]:
    """Windows that share a row are always kept apart; so are rows within the sample's memory, up to a tenth of it."""
    memories = [row_memory(rows) for rows in samples]
    return [
        lags - 1 + min(round(1.5 * (memory - 1)), len(rows) // 10)
        for rows, memory in zip(samples, memories, strict=True)
    ]


def contiguous_folds(sizes: Sequence[int], gaps: Sequence[int], count: int) -> list[Fold]:
    if sum(sizes) <= _SCARCE_ROWS and count <= DEFAULT_FOLDS:
        count *= 2
    by_sample = [_split(size, gap, count) for size, gap in zip(sizes, gaps, strict=True)]
    folds = [
        Fold(tuple(split[k][0] for split in by_sample), tuple(split[k][1] for split in by_sample)) for k in range(count)
    ]
    return [fold for fold in folds if any(held.any() for held in fold.held)]


def _split(size: int, gap: int, count: int) -> list[tuple[Flags, Flags]]:
    rows, split = np.arange(size), []
    for fold in range(count):
        held = rows * count // size == fold
        inside = rows[held]
        split.append((held, (rows < inside[0] - gap) | (rows > inside[-1] + gap) if len(inside) else ~held))
    if size < LEAST_ROWS or not all(train.any() for _, train in split):
        return [(np.zeros(size, bool), np.ones(size, bool))] * count
    return split
