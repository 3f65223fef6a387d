"""Put each feature on one footing: as a level, measured from its mode, in its own spread."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, last_index, observed_mean
from wrtest_cli.scan.glitches import without_wild
from wrtest_cli.scan.modes import find_modes, from_nearest
from wrtest_cli.schema.columns import ROUNDING

LARGEST = 1e6  # standard deviations: every sum and square stays within single precision
_LEAST_SPREAD_IN_MODES = 1e-3  # of a feature's whole spread


@dataclass(frozen=True)
class Scales:
    """From features to standardised levels."""

    centre: Floats
    gain: Floats
    modes: Floats  # mode × feature, standardised

    def standardise(self, features: Floats) -> Floats:
        with np.errstate(over="ignore"):
            standard = np.subtract(features, self.centre, order="F")  # every later pass runs along a column
            standard *= self.gain
        return np.clip(standard, -LARGEST, LARGEST, out=standard)

    def levels(self, standard: Floats) -> Floats:
        return from_nearest(standard, self.modes)


def fit_scales(features: Floats) -> Scales:
    """The modes are found on the features' whole spreads. Levels are then measured in their spreads within modes."""
    tame_features = without_wild(features)
    centre = np.nan_to_num(observed_mean(tame_features))
    reach = np.nan_to_num(np.abs(tame_features - centre)).max(axis=0) + 1e-300  # keeps squares in range
    spread = reach * spreads_of((tame_features - centre) / reach)
    is_constant = ~(np.fmax.reduce(features) > np.fmin.reduce(features))
    spread[is_constant] = np.maximum(ROUNDING * np.abs(centre[is_constant]), 1e-12)
    standard = Scales(centre, 1 / spread, np.zeros(0)).standardise(features)
    steps = np.diff(np.sort(standard, axis=0), axis=0)
    resolution = np.where(steps > 0, steps, LARGEST).min(axis=0, initial=LARGEST) * ~is_constant
    modes = find_modes(held_through_gaps(standard), resolution)
    if len(modes) == 1:
        return Scales(centre, 1 / spread, np.zeros_like(modes))
    within = spreads_of(without_wild(from_nearest(standard, modes)))
    within = np.where(is_constant, 1, np.maximum(within, _LEAST_SPREAD_IN_MODES))
    return Scales(centre, 1 / spread / within, modes / within)


def held_through_gaps(series: Floats) -> Floats:
    """Each gap takes the latest value before it, which keeps both the spread and the smoothness of a signal."""
    gaps = np.isnan(series)
    if not gaps.any():
        return series
    latest = np.maximum(last_index(~gaps), (~gaps).argmax(axis=0))
    return np.nan_to_num(np.take_along_axis(series, latest, axis=0))


def spreads_of(centred: Floats) -> Floats:
    return np.asarray(np.sqrt(np.nan_to_num(observed_mean(centred**2))))
