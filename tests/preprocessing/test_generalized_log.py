import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from probfs import GeneralizedLog
from tests.preprocessing.matrices import simulate_counts


def test_matches_formula_and_preserves_ranks():
    X = simulate_counts(0)[:, 20:] * np.geomspace(1e-6, 1e6, 20)
    scales = np.array([np.quantile(column[column > 0], 0.1, method="lower") for column in X.T])
    dense_result = GeneralizedLog().fit_transform(X)
    assert_allclose(dense_result, np.log2((X + np.hypot(X, scales)) / 2), atol=1e-12)
    assert_array_equal(stats.rankdata(dense_result, axis=0), stats.rankdata(X, axis=0))
    sparse_result = GeneralizedLog().fit_transform(sparse.csr_array(X))
    assert_allclose(sparse_result.toarray(), dense_result - np.log2(scales / 2), atol=1e-12)


def test_is_finite_and_monotonic_for_negative_and_subnormal_values():
    counts = simulate_counts(0)
    noisy_counts = counts + np.random.default_rng(0).normal(0, 5, counts.shape)
    for X in noisy_counts, np.where(counts < 3, 1e-320, counts):
        transformed = GeneralizedLog().fit_transform(X)
        assert np.isfinite(transformed).all()
        assert (np.diff(np.take_along_axis(transformed, X.argsort(axis=0), axis=0), axis=0) >= 0).all()
