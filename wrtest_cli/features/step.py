"""What a step of the feature pipeline must offer. A step is fitted plain data, and each kind has its own file."""

from typing import NamedTuple, Protocol

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.features.catalogue import Catalogue
from wrtest_cli.features.window import Window


class Described(NamedTuple):
    features: Floats  # row × feature, with NaN for gaps
    scorable: Flags  # the rows of which enough is known


class Step(Protocol):
    """Subclass it to get the defaults, which suit a step that takes each row alone."""

    @property
    def memory(self) -> int:
        """How many earlier rows of its input a row's output depends on."""
        return 0

    @property
    def warm_up(self) -> int:
        """How many first rows of each recording it needs for `baselines`. One step at most may need any."""
        return 0

    @property
    def options(self) -> dict[str, int]:
        """How a user asks for it."""
        return {}

    def catalogue(self, before: Catalogue) -> Catalogue:
        """What its output is, given what its input is."""

    def apply(self, before: Described, window: Window) -> Described:
        """Rows within `memory` of their recording's start are never scored, so anything may stand for them."""

    def baselines(self, first_rows: Floats) -> Floats:
        """From its input, as recording × row × feature, to what `apply` then finds in `window.baselines`."""
        return np.zeros((len(first_rows), 0))

    def baselines_behind(self, features: Floats) -> Floats:
        """From rows that `apply` gave, back to the baseline of each."""
        return np.zeros((len(features), 0))
