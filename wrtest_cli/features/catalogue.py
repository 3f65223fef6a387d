"""What each feature is, in the user's terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints


@dataclass(frozen=True)
class Catalogue:
    """One entry for each feature."""

    columns: Ints  # the column that it speaks of
    aspects: list[str]  # such as "fast oscillation"; empty for the column's own value
    fixed_spreads: Floats  # its unit where that is not learnt from the samples, as for a flag; else 0
    subsets: Sequence[Ints] = ()  # see `scopes`

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def scopes(self) -> Sequence[Ints]:
        """Subsets of the features for the guide to weigh against each other. The last suits a new recording best."""
        return self.subsets or [np.arange(len(self))]

    def take(self, chosen: Ints) -> Catalogue:
        return Catalogue(self.columns[chosen], [self.aspects[at] for at in chosen], self.fixed_spreads[chosen])

    @staticmethod
    def joined(parts: Sequence[Catalogue]) -> Catalogue:
        return Catalogue(
            np.concatenate([part.columns for part in parts]),
            [aspect for part in parts for aspect in part.aspects],
            np.concatenate([part.fixed_spreads for part in parts]),
        )
