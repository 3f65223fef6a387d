"""From rows of values to features: encode them, then take them through a list of fitted steps."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Floats, Ints, stacked
from wrtest_cli.features.catalogue import Catalogue
from wrtest_cli.features.encoding import Encoding
from wrtest_cli.features.step import Described, Step
from wrtest_cli.features.window import Window, in_parts
from wrtest_cli.parallel import map_blocks
from wrtest_cli.stats.segments import Segments

_DESCRIBED_ROWS = 4096  # at a time, so that a step's many passes stay in the processor's cache


@dataclass(frozen=True)
class Features:
    encoding: Encoding
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> Features:
        return replace(self, steps=(*self.steps, step))

    @cached_property
    def memory(self) -> int:
        """How many earlier rows a row's features depend on."""
        return sum(step.memory for step in self.steps)

    @cached_property
    def warm_up(self) -> int:
        """How many first rows of a recording are its baseline."""
        return max((step.warm_up for step in self.steps), default=0)

    @property
    def needs_order(self) -> bool:
        return bool(self.memory or self.warm_up)

    @property
    def options(self) -> dict[str, int]:
        """As a user would ask for these features."""
        return {name: value for step in self.steps for name, value in step.options.items()}

    @cached_property
    def catalogue(self) -> Catalogue:
        catalogue = self.encoding.catalogue
        for step in self.steps:
            catalogue = step.catalogue(catalogue)
        return catalogue

    def own_values(self, features: Floats) -> Floats:
        """Just the encoded features of each row itself, or their differences from a baseline where there is one."""
        if not self.steps:
            return features
        return features[:, self.catalogue.scopes[-1][: len(self.encoding.catalogue)]]

    @cached_property
    def baseline_width(self) -> int:
        return len(self.baselines(np.zeros((1, self.warm_up, len(self.encoding.columns))))[0])

    def describe(self, window: Window) -> Described:
        gaps = np.isnan(window.values)
        present = np.asarray(~gaps.all(axis=1)) if gaps.any() else np.ones(len(window), bool)
        described = Described(self.encoding.encode(window.values), present)
        for step in self.steps:
            described = step.apply(described, window)
        return Described(described.features, described.scorable & (window.ages >= self.memory))

    def describe_rows(self, window: Window, rows: Ints) -> Described:
        """`describe` for some rows, which must rise. Only they and their pasts are read."""
        parts = []
        for part in in_parts(rows, self.memory, max(_DESCRIBED_ROWS, 8 * self.memory)):
            around, places = window.around(part, self.memory)
            features, scorable = self.describe(around)
            parts.append(Described(features[places], scorable[places]))
        return Described(stacked([part.features for part in parts]), np.concatenate([part.scorable for part in parts]))

    def baselines(self, first_rows: Floats) -> Floats:
        """From values, as recording × row × column, to what a window of those recordings compares them with."""
        count, rows, columns = first_rows.shape
        if not self.warm_up:
            return np.zeros((count, 0))
        place = next(place for place, step in enumerate(self.steps) if step.warm_up)
        earlier = replace(self, steps=self.steps[:place])

        def of_some(recordings: slice) -> Floats:
            own = first_rows[recordings]
            window = Window.of(own.reshape(-1, columns), Segments(np.full(len(own), rows)))
            features, scorable = earlier.describe(window)
            by_recording = np.where(scorable[:, None], features, np.nan).reshape(len(own), rows, -1)
            return self.steps[place].baselines(by_recording[:, min(earlier.memory, rows - 1) :])

        return np.vstack(map_blocks(of_some, count, 1 + _DESCRIBED_ROWS // rows))
