"""The guard that judges each row alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, evenly_spaced
from wrtest_cli.guard.profile import Profile, fit_profile

_MOST_DIRECTIONS = 12
_MOST_ROWS = 1000
_ABOVE_NOISE = 1.5  # times the largest variance that as many normal rows would show by chance
_SEVERITY = 3.0  # a fault this many times as severe as its sample is still that fault


@dataclass(frozen=True)
class Signature:
    """The few directions in which a fault leaves the normal rows. Its rows look normal once those are taken out."""

    read: Floats  # direction × feature
    write: Floats

    def removed(self, standard: Floats) -> Floats:
        return np.asarray(standard - (standard @ self.read.T) @ self.write)


@dataclass(frozen=True)
class RowGuard:
    scope: Ints  # the features that it watches
    profile: Profile
    signatures: tuple[Signature, ...]  # of the taught faults
    edges: Floats  # for the null and each fault, the strangeness that counts as an unlikeness of 1
    novel_at: float
    memory: int = 0

    def unlikeness(self, rows: Floats, suspected: Flags) -> Floats:
        standard = self._standardise(rows)
        found: Floats = self.profile.strangeness(standard) / self.edges[0]
        for fault, signature in enumerate(self.signatures):
            unlike = np.flatnonzero((found > 1) & suspected[:, fault])
            left = self.profile.strangeness(signature.removed(standard[unlike]))
            found[unlike] = np.minimum(found[unlike], left / self.edges[fault + 1])
        return found

    def own_strangeness(self, rows: Floats, hypothesis: int) -> Floats:
        """Of rows that are known to be of this hypothesis, before any edge is."""
        standard = self._standardise(rows)
        found = self.profile.strangeness(standard)
        if hypothesis:
            found = np.minimum(found, self.profile.strangeness(self.signatures[hypothesis - 1].removed(standard)))
        return found

    def blame(self, rows: Floats) -> Floats:
        blame = np.zeros(rows.shape)
        blame[:, self.scope] = self.profile.blame(self._standardise(rows))
        return blame

    def steepness(self, reach: Floats) -> float:
        return self.profile.steepness(reach[self.scope]) / float(self.edges[0])

    def _standardise(self, rows: Floats) -> Floats:
        return self.profile.standardise(rows if len(self.scope) == rows.shape[1] else rows[:, self.scope])


def fit_row_guard(samples: Sequence[Floats], scope: Ints, fallback_spreads: Floats, fixed_spreads: Floats) -> RowGuard:
    """Its edges are left at 1: only held-out rows can show them."""
    profile = fit_profile(samples[0][:, scope], fallback_spreads[scope], fixed_spreads[scope])
    faults = [profile.standardise(rows[evenly_spaced(len(rows), _MOST_ROWS)][:, scope]) for rows in samples[1:]]
    signatures = tuple(_signature(rows, profile.filler.precision) for rows in faults)
    return RowGuard(scope, profile, signatures, np.ones(len(samples)), np.inf)


def _signature(fault: Floats, precision: Floats) -> Signature:
    """The leading axes of the fault's rows about the normal mean, in units in which normal rows are round."""
    root = np.linalg.cholesky(precision) if len(precision) else None
    whitened = fault if root is None else fault @ root
    _, singular, axes = np.linalg.svd(whitened / np.sqrt(len(fault)), full_matrices=False)
    noise = (1 + np.sqrt(fault.shape[1] / len(fault))) ** 2
    count = int(np.clip(np.sum(singular**2 > _ABOVE_NOISE * noise), 1, _MOST_DIRECTIONS))
    axes = np.ascontiguousarray(axes[:count])
    removed_share = 1 - 1 / np.sqrt(1 + (_SEVERITY * singular[:count, None]) ** 2)
    if root is None:
        return Signature(axes, removed_share * axes)
    return Signature(axes @ root.T, removed_share * np.linalg.solve(root.T, axes.T).T)
