"""Compare each recording with its own first rows."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Floats, Ints, observed_mean
from wrtest_cli.features.catalogue import Catalogue
from wrtest_cli.features.gaps import without_extremes
from wrtest_cli.features.step import Described, Step
from wrtest_cli.features.window import Window
from wrtest_cli.stats.outliers import LARGEST


@dataclass(frozen=True)
class Baseline(Step):
    """The plain features are followed by the differences of some from their means over the first `length` rows."""

    length: int
    compared: Ints

    @property
    def warm_up(self) -> int:
        return self.length

    @property
    def options(self) -> dict[str, int]:
        return {"baseline": self.length}

    def catalogue(self, before: Catalogue) -> Catalogue:
        relative = np.arange(len(before))
        relative[self.compared] = len(before) + np.arange(len(self.compared))
        scopes = [*before.scopes, *(relative[scope] for scope in before.scopes)]
        return replace(Catalogue.joined([before, before.take(self.compared)]), subsets=scopes)

    def apply(self, before: Described, window: Window) -> Described:
        differences = np.clip(before.features[:, self.compared], -LARGEST, LARGEST)
        differences -= window.baselines[window.recordings]
        return Described(np.hstack([before.features, differences]), before.scorable)

    def baselines(self, first_rows: Floats) -> Floats:
        side_by_side = np.hstack(list(first_rows[:, :, self.compared]))
        return observed_mean(without_extremes([side_by_side])[0]).reshape(len(first_rows), -1)

    def baselines_behind(self, features: Floats) -> Floats:
        return features[:, self.compared] - features[:, features.shape[1] - len(self.compared) :]


def fit_baseline(length: int, before: Catalogue, measurements: Ints) -> Baseline:
    """Only the features of these columns are compared."""
    return Baseline(length, np.flatnonzero(np.isin(before.columns, measurements)))
