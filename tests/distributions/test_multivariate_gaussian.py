import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from probfs import InputError, MultivariateGaussian
from probfs.distributions.covariance import Covariance, convert_to_covariance
from probfs.testing.variants import STORAGE_CONVERTERS
from tests.strategies import rngs

COVARIANCE = np.array([[2, -1.2], [-1.2, 1]])


def draw_correlated_samples(rng, *shape):
    return rng.normal(size=shape) * rng.uniform(0.2, 2, shape[-1]) + rng.normal(size=(*shape[:-1], 1))


def compute_reference_covariance(residuals, variances, shrinkage):
    """Compute Schäfer and Strimmer's estimate from all pairwise products."""
    n, d = residuals.shape
    z = residuals / np.where(residuals.any(axis=0), residuals.std(axis=0, ddof=1), 1)
    products = z[:, :, None] * z[:, None]
    correlations = products.sum(axis=0) / (n - 1)
    sampling_variances = products.var(axis=0) * n**2 / (n - 1) ** 3
    off_diagonal = ~np.eye(d, dtype=bool)
    if shrinkage is None:
        ratio = sampling_variances[off_diagonal].sum() / (correlations[off_diagonal] ** 2).sum()
        shrinkage = np.clip(ratio, 1e-3, 1)
    return np.where(off_diagonal, (1 - shrinkage) * correlations, 1) * np.sqrt(np.outer(variances, variances))


@pytest.mark.parametrize(("n", "d"), [(20, 4), (6, 6), (5, 12)])
@given(rngs, st.sampled_from([None, 0.2, 1]))
def test_batch_of_covariance_estimates_equals_the_dense_reference(n, d, rng, shrinkage):
    residuals = draw_correlated_samples(rng, 2, n, d)
    residuals -= residuals.mean(axis=1, keepdims=True)
    residuals[1, :, 0] = 0  # A feature that is constant within a class must keep its given variance.
    variances = rng.uniform(0.5, 4, (2, d))
    x = rng.normal(size=(2, 3, d))
    estimate = Covariance.estimate(residuals, variances, shrinkage)
    expected = np.array([compute_reference_covariance(residuals[i], variances[i], shrinkage) for i in (0, 1)])
    assert_allclose(np.asarray(estimate), expected, atol=1e-9)
    assert_allclose(estimate.solve(x) @ expected, x, atol=1e-8)
    assert_allclose(estimate.compute_log_determinant(), np.linalg.slogdet(expected)[1], atol=1e-8)


@given(rngs, st.integers(1, 4))
def test_batch_of_log_densities_equals_scipy(rng, d):
    means = rng.normal(size=(2, d))
    factors = draw_correlated_samples(rng, 2, 9, d)
    covariances = factors.mT @ factors
    x = rng.normal(size=(5, 2, d))
    references = [stats.multivariate_normal(means[i], covariances[i]) for i in (0, 1)]
    expected = np.transpose([references[i].logpdf(x[:, i]) for i in (0, 1)])
    gaussian = MultivariateGaussian(means, covariances)
    assert_allclose(gaussian.logpdf(x), expected)
    assert_allclose(gaussian.logpdf(x[0]), expected[0], strict=True)


@pytest.mark.parametrize("mean", [[1, 5], [[1, 5], [1, 5]]])
def test_samples_have_the_given_moments_and_are_independent_across_the_batch(mean):
    x = MultivariateGaussian(mean, [COVARIANCE, COVARIANCE / 2]).sample(20_000, 0).reshape(-1, 4)
    assert_allclose(x.mean(axis=0), [1, 5, 1, 5], atol=0.05)
    assert_allclose(np.cov(x.T), np.kron(np.diag([1, 0.5]), COVARIANCE), atol=0.06)


@pytest.mark.parametrize("convert", STORAGE_CONVERTERS.values(), ids=STORAGE_CONVERTERS)
def test_zero_shrinkage_gives_the_maximum_likelihood_estimate(convert):
    X = draw_correlated_samples(np.random.default_rng(0), 20, 3).round()
    expected = stats.multivariate_normal(*stats.multivariate_normal.fit(X)).logpdf(X)
    assert_allclose(MultivariateGaussian.fit(convert(X), shrinkage=0).logpdf(convert(X)), expected)


@pytest.mark.parametrize("X", [[[0, 1, 5], [1, 3, 2]], [[1, 1], [1, 1], [-1, -1], [-1, -1]], [[0], [1], [3]]])
def test_estimated_shrinkage_gives_a_positive_definite_covariance(X):
    covariance = np.asarray(MultivariateGaussian.fit(X).covariance)
    assert_allclose(covariance.diagonal(), np.var(X, axis=0))
    assert np.linalg.eigvalsh(covariance).min() > 1e-4


def test_two_samples_give_a_diagonal_covariance():
    assert_allclose(MultivariateGaussian.fit([[0, 0], [2, 4]]).covariance, np.diag([1, 4]), atol=1e-12)


@pytest.mark.parametrize(
    ("create_instance", "message"),
    [
        (lambda: MultivariateGaussian.fit(np.eye(3), shrinkage=0), "singular"),
        (lambda: MultivariateGaussian.fit([[0, 1, 2], [1, 0, 0]], shrinkage=0), "singular"),
        (lambda: MultivariateGaussian.fit(np.eye(3), shrinkage=2), "shrinkage"),
        (lambda: MultivariateGaussian.fit([[0, 1], [2, 1]]), "Feature 1 is constant"),
        (lambda: MultivariateGaussian([0], np.eye(2)), "one finite value"),
        (lambda: convert_to_covariance([[1, 2], [2, 1]]), "positive definite"),
        (lambda: convert_to_covariance([[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: convert_to_covariance([[1e-12, 5e-13], [0, 1e-12]]), "symmetric"),
        (lambda: convert_to_covariance([[np.inf, 0], [0, 1]]), "finite"),
        (lambda: convert_to_covariance([1, 1]), "matrix"),
    ],
)
def test_invalid_input_is_rejected(create_instance, message):
    with pytest.raises(InputError, match=message):
        create_instance()
