"""Fit arrays in this process, exactly as `wrtest fit` does once it has read its files."""

import numpy as np

from wrtest_cli.features.lags import with_lags
from wrtest_cli.model.model import Hypothesis, Schema
from wrtest_cli.training.fit import fit_model
from wrtest_cli.training.options import FitOptions


def fit_arrays(*samples, lags=1, **options):
    columns = [f"c{number + 1}" for number in range(samples[0].shape[1])]
    hypotheses = []
    for k, rows in enumerate(samples):
        windows = with_lags(np.asarray(rows, float), lags)
        origins = np.column_stack([np.full(len(windows), k), np.arange(lags, len(rows) + 1)])
        hypotheses.append(Hypothesis(f"h{k + 1}", f"h{k + 1}", windows, origins))
    schema = Schema(columns, {}, columns, [f"{hypothesis.name}.csv" for hypothesis in hypotheses], lags)
    return fit_model(hypotheses, schema, FitOptions(**options)).model
