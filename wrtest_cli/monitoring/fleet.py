"""The tracks of one log: one for each machine, or just one where no column names them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Ints
from wrtest_cli.monitoring.places import Place, Places
from wrtest_cli.monitoring.track import Track
from wrtest_cli.schema.chunk import Chunk
from wrtest_cli.stats.segments import Segments


@dataclass(frozen=True)
class TrackedRows:
    """A chunk whose rows have found their tracks. Whatever works on it numbers the rows in track order."""

    chunk: Chunk
    tracks: list[Track]  # one for each of its segments
    positions: Ints  # of each row, in its own track
    first_turn: int  # how many rows of the whole fleet came before

    def __len__(self) -> int:
        return len(self.chunk)

    @property
    def segments(self) -> Segments:
        return self.chunk.segments

    @cached_property
    def in_table_order(self) -> Places:
        chunk = self.chunk
        return Places(
            file=chunk.file,
            positions=chunk.in_table_order(self.positions),
            rows=chunk.first_row + np.arange(len(chunk)),
            times=chunk.times,
            tracks=chunk.in_table_order(self.segments.owners),
            groups=[track.name for track in self.tracks],
        )

    def places(self, rows: Ints) -> list[Place]:
        return list(self.in_table_order.take(self.chunk.order[rows]))


@dataclass
class Fleet:
    tracks: dict[str, Track] = field(default_factory=dict)  # by the key of their group
    rows: int = 0  # that have gone by, in all of them
    # What an earlier run remembered while it did not tell machines apart. If the log is of one, it is that one's.
    unclaimed: Track | None = None

    @property
    def all_tracks(self) -> list[Track]:
        return [*self.tracks.values(), *([self.unclaimed] if self.unclaimed else [])]

    def regrouped(self) -> Fleet:
        """For another group column. The track of a single machine may still be claimed; several would be misplaced."""
        tracks = self.all_tracks
        return Fleet(rows=self.rows, unclaimed=tracks[0] if len(tracks) == 1 else None)

    def assign(self, chunk: Chunk) -> TrackedRows:
        """Hand each row to its machine's track, which is begun if it is new."""
        if self.unclaimed:
            self._pass_on(self.unclaimed, chunk)
        tracks = []
        earlier_rows = []
        for group, rows in zip(chunk.recordings, chunk.segments.sizes.tolist(), strict=True):
            if group.key not in self.tracks:
                self.tracks[group.key] = Track(group.name)
            track = self.tracks[group.key]
            tracks.append(track)
            earlier_rows.append(track.position)
            track.position += rows
        self.rows += len(chunk)
        return TrackedRows(chunk, tracks, chunk.segments.counted_from(np.array(earlier_rows)), self.rows - len(chunk))

    def _pass_on(self, track: Track, chunk: Chunk) -> None:
        """A blend of several machines is no one's past."""
        heirs = [group for group in chunk.groups if group.key or chunk.group_numbers is None]
        if len(heirs) == 1:
            track.name = heirs[0].name
            self.tracks[heirs[0].key] = track
        if heirs:
            self.unclaimed = None
