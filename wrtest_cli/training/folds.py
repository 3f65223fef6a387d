"""Folds that flatter no detector: whole recordings where there are several, and else stretches with a gap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints

DEFAULT_FOLDS = 5
LEAST_ROWS = 3  # a smaller sample stays whole in every fold's training rows
_SCARCE_ROWS = 128  # with so few, losing a whole fold overstates the error, so each is held out in two halves

type Subset = tuple[Flags, ...]  # some rows of each sample


@dataclass(frozen=True)
class Fold:
    held: Subset
    train: Subset


@dataclass(frozen=True)
class Splitter:
    """For each sample: its rows' recordings, and how many rows must lie between a held-out row and a training row."""

    groups: Sequence[Ints]
    gaps: Sequence[int]

    def of(self, *samples: int) -> Splitter:
        return Splitter([self.groups[k] for k in samples], [self.gaps[k] for k in samples])

    def folds(self, count: int) -> list[Fold]:
        return self.by_recording(count) or self.contiguous(count)

    def by_recording(self, count: int) -> list[Fold]:
        """None at all unless every fold leaves some recording of each sample to train on."""
        recordings = np.unique(np.concatenate(self.groups))
        holds = np.array([np.isin(recordings, own) for own in self.groups])
        dealt = recordings[np.lexsort(holds)]  # alike recordings in turn, so that each fold gets some of each kind
        held = [
            tuple(np.isin(own, dealt[fold::count]) for own in self.groups) for fold in range(min(count, len(dealt)))
        ]
        if any(own.all() for fold in held for own in fold):
            return []
        return [Fold(fold, tuple(~own for own in fold)) for fold in held]

    def contiguous(self, count: int) -> list[Fold]:
        sizes = list(map(len, self.groups))
        if sum(sizes) <= _SCARCE_ROWS and count <= DEFAULT_FOLDS:
            count *= 2
        by_sample = [_stretches(size, gap, count) for size, gap in zip(sizes, self.gaps, strict=True)]
        folds = [Fold(*zip(*splits, strict=True)) for splits in zip(*by_sample, strict=True)]
        return [fold for fold in folds if any(held.any() for held in fold.held)]


def fold_gap(rows: int, shared_rows: int, correlation_time: float) -> int:
    """Windows that share a row are always kept apart; so are rows that are alike, up to a tenth of the sample."""
    return shared_rows + min(round(1.5 * (correlation_time - 1)), rows // 10)


def _stretches(size: int, gap: int, count: int) -> list[tuple[Flags, Flags]]:
    """For each fold, the rows held out and those to train on."""
    rows = np.arange(size)
    splits = []
    for fold in range(count):
        held = rows * count // size == fold
        inside = rows[held]
        splits.append((held, (rows < inside[0] - gap) | (rows > inside[-1] + gap) if len(inside) else ~held))
    if size < LEAST_ROWS or not all(train.any() for _, train in splits):
        return [(np.zeros(size, bool), np.ones(size, bool))] * count
    return splits


def rows_in(samples: Sequence[Floats], subset: Subset) -> list[Floats]:
    return [rows[chosen] for rows, chosen in zip(samples, subset, strict=True)]
