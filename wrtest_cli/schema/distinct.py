"""Number the distinct cells of a column. Importing pandas takes longer than the whole of a small job."""

import sys
from collections.abc import Callable

import numpy as np

from wrtest_cli.arrays import Floats, Ints, Texts

_SMALL_JOB = 30_000  # cells


def worth_pandas(cells: int) -> bool:
    return cells > _SMALL_JOB or "pandas" in sys.modules


def factorize(cells: Texts) -> tuple[Ints, list[str]]:
    """Each cell's number, and the distinct cells in the order in which they first occur."""
    if worth_pandas(len(cells)):
        import pandas as pd

        which, distinct = pd.factorize(cells)
        return which, distinct.tolist()
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(cell, len(numbers)) for cell in cells.tolist()], np.int64), list(numbers)


def by_distinct(texts: Texts, meaning: Callable[[str], float]) -> Floats:
    """`meaning` of each cell, worked out once for each distinct one."""
    which, distinct = factorize(texts)
    return np.array([meaning(cell) for cell in distinct], float)[which]
