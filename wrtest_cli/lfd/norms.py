"""The norms that measure how far mass moves."""

import numpy as np

from wrtest_cli.arrays import Floats

L1, L2, LINF = range(3)
NORM_CODES = {"l1": L1, "l2": L2, "linf": LINF}
_ORDERS = {"l1": 1, "linf": np.inf}


def lengths(offsets: Floats, norm: str) -> Floats:
    """The norm along the last axis."""
    if norm == "l2":
        return np.asarray(np.sqrt(np.einsum("...c,...c->...", offsets, offsets)))
    return np.asarray(np.linalg.norm(offsets, _ORDERS[norm], axis=-1))
