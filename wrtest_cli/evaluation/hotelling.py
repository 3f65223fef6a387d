"""Hotelling's T² chart, the baseline of the paper's experiment."""

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.features.scaling import fit_scaling


def hotelling_t2(reference: Floats, rows: Floats) -> Floats:
    """(x − μ)ᵀ Σ⁻¹ (x − μ). A singular Σ gives way to its shrunk estimate."""
    scaling = fit_scaling([reference], "standard")
    scaled = scaling.apply(reference)
    centre = scaled.mean(axis=0)
    _, singular, axes = np.linalg.svd(scaled - centre, full_matrices=False)
    if len(singular) == reference.shape[1] and singular[-1] > 1e-6 * singular[0]:
        whitened = (scaling.apply(rows) - centre) @ axes.T / singular * np.sqrt(len(reference) - 1)
    else:
        whitened = fit_scaling([reference], "whiten").apply(rows)
    return np.asarray(np.einsum("ic,ic->i", whitened, whitened))
