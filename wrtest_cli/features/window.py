"""Rows of values, with all that their features may depend on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, stacked
from wrtest_cli.stats.segments import Segments


@dataclass(frozen=True)
class Window:
    """Consecutive rows of one recording after another. A row's features depend on no other recording's rows."""

    values: Floats  # row × column
    ages: Ints  # how many rows of its own recording stand before each row
    recordings: Ints  # each row's, as a place in `baselines`
    baselines: Floats  # recording × reference value; no columns where the features use no baseline

    def __len__(self) -> int:
        return len(self.values)

    @property
    def ages_if_several(self) -> Ints | None:
        """None for one recording, which spares the functions of `stats.windows` a search for starts."""
        return None if self.recordings[0] == self.recordings[-1] else self.ages

    @staticmethod
    def of(values: Floats, recordings: Segments | None = None, baselines: Floats | None = None) -> Window:
        """Without `recordings`, the rows are one."""
        if recordings is None:
            recordings = Segments(np.array([len(values)]))
        if baselines is None:
            baselines = np.zeros((len(recordings), 0))
        return Window(values, recordings.counted_from(0), recordings.owners, baselines)

    @staticmethod
    def joined(parts: Sequence[Window]) -> Window:
        earlier = np.cumsum([0, *(len(part.baselines) for part in parts[:-1])])
        return Window(
            values=stacked([part.values for part in parts]),
            ages=np.concatenate([part.ages for part in parts]),
            recordings=np.concatenate([part.recordings + count for part, count in zip(parts, earlier, strict=True)]),
            baselines=np.vstack([part.baselines for part in parts]),
        )

    def around(self, rows: Ints, memory: int) -> tuple[Window, Ints | slice]:
        """Just these rows, which must rise, each after the `memory` rows before it; and where they then stand."""
        kept: Ints | slice
        places: Ints | slice
        if rows[-1] - rows[0] == len(rows) - 1:  # the usual case needs no copy
            lead = min(memory, int(self.ages[rows[0]]))
            kept = slice(rows[0] - lead, rows[-1] + 1)
            places = slice(lead, None)
        else:
            reach = 1 + np.minimum(self.ages[rows], memory)
            added = Segments(np.minimum(reach, np.diff(rows, prepend=-1)))
            kept = added.counted_from(rows + 1 - added.sizes)
            places = added.lasts
        ages = self.ages[kept]
        ages = np.minimum(ages, np.arange(len(ages)))
        return Window(self.values[kept], ages, self.recordings[kept], self.baselines), places


def in_parts(rows: Ints, memory: int, size: int) -> list[Ints]:
    """Rising rows, cut so that the window around each part holds about `size` rows."""
    if len(rows) * (1 + memory) <= size:
        return [rows]
    needed = np.cumsum(np.minimum(np.diff(rows, prepend=rows[0] - 1), 1 + memory))
    cuts = np.searchsorted(needed, np.arange(size, needed[-1], size), side="right")
    return [part for part in np.split(rows, cuts) if len(part)]
