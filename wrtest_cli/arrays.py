"""Names for the array types that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Texts = NDArray[Any]


def sum_by(index: Ints, values: Floats, size: int = 0) -> Floats:
    return np.bincount(index, values, size).astype(np.float64, copy=False)


def evenly_spaced(total: int, most: int) -> Ints:
    """Up to `most` indices spread over range(total): a subsample that needs no seed."""
    count = min(total, most)
    return (2 * np.arange(count) + 1) * total // max(2 * count, 1)
