"""Where a row is: in its track, in its file, and in time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import NamedTuple

from wrtest_cli.arrays import Ints, Texts


class Place(NamedTuple):
    """A chart looks at the position alone, and hands the rest back as it got it."""

    position: int  # among the rows of its track, from 0
    file: str
    row: int
    time: str
    group: str = ""  # the machine, where a column names it

    def spelled(self) -> str:
        return f"{self.file} row {self.row}" + f" ({self.time})" * bool(self.time)


@dataclass(frozen=True)
class Places:
    """The places of many rows of one file, as columns."""

    file: str
    positions: Ints
    rows: Ints
    times: Texts | None
    tracks: Ints  # each row's, as a place in `groups`
    groups: Sequence[str]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Place]:
        times = repeat("") if self.times is None else map(str.strip, self.times)
        groups = map(self.groups.__getitem__, self.tracks.tolist())
        return map(Place, self.positions.tolist(), repeat(self.file), self.rows.tolist(), times, groups, strict=False)

    def take(self, chosen: Ints) -> Places:
        return replace(
            self,
            positions=self.positions[chosen],
            rows=self.rows[chosen],
            times=None if self.times is None else self.times[chosen],
            tracks=self.tracks[chosen],
        )
