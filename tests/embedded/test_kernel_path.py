"""Tests of `KernelPath`, and those shared by the two selectors that use it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from probfs import FeatureVectorMachine, GaussianKernel, HSICLasso, LassoSelector
from probfs.embedded.hsic_kernel import HSICKernel
from probfs.embedded.information_kernel import InformationKernel
from probfs.embedded.kernel_path import KernelPath
from tests.embedded.kernel_helpers import create_training_set, simulate_study
from tests.embedded.nonlinear import simulate_nonlinear_study

SELECTORS = [
    FeatureVectorMachine(),
    FeatureVectorMachine(kernel=GaussianKernel()),
    HSICLasso(),
    HSICLasso(block_size=25),
]


@pytest.mark.parametrize("is_nonnegative", [False, True])
def test_solutions_satisfy_the_optimality_conditions_of_all_features_with_the_ridge(is_nonnegative):
    X, y, _ = simulate_study()
    data = create_training_set(X, y)
    kernel = HSICKernel(data, [np.arange(27)], 1) if is_nonnegative else InformationKernel(data, None)
    path = KernelPath(kernel, data, 500, is_nonnegative=is_nonnegative)
    alphas = path.max_alpha * np.geomspace(0.9, 0.01, 25)
    solutions = [np.bincount(path.working_set, coefs, 300) for coefs, _ in path.solve_alphas(alphas)]
    assert len(path.working_set) > 64
    # HSIC is positive semi-definite, and mutual information is not.
    assert (path.ridge.max() < 1e-6) == is_nonnegative

    K = kernel.compute_rows(np.arange(300))
    K[path.working_set, path.working_set] += path.ridge
    assert np.linalg.eigvalsh(K[np.ix_(path.working_set, path.working_set)])[0] > 0
    relevance = kernel.compute_relevance()
    for alpha, coefs in zip(alphas, solutions, strict=True):
        gradients = relevance - K @ coefs
        assert (gradients if is_nonnegative else np.abs(gradients)).max() < alpha + 1e-5
        signs = 1 if is_nonnegative else np.sign(coefs[coefs != 0])
        assert_allclose(gradients[coefs != 0], alpha * signs, atol=1e-5)


@pytest.mark.parametrize(
    ("cls", "expected_counts"), [(FeatureVectorMachine, {9, 10}), (HSICLasso, {10}), (LassoSelector, {0})]
)
def test_kernel_selectors_find_nonlinear_effects_that_the_lasso_misses(cls, expected_counts):
    selections = [set(cls(n_features=3).fit(*simulate_nonlinear_study(seed)).selected_) for seed in range(10)]
    assert selections.count({0, 1, 2}) in expected_counts


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_order_is_independent_of_storage_threads_column_order_and_n_features(selector):
    X, y, _ = simulate_study(60)
    X[X < -0.5] = 0
    expected = selector.set_params(n_features=40, n_jobs=1).fit(X, y).order_[:20]
    assert set(expected[:3]) == {0, 1, 2}
    selector.set_params(n_features=20, n_jobs=2)
    for matrix in X, sparse.csr_array(X), sparse.csc_array(X):
        assert_array_equal(selector.fit(matrix, y).order_[:20], expected)
    columns = np.random.default_rng(0).permutation(300)
    assert_array_equal(columns[selector.fit(X[:, columns], y).order_[:20]], expected)


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_duplicate_and_constant_features_give_finite_scores(selector):
    X, y, _ = simulate_study(60, 30)
    selector.set_params(n_features=50).fit(np.c_[np.ones(60), X, X], y)
    assert np.isfinite(selector.scores_).all()
    assert selector.order_[-1] == 0
    assert selector.scores_[0] == 0
    assert not selector.fit(np.ones((60, 50)), y).scores_.any()
