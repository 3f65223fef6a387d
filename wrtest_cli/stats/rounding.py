"""How finely numbers were written down."""

import numpy as np

from wrtest_cli.arrays import Floats, Ints

MOST_DECIMALS = 12  # this many stands for full precision
_SCALES = np.array([10**decimals for decimals in range(MOST_DECIMALS + 1)], float)
_BINARY_ERROR = 1e-14  # as a share of the value: 0.1 + 0.2 is 0.3
_ALWAYS_WHOLE = 2.0**52  # a larger float has no fraction


def fewest_decimals(values: Floats) -> Ints:
    """The fewest decimals that spell each value, up to `MOST_DECIMALS`. A gap needs none."""
    values = np.clip(np.nan_to_num(values), -_ALWAYS_WHOLE, _ALWAYS_WHOLE)
    tolerance = _BINARY_ERROR * np.abs(values)
    low = np.zeros(values.shape, np.int64)
    high = np.full(values.shape, MOST_DECIMALS)
    for _ in range(MOST_DECIMALS.bit_length()):  # bisection: more decimals spell whatever fewer do
        middle = (low + high) // 2
        scales = _SCALES[middle]
        rounded = np.rint(values * scales) / scales
        spelled = np.abs(rounded - values) <= tolerance
        spelled |= rounded.astype(np.float32) == values  # it was once held in single precision
        high = np.where(spelled, middle, high)
        low = np.where(spelled, low, middle + 1)
    return high
