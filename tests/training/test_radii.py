"""Automatic radii: the search converges, and its result does not depend on the CPU."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import wrtest_cli
from tests.support import PARTS, PUMP, VIBRATION, gaussians
from wrtest_cli.model.bounds import worst_errors

FITS = f"""
import json, wrtest_cli as wrtest
cases = [
    (["{PUMP}/normal.csv", "{PUMP}/bearing.csv"], {{}}, "{PUMP}/history.csv"),
    (["{PUMP}/normal.csv", "{PUMP}/bearing.csv", "{PUMP}/leak.csv"], {{"loss": "exp"}}, "{PUMP}/history.csv"),
    ("{PARTS}/inspected.csv", {{"label": "result", "classes": ["pass", "fail"]}}, "{PARTS}/later.csv"),
    (["{VIBRATION}/healthy.csv", "{VIBRATION}/worn.csv"], {{"span": 16}}, "{VIBRATION}/run.csv"),
]
for samples, options, later in cases:
    model = wrtest.fit(samples, **options)
    bounds = list(wrtest.describe(model)["error_bounds"].values())
    print(json.dumps([bounds, wrtest.detect(model, later).decision.fillna("").tolist()]))
"""


@pytest.mark.parametrize("options", [{}, {"loss": "logistic"}, {"weights": [1, 3]}, {"guide": "midpoint"}])
@pytest.mark.parametrize(("seed", "sizes"), [(0, (15, 15)), (1, (150, 30)), (2, (60, 60))])
def test_each_proved_bound_equals_its_held_out_limit_and_the_band_is_optimal(seed, sizes, options):
    model = wrtest_cli.fit(gaussians(seed, sizes, 4), **options)
    figures = wrtest_cli.describe(model)
    limits = [rate["interval"][1] for rate in figures["held_out"].values()]
    assert worst_errors(model) == pytest.approx(limits, abs=1e-4)
    (pair,) = figures["pairs"]
    assert list(pair["radii"]) == figures["radii"]
    assert pair["risk"] - pair["risk_lower"] <= 1e-4


def test_a_fit_does_not_depend_on_numpys_vector_instructions():
    extensions = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    with_them, without = (
        subprocess.check_output([sys.executable, "-c", FITS], env=os.environ | environment).splitlines()
        for environment in ({}, {"NPY_DISABLE_CPU_FEATURES": extensions})
    )
    assert len(with_them) == 4
    for one, other in zip(map(json.loads, with_them), map(json.loads, without), strict=True):
        assert one[0] == pytest.approx(other[0], abs=0.001)
        assert np.mean(np.equal(one[1], other[1])) >= 0.998
