"""Every kind of guide, fitted to the same rows of two samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, evenly_spaced
from wrtest_cli.guides.blend import Blend, Part, Squash, fit_squash, in_scope
from wrtest_cli.guides.protocol import Candidates, Learner
from wrtest_cli.guides.ridge import fit_regressions
from wrtest_cli.guides.trees import grow_trees

LEARNERS: tuple[Learner, ...] = (fit_regressions, grow_trees)
_ROWS = (200, 2500)  # of each sample; bounds the cost of fitting
_MOST_VALUES = 1e6


@dataclass(frozen=True)
class Field:
    """The candidates of every learner on every scope, numbered in one run."""

    squash: Squash
    entries: list[tuple[Ints, Candidates]]

    @property
    def head_starts(self) -> Floats:
        return np.concatenate([candidates.head_starts for _, candidates in self.entries])

    def predict(self, rows: Floats) -> Floats:
        """Row × candidate."""
        squashed = self.squash.apply(rows)
        return np.hstack([candidates.predict(in_scope(squashed, scope)) for scope, candidates in self.entries])

    def blended(self, shares: Floats, offset: float, hinge_unit: float) -> Blend:
        ends = np.cumsum([len(candidates.head_starts) for _, candidates in self.entries])
        parts = [
            Part(scope, candidates.blended(own))
            for (scope, candidates), own in zip(self.entries, np.split(shares, ends[:-1]), strict=True)
            if own.any()
        ]
        return Blend(self.squash, tuple(parts), offset, hinge_unit)


def fit_field(
    first: Floats, second: Floats, scopes: Sequence[Ints], fixed_spreads: Floats, learners: Sequence[Learner] = LEARNERS
) -> Field:
    most = int(np.clip(_MOST_VALUES / first.shape[1], *_ROWS))
    samples = [rows[evenly_spaced(len(rows), most)] for rows in (first, second)]
    squash = fit_squash(samples[0], samples[1], fixed_spreads)
    first, second = map(squash.apply, samples)
    entries = [
        (scope, learn(in_scope(first, scope), in_scope(second, scope))) for scope in scopes for learn in learners
    ]
    return Field(squash, entries)
