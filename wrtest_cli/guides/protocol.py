"""What a kind of guide must offer. All of them see squashed rows: row × feature, without gaps."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from wrtest_cli.arrays import Floats


class Guide(Protocol):
    def log_ratio(self, rows: Floats) -> Floats:
        """Its part of ln(p1/p2) for each row."""

    def pushes(self, rows: Floats, usual: Floats) -> Floats:
        """Row × feature: how far each feature lowers that, on the way from the `usual` null row."""


class Candidates(Protocol):
    """Several guides of one kind, fitted to the same rows."""

    @property
    def head_starts(self) -> Floats:
        """For each, the log odds in its favour before any held-out row is seen."""

    def predict(self, rows: Floats) -> Floats:
        """Row × candidate. Larger speaks for the first sample."""

    def blended(self, shares: Floats) -> Guide:
        """Their sum, each times its share."""


type Learner = Callable[[Floats, Floats], Candidates]  # from the first and the second sample


def balanced_weights(first: int, second: int) -> Floats:
    """Add up to ½ over the first sample and to −½ over the second."""
    return np.repeat([0.5 / first, -0.5 / second], [first, second])
