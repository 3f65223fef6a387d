"""Each estimate of a tail against the distribution that it stands for."""

import numpy as np
import pytest
from scipy import stats

from wrtest_cli.scan.tails import chernoff_tail, gaussian_tail, heavy_tails, log_moments, student_tail

CHANCES = np.array([1e-3, 1e-5, 1e-8, 1e-12])


def test_the_gaussian_tail():
    np.testing.assert_allclose(gaussian_tail(-np.log(CHANCES)), stats.norm.isf(CHANCES), rtol=0.01)


@pytest.mark.parametrize("stretches", [8, 30, 1000])
def test_students_tail(stretches):
    found = student_tail(np.array(2.0), np.array(stretches), -np.log(CHANCES[:3]))
    np.testing.assert_allclose(found, 2 * stats.t.isf(CHANCES[:3], stretches), rtol=0.06)


@pytest.mark.parametrize("terms", [4, 16, 64])
def test_the_tail_of_a_mean_of_skewed_terms(terms):
    values = stats.expon.ppf((np.arange(100_000) + 0.5) / 100_000)[:, None] - 1
    truth = stats.gamma.isf(1e-4, terms) / terms - 1
    found = chernoff_tail(log_moments(values), np.array(terms), np.array(-np.log(1e-4)))
    np.testing.assert_allclose(found, truth, rtol=0.12)


@pytest.mark.parametrize(("law", "most"), [(stats.norm(), 1.5), (stats.t(3), 100), (stats.laplace(), 20)])
def test_single_values_rarely_pass_their_limit(law, most):
    values = law.rvs((2000, 50), random_state=0) / law.std()
    limits = heavy_tails(values.astype(np.float32), np.array(-np.log(1e-5))) * law.std()
    assert np.median(law.sf(limits)) < 1.5e-5
    assert np.median(limits) < most * law.isf(1e-5)
