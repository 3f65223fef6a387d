"""How far normal values can go, once in very many tries. Each estimate covers one way in which few rows mislead.

`rarity` is −ln of the chance that one value goes further. All values are centred on 0, as row × series.
"""

import numpy as np

from wrtest_cli.arrays import Floats, Singles

_LEAST_FREEDOM = 2.0
_TILTS = 2.0 ** np.arange(-3, 3.5, 0.5)  # in 1 / standard deviations. A finer grid gains under 2%
_HEAVY_CAUTION = 1.8  # Hill's estimate from so few values is often too low, and rarely harmfully high
_LARGEST_EXPONENT = 50.0


def gaussian_tail(rarity: Floats) -> Floats:
    """In standard deviations, by the leading terms of the normal quantile."""
    rarity = np.maximum(rarity, 2.0)
    return np.asarray(np.sqrt(2 * rarity - np.log(2 * np.pi * (2 * rarity - np.log(4 * np.pi * rarity) + 2))))


def student_tail(spread: Floats, stretches: Floats, rarity: Floats) -> Floats:
    """A spread from few independent stretches may be far too low. Student's t allows for it (Wallace, 1959)."""
    freedom = np.maximum(stretches, _LEAST_FREEDOM)
    exponent = gaussian_tail(rarity) ** 2 * (freedom - 1.5) / (freedom - 1) ** 2
    return np.asarray(spread * np.sqrt(freedom * np.expm1(np.minimum(exponent, _LARGEST_EXPONENT))))


def log_moments(values: Floats) -> Floats:
    """Tilt × series: ln E exp(tilt × value), for `chernoff_tail`."""
    return np.array([np.log(np.exp(np.minimum(tilt * values, 600)).mean(axis=0)) for tilt in _TILTS])


def chernoff_tail(moments: Floats, terms: Floats, rarity: Floats) -> Floats:
    """Of a mean of so many independent terms. Skewed terms leave it skewed, long after it looks Gaussian."""
    exponent = gaussian_tail(rarity) ** 2 / 2  # with this, the bound is exact for Gaussian terms
    return np.asarray(((moments + exponent / terms) / _TILTS[:, None]).min(axis=0))


def heavy_tails(values: Singles, rarity: Floats) -> Floats:
    """Side × series, of single values in standard deviations: a Gaussian tail, times a power law for what is heavier.

    The power is Hill's estimate from the √n largest, less what it gives for a Gaussian.
    """
    count = int(np.sqrt(len(values) - 1))
    if count < 2:
        return np.zeros((2, values.shape[1]))
    ranked = np.partition(values, [count, -count - 1], axis=0)
    largest = np.sort([-ranked[: count + 1], ranked[-count - 1 :]], axis=1)
    logs = np.log(np.maximum(largest, 1), dtype=float)
    start_rarity = np.log(len(values) / count)
    start = gaussian_tail(np.array(start_rarity))
    if_gaussian = 1 / (start**2 + 2.6)
    error = if_gaussian / np.sqrt(count)
    hill = (logs[:, 1:] - logs[:, :1]).mean(axis=1)
    hill -= np.clip(hill - hill.mean(axis=0), -error, error)  # the two sides are taken to agree, where they may
    power = _HEAVY_CAUTION * np.maximum(hill - if_gaussian - error / 2, 0)
    exponent = np.minimum(logs[:, 0] + power * np.maximum(rarity - start_rarity, 0), _LARGEST_EXPONENT)
    return np.asarray(np.exp(exponent) * gaussian_tail(rarity) / start)
