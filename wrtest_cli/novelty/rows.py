"""The guard that judges each row alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Floats, Ints, evenly_spaced
from wrtest_cli.novelty.profile import Profile, fit_profile
from wrtest_cli.novelty.protocol import Judgement, without_faults
from wrtest_cli.novelty.rare_kinds import rare_kinds

_CLEARLY_UNLIKE = 1.1
_LEAST_LEFT = 0.8  # a row that looks normal only without a fault's signature is no more than ordinary
_OUTLYING = 0.15
_MOST_DIRECTIONS = 12
_MOST_ROWS = 1000
_SEARCHED_VALUES = 200_000  # for rare kinds: all the rows that a fit keeps, unless the table is wide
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

    def judge(self, rows: Floats, errors: Floats | None = None) -> Judgement:
        standard = self._standardise(rows)
        slack = None if errors is None else self.profile.slack(errors)
        found = without_faults(self.profile.strangeness(standard, slack) / self.edges[0])
        unlike = np.flatnonzero(found.to_null > _CLEARLY_UNLIKE)
        if not self.signatures or not len(unlike):
            return found
        slack = None if slack is None else slack[unlike]
        left = np.array([self.profile.strangeness(own.removed(standard[unlike]), slack) for own in self.signatures])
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
    most = max(_SEARCHED_VALUES // len(scope), _MOST_ROWS)

    def some(rows: Floats) -> Floats:
        return profile.standardise(rows[evenly_spaced(len(rows), most)][:, scope])

    signatures: tuple[Signature, ...] = ()
    if faults := samples[1:]:
        normal = some(samples[0])
        signatures = tuple(_signature(some(rows), normal, profile.filler.precision) for rows in faults)
    return RowGuard(scope, profile, signatures, np.ones(len(samples)), np.inf)


def _signature(fault: Floats, normal: Floats, precision: Floats) -> Signature:
    """It is found in units in which normal rows are round."""
    if not len(precision):
        return _with_rare_kinds(_leading_axes(fault), fault, normal)
    root = np.linalg.cholesky(precision)
    fault = fault @ root
    found = _with_rare_kinds(_leading_axes(fault), fault, normal @ root)
    return replace(
        found, read=found.read @ root.T, write=np.ascontiguousarray(np.linalg.solve(root.T, found.write.T).T)
    )


def _leading_axes(fault: Floats) -> Signature:
    """Of the fault's rows about the normal mean."""
    fault = fault[evenly_spaced(len(fault), _MOST_ROWS)]
    _, singular, axes = np.linalg.svd(fault / np.sqrt(len(fault)), full_matrices=False)
    noise = (1 + np.sqrt(fault.shape[1] / len(fault))) ** 2
    count = int(np.clip(np.sum(singular**2 > _ABOVE_NOISE * noise), 1, _MOST_DIRECTIONS))
    axes = np.ascontiguousarray(axes[:count])
    # A weaker fault is still that fault. One that goes the other way is not.
    low, high = np.quantile(fault @ axes.T, [_OUTLYING, 1 - _OUTLYING], axis=0)
    return Signature(axes, axes, _SEVERITY * np.minimum(low, 0), _SEVERITY * np.maximum(high, 0))


def _with_rare_kinds(bulk: Signature, fault: Floats, normal: Floats) -> Signature:
    """Only rows nearer to the normal mean than to the fault's can be lost: a guide alarms at the others anyway."""
    middle = np.median(fault[evenly_spaced(len(fault), _MOST_ROWS)], axis=0)
    left = bulk.removed(fault[((fault - middle / 2) @ middle).round(6) < 0])
    centres = rare_kinds(left, bulk.removed(normal))
    lengths = np.linalg.norm(centres, axis=1)
    axes = np.vstack([bulk.read, centres / lengths[:, None]])
    return Signature(axes, axes, np.append(bulk.lowest, 0 * lengths), np.append(bulk.highest, _SEVERITY * lengths))
