"""What the tests say of some rows, and the decisions that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.scan.excess import Layout

UNKNOWN = "unknown"  # the decision for a fault that was not taught. Its number follows those of the hypotheses
_LOWEST_GUARD_SCORE = -20.0
_HIGHEST_GUARD_SCORE = 3.0
_GUARD_DECIMALS = 5  # far coarser than the rounding errors, which differ with the number of rows scored together
GUARD_STEP = 10.0**-_GUARD_DECIMALS


def pairs_of(hypotheses: int) -> list[tuple[int, int]]:
    """The order of pairs everywhere. The null's come first."""
    return list(combinations(range(hypotheses), 2))


def guard_score(unlikeness: Floats) -> Floats:
    """Like every score, it is positive where it speaks for the null."""
    bounded = np.clip(unlikeness, np.exp(-_HIGHEST_GUARD_SCORE), np.exp(-_LOWEST_GUARD_SCORE))
    return np.asarray(-np.log(bounded).round(_GUARD_DECIMALS) + 0.0)


@dataclass(frozen=True)
class Scores:
    """One entry for each row, NaN where it had no score."""

    pairs: Floats  # row × pair: φ
    lows: Floats  # row × fault: the null's pairs again, but for a novel row the low ends of their bands
    guard: Floats
    novel: Flags
    # Where the rows were scanned:
    excess: Singles | None = None  # line × row, as `scan.excess.Layout` has it
    heard: Floats | None = None  # row × fault: what its CUSUM adds up

    def __len__(self) -> int:
        return len(self.novel)

    def __getitem__(self, chosen: Ints | Flags | slice) -> Scores:
        scores = Scores(self.pairs[chosen], self.lows[chosen], self.guard[chosen], self.novel[chosen])
        if self.excess is None or self.heard is None:
            return scores
        return replace(scores, excess=self.excess[:, chosen], heard=self.heard[chosen])

    @property
    def faults(self) -> int:
        return int(self.lows.shape[1])

    @property
    def null(self) -> Floats:
        """The score that users see: the least of the null's pairwise scores or, with no taught fault, the guard's."""
        return np.asarray(self.pairs[:, : self.faults].min(axis=1)) if self.faults else self.guard

    def put(self, chosen: Ints | Flags | slice, scores: Scores) -> None:
        self.pairs[chosen] = scores.pairs
        self.lows[chosen] = scores.lows
        self.guard[chosen] = scores.guard
        self.novel[chosen] = scores.novel

    def placed_at(self, chosen: Flags) -> Scores:
        """Among rows of which the others have no score."""
        if chosen.all():
            return self
        scores = Scores.blank(len(chosen), self.faults + 1)
        scores.put(chosen, self)
        if self.excess is None or self.heard is None:
            return scores
        excess, heard = Layout.of(self.excess).blank(len(chosen)), np.zeros((len(chosen), self.faults))
        excess[:, chosen], heard[chosen] = self.excess, self.heard
        return replace(scores, excess=excess, heard=heard)

    @staticmethod
    def of_excess(highest: Floats) -> Scores:
        """Where a scan stands in for the guard."""
        return replace(Scores.blank(len(highest), 1), guard=guard_score(highest), novel=highest > 1)

    @staticmethod
    def blank(rows: int, hypotheses: int) -> Scores:
        return Scores(
            pairs=np.full((rows, len(pairs_of(hypotheses))), np.nan),
            lows=np.full((rows, hypotheses - 1), np.nan),
            guard=np.full(rows, np.nan),
            novel=np.zeros(rows, bool),
        )

    @staticmethod
    def joined(parts: Sequence[Scores]) -> Scores:
        if len(parts) == 1:
            return parts[0]
        excess = [part.excess for part in parts if part.excess is not None]
        heard = [part.heard for part in parts if part.heard is not None]
        return Scores(
            np.concatenate([part.pairs for part in parts]),
            np.concatenate([part.lows for part in parts]),
            np.concatenate([part.guard for part in parts]),
            np.concatenate([part.novel for part in parts]),
            np.hstack(excess) if excess else None,
            np.vstack(heard) if heard else None,
        )


def margins(pairs: Floats, hypotheses: int) -> Floats:
    """Hypothesis × row: its worst score against any other. The largest wins."""
    found = np.full((hypotheses, len(pairs)), np.inf)
    for score, (first, second) in zip(pairs.T, pairs_of(hypotheses), strict=True):
        found[first] = np.minimum(found[first], score)
        found[second] = np.minimum(found[second], -score)
    return found


def likeliest_fault(pairs: Floats, faults: int) -> Ints:
    """The decision among the taught faults alone."""
    if faults < 2:
        return np.ones(len(pairs), np.int64)
    return np.asarray(1 + margins(pairs[:, faults:], faults).argmax(axis=0))
