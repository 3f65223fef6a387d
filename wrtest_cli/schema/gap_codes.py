"""Cells that a logger writes for no reading: those that the user declared, and those that the samples give away."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.schema.cells import label_key, to_number

_POSITIVE_CODES = [99.0, 999.0, 999.9, 9999.0, 99999.0, 999999.0, 32767.0, 65535.0, 2147483647.0, 4294967295.0]
_LARGEST_NEGATIVE_CODE = -99.0
_LEAST_REPEATS = 2
_FAR = 5.0  # standard deviations from the nearest other value


class GapCodes:
    """What the user declared to be a gap."""

    def __init__(self, codes: Sequence[str]) -> None:
        self._keys = set(map(label_key, codes))
        self.numbers = [number for number in map(to_number, codes) if np.isfinite(number)]

    def covers(self, cell: str) -> bool:
        return label_key(cell) in self._keys


def gap_codes(values: Floats) -> dict[int, tuple[float, ...]]:
    """Column → the far, repeated round numbers in it, such as −999, that a logger writes for no reading."""
    lowest = np.fmin.reduce(values, axis=0)
    highest = np.fmax.reduce(values, axis=0)
    codes = {}
    for column in np.flatnonzero((lowest <= _LARGEST_NEGATIVE_CODE) | np.isin(highest, _POSITIVE_CODES)).tolist():
        series = values[np.isfinite(values[:, column]), column]
        ends = [float(lowest[column]), float(highest[column])]
        suspects = [end for end in ends if _looks_like_a_code(end) and np.sum(series == end) >= _LEAST_REPEATS]
        rest = series[~np.isin(series, suspects)]
        if found := tuple(code for code in suspects if _is_far(code, rest)):
            codes[column] = found
    return codes


def _looks_like_a_code(value: float) -> bool:
    nines = set(f"{-value:g}") <= set("9.")
    return value in _POSITIVE_CODES or (value <= _LARGEST_NEGATIVE_CODE and (nines or value == np.round(value)))


def _is_far(code: float, rest: Floats) -> bool:
    """A negative number is far from a quantity that never is one, however widely that varies."""
    if len(rest) < 5 or rest.min() == rest.max():
        return False
    return bool(code < 0 <= rest.min() or np.abs(rest - code).min() > _FAR * rest.std())
