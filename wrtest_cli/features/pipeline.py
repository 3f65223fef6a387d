"""From consecutive rows of values to features: encode, look back, and compare with the recording's own start."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, observed_mean
from wrtest_cli.features.catalogue import Catalogue
from wrtest_cli.features.context import Context
from wrtest_cli.features.encoding import Encoding
from wrtest_cli.features.gaps import without_extremes
from wrtest_cli.parallel import blocks_of
from wrtest_cli.stats.outliers import LARGEST

_DESCRIBED_ROWS = 4096  # at a time


@dataclass(frozen=True)
class Features:
    """With a baseline, the plain features are followed by each measurement's difference from it."""

    encoding: Encoding
    context: Context
    baseline_rows: int = 0

    @property
    def memory(self) -> int:
        return self.context.memory

    @property
    def needs_order(self) -> bool:
        return bool(self.memory or self.baseline_rows)

    @property
    def options(self) -> dict[str, int | None]:
        """As a user would ask for these features."""
        return {"lags": 1, "span": None, **self.context.options, "baseline": self.baseline_rows or None}

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue.joined([self._plain, self._plain.take(self._compared)])

    @cached_property
    def scopes(self) -> list[Ints]:
        """Subsets of the features for the guide to weigh against each other. The last suits a new recording best."""
        plain = self.context.scopes(self.encoding.catalogue)
        if not len(self._compared):
            return plain
        relative = np.arange(len(self._plain))
        relative[self._compared] = len(self._plain) + np.arange(len(self._compared))
        return plain + [relative[scope] for scope in plain]

    def describe(self, values: Floats, baseline: Floats | None = None) -> tuple[Floats, Flags]:
        """Row × feature, with NaN for gaps; and which rows can be scored."""
        gaps = np.isnan(values)
        present = np.asarray(~gaps.all(axis=1)) if gaps.any() else np.ones(len(values), bool)
        plain, scored = self.context.describe(self.encoding.encode(values), present)
        if baseline is None:
            return plain, scored
        return np.hstack([plain, np.clip(plain[:, self._compared], -LARGEST, LARGEST) - baseline]), scored

    def describe_rows(self, values: Floats, baseline: Floats | None, rows: Ints) -> tuple[Floats, Flags]:
        """`describe` for some rows, each of which has a whole window. Only the stretches that hold them are read."""
        if not self.memory:
            return self.describe(values[rows], baseline)
        described = []
        scored = []
        for stretch in np.split(rows, np.flatnonzero(np.diff(rows) > self.memory) + 1):
            for block in blocks_of(len(stretch), _DESCRIBED_ROWS):
                start = stretch[block][0] - self.memory
                found = self.describe(values[start : stretch[block][-1] + 1], baseline)
                described.append(found[0][stretch[block] - start])
                scored.append(found[1][stretch[block] - start])
        return np.vstack(described), np.concatenate(scored)

    def baseline(self, first_rows: Floats) -> Floats | None:
        """What `describe` compares a recording with, from its first `baseline_rows` rows of values."""
        if not self.baseline_rows:
            return None
        plain, scored = self.describe(first_rows)
        return observed_mean(without_extremes([plain[scored][:, self._compared]])[0])

    @cached_property
    def _plain(self) -> Catalogue:
        return self.context.catalogue(self.encoding.catalogue)

    @cached_property
    def _compared(self) -> Ints:
        measurements = self.encoding.catalogue.columns[self.encoding.signals]
        return np.flatnonzero(np.isin(self._plain.columns, measurements) & bool(self.baseline_rows))
