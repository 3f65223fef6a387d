"""The few rows behind each alarm, kept so that it can be explained however the stream was cut."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.monitors.verdicts import Stretch, Verdicts

_MOST_WITNESSES = 32
_MOST_VALUES = 1000  # they are stored with the state, which must stay small


@dataclass(frozen=True)
class Witnesses:
    """One entry for each row."""

    positions: Ints
    scores: Floats
    values: Floats
    clues: Floats  # its features or, under a guard with a memory, that guard's blame

    def __getitem__(self, chosen: Ints | Flags) -> Witnesses:
        return Witnesses(self.positions[chosen], self.scores[chosen], self.values[chosen], self.clues[chosen])

    def followed_by(self, other: Witnesses) -> Witnesses:
        return Witnesses(
            np.concatenate([self.positions, other.positions]),
            np.concatenate([self.scores, other.scores]),
            np.vstack([self.values, other.values]),
            np.vstack([self.clues, other.clues]),
        )

    @staticmethod
    def none(columns: int, features: int) -> Witnesses:
        return Witnesses(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, columns)), np.zeros((0, features)))


@dataclass(frozen=True)
class Cases:
    """The witnesses of one alarm after another. An alarm's last witness is its most telling."""

    witnesses: Witnesses
    counts: Ints


class WitnessPicker:
    """A CUSUM's alarm rests on its latest rows, and a batch's on its lowest scores."""

    def __init__(self, lowest: bool, kept: Witnesses) -> None:
        self.kept = kept
        self._lowest = lowest
        self._most = min(_MOST_WITNESSES, 1 + _MOST_VALUES // kept.clues.shape[1])

    def update(
        self,
        stretch: Stretch,
        look_up: Callable[[Ints], tuple[Floats, Floats]],
        verdicts: Verdicts | None,
        open_since: int | None,
    ) -> Cases | None:
        """`look_up` gives the values and clues of some rows of the stretch."""
        score = stretch.scores.null
        scored = np.flatnonzero(~np.isnan(score))
        positions = np.concatenate([self.kept.positions, stretch.position + scored])
        scores = np.concatenate([self.kept.scores, score[scored]])
        behind_alarms, counts = self._behind(verdicts, positions, scores)
        still_open = (
            self._between(positions, scores, open_since, positions[-1])
            if open_since is not None and len(positions)
            else scored[:0]
        )
        needed = np.unique(np.concatenate([behind_alarms, still_open]))
        earlier = len(self.kept.positions)
        pool = self.kept[needed[needed < earlier]]
        if len(new := needed[needed >= earlier]):
            pool = pool.followed_by(Witnesses(positions[new], scores[new], *look_up(scored[new - earlier])))
        self.kept = pool[np.searchsorted(needed, np.sort(still_open))]
        return Cases(pool[np.searchsorted(needed, behind_alarms)], counts) if len(counts) else None

    def finish(self, verdicts: Verdicts) -> Cases | None:
        """For alarms that rest on kept rows alone."""
        chosen, counts = self._behind(verdicts, self.kept.positions, self.kept.scores)
        return Cases(self.kept[chosen], counts) if len(counts) else None

    def _behind(self, verdicts: Verdicts | None, positions: Ints, scores: Floats) -> tuple[Ints, Ints]:
        if verdicts is None or not len(verdicts.alarms) or not len(positions):
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        lasts = verdicts.position[verdicts.alarms.entries]
        if verdicts.alarms.began is None:
            return np.searchsorted(positions, lasts), np.ones(len(lasts), np.int64)
        spans = zip(verdicts.alarms.began, lasts.tolist(), strict=True)
        chosen = [self._between(positions, scores, began.position, last) for began, last in spans]
        return np.concatenate(chosen), np.array(list(map(len, chosen)))

    def _between(self, positions: Ints, scores: Floats, first: int, last: int) -> Ints:
        start, stop = np.searchsorted(positions, [first, last + 1])
        start = min(start, max(stop - 1, 0))
        if not self._lowest:
            return np.arange(max(start, stop - self._most), max(stop, 1))
        return np.asarray(start + np.argsort(scores[start : max(stop, 1)], kind="stable")[: self._most][::-1])
