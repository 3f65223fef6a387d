"""Several series laid end to end, so that one array operation serves them all and none reaches into the next."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wrtest_cli.arrays import Flags, Ints, last_index


@dataclass(frozen=True)
class Segments:
    """Rows are numbered through all the segments. Only `spread` and `counted_from` allow a segment of no rows."""

    sizes: Ints

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[slice]:
        return map(slice, self.starts.tolist(), self.stops.tolist(), strict=True)

    @cached_property
    def stops(self) -> Ints:
        return np.cumsum(self.sizes)

    @cached_property
    def starts(self) -> Ints:
        return self.stops - self.sizes

    @cached_property
    def lasts(self) -> Ints:
        return self.stops - 1

    @cached_property
    def owners(self) -> Ints:
        """Each row's segment."""
        return self.spread(np.arange(len(self)))

    def spread[Kind: np.generic](self, by_segment: NDArray[Kind]) -> NDArray[Kind]:
        """Each segment's entry, for every row of it."""
        return np.repeat(by_segment, self.sizes, axis=0)

    def counted_from(self, firsts: Ints | int) -> Ints:
        """Each segment counts up from its own first number."""
        shifts = self.spread(firsts - self.starts)
        return shifts + np.arange(len(shifts))

    def first_marked(self, marks: Flags) -> Ints:
        """For each segment, its first marked row, or −1."""
        marked = np.append(np.flatnonzero(marks), len(marks))
        first = marked[np.searchsorted(marked, self.starts)]
        return np.where(first < self.stops, first, -1)

    def last_marked(self, marks: Flags) -> Ints:
        """For each row, the latest marked row of its segment up to it, or −1. Each column is taken by itself."""
        latest = last_index(marks)
        if len(self) > 1:
            latest[(self.spread(self.starts) > latest.T).T] = -1
        return latest

    def cumsum(self, values: NDArray[Any]) -> Ints:
        """Of whole numbers, whose sums do not depend on what came before."""
        sums: Ints = np.cumsum(values, axis=0)
        if len(self) > 1:
            sums -= self.spread(sums[self.starts] - values[self.starts])
        return sums
