"""The guard that judges each row alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, evenly_spaced
from wrtest_cli.novelty.profile import Profile, fit_profile
from wrtest_cli.novelty.protocol import Judgement, without_faults

_CLEARLY_UNLIKE = 1.1
_LEAST_LEFT = 0.8  # a row that looks normal only without a fault's signature is no more than ordinary
_OUTLYING = 0.15
_MOST_DIRECTIONS = 12
_MOST_ROWS = 1000
_ABOVE_NOISE = 1.5  # times the largest variance that as many normal rows would show by chance
_SEVERITY = 3.0  # a fault this many times as severe as its sample is still that fault


@dataclass(frozen=True)
class Signature:
    """The few directions in which a fault leaves the normal rows. Its rows look normal once those are taken out."""

    read: Floats  # direction × feature: gives a row's place along each
    write: Floats
    lowest: Floats  # how far along each the fault may go
    highest: Floats

    def removed(self, standard: Floats) -> Floats:
        return np.asarray(standard - np.clip(standard @ self.read.T, self.lowest, self.highest) @ self.write)


@dataclass(frozen=True)
class RowGuard:
    scope: Ints  # the features that it watches
    profile: Profile
    signatures: tuple[Signature, ...]  # of the taught faults
    edges: Floats  # for the null and each fault, the strangeness that counts as an unlikeness of 1
    novel_at: float
    memory: int = 0

    def judge(self, rows: Floats, ages: Ints | None = None) -> Judgement:
        standard = self._standardise(rows)
        found = without_faults(self.profile.strangeness(standard) / self.edges[0])
        unlike = np.flatnonzero(found.to_null > _CLEARLY_UNLIKE)
        if not self.signatures or not len(unlike):
            return found
        left = np.array([self.profile.strangeness(own.removed(standard[unlike])) for own in self.signatures])
        left /= self.edges[1:, None]
        least = left.min(axis=0)
        to_all = found.to_null.copy()
        to_all[unlike] = np.clip(least, _LEAST_LEFT, to_all[unlike])
        found.like_fault[unlike] = np.where(least <= _CLEARLY_UNLIKE, 1 + left.argmin(axis=0), 0)
        return found._replace(to_all=to_all)

    def own_strangeness(self, rows: Floats, hypothesis: int) -> Floats:
        """Of rows that are known to be of this hypothesis, before any edge is."""
        standard = self._standardise(rows)
        found = self.profile.strangeness(standard)
        if hypothesis:
            found = np.minimum(found, self.profile.strangeness(self.signatures[hypothesis - 1].removed(standard)))
        return found

    def blame(self, rows: Floats, ages: Ints | None = None) -> Floats:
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
    places = whitened @ axes.T
    # A weaker fault is still that fault. One that goes the other way is not.
    low, high = np.quantile(places, [_OUTLYING, 1 - _OUTLYING], axis=0)
    limits = _SEVERITY * np.minimum(low, 0), _SEVERITY * np.maximum(high, 0)
    if root is None:
        return Signature(axes, axes, *limits)
    return Signature(axes @ root.T, np.ascontiguousarray(np.linalg.solve(root.T, axes.T).T), *limits)
