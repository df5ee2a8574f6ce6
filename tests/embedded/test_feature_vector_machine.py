import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import rankdata, zscore
from sklearn.linear_model import Lasso, lars_path
from sklearn.metrics import mutual_info_score

import probfs
from probfs import FeatureVectorMachine, GaussianKernel, LinearKernel
from probfs.embedded.information_kernel import InformationKernel
from probfs.embedded.kernel_path import KernelPath
from probfs.embedded.vector_kernel import VectorKernel
from tests.embedded.kernel_helpers import create_training_set, simulate_study


class WrongShapeKernel(probfs.Kernel):
    def __call__(self, A, B):
        return A.sum(axis=1)


@pytest.mark.parametrize("seed", range(3))
def test_linear_kernel_gives_the_lasso_coefficients_and_entry_order(seed):
    X, _, y = simulate_study(40, seed=seed)
    X_scaled = zscore(X)
    y_scaled = zscore(y)
    data = create_training_set(X, y)
    path = KernelPath(VectorKernel(data, LinearKernel(), y), data, 500, is_nonnegative=False)
    alphas = path.max_alpha * np.array([1, 0.5, 0.1, 0.01])
    for alpha, (coefs, _) in zip(alphas, path.solve_alphas(alphas), strict=True):
        lasso = Lasso(alpha / len(y), tol=1e-12, max_iter=10**6).fit(X_scaled, y_scaled)
        expected_coefs = lasso.coef_ * np.sign(y_scaled @ X_scaled)
        assert_allclose(np.bincount(path.working_set, coefs, X.shape[1]), expected_coefs, atol=1e-5)
    is_active = lars_path(X_scaled, y_scaled, method="lasso")[2] != 0
    expected_order = np.argsort(np.where(is_active.any(axis=1), is_active.argmax(axis=1), np.inf))
    assert_array_equal(FeatureVectorMachine(kernel=LinearKernel()).fit(X, y).order_[:10], expected_order[:10])


def test_linear_kernel_selects_only_features_on_the_lasso_path():
    X, _, y = simulate_study(10)
    is_on_path = lars_path(zscore(X), zscore(y), method="lasso")[2].any(axis=1)
    selected = FeatureVectorMachine(n_features=40, kernel=LinearKernel()).fit(X, y).selected_
    assert len(selected) >= 9
    assert is_on_path[selected].all()


def test_default_kernel_is_mutual_information_between_quantile_bins():
    X, _, y = simulate_study(feature_count=6)
    bins = (rankdata(np.c_[y, X], axis=0).T - 1) // 9
    expected = np.array([[mutual_info_score(a, b) for b in bins[1:]] for a in bins]) / np.log(2)
    kernel = InformationKernel(create_training_set(X, y), None)
    assert_allclose(kernel.compute_relevance(), expected[0], atol=1e-12)
    assert_allclose(kernel.compute_rows(np.arange(6)), expected[1:], atol=1e-12)


def test_singular_kernel_with_an_unbounded_objective_gives_finite_scores():
    a, b = np.tile([[0, 0, 1, 1], [0, 1, 0, 1]], 5)
    selector = FeatureVectorMachine(n_features=3, quantizer=probfs.LevelQuantizer())
    selector.fit(np.c_[a, b, 2 * a + b], a ^ b)
    assert selector.order_[0] == 2
    assert np.isfinite(selector.scores_).all()


@pytest.mark.parametrize("kernel", [GaussianKernel(), probfs.PolynomialKernel(3)])
def test_scores_are_invariant_to_the_sign_of_a_feature(kernel):
    X, labels, response = simulate_study(60, 30)
    signs = (-1) ** np.arange(1, 31)
    selector = FeatureVectorMachine(n_features=5, kernel=kernel)
    for y in labels, labels == 0, response:
        expected = selector.fit(X, y).scores_
        assert_allclose(selector.fit(X * signs, y).scores_, expected)
    assert selector.order_[0] == np.abs(zscore(response) @ zscore(X)).argmax()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"kernel": LinearKernel}, r"Write kernel=LinearKernel\(\)"),
        ({"kernel": WrongShapeKernel()}, "WrongShapeKernel must return a finite number for each pair"),
        ({"kernel": LinearKernel(), "quantizer": probfs.QuantileQuantizer()}, "Set it or kernel to None"),
    ],
)
def test_invalid_parameter_is_named_in_the_error(params, message):
    X, y, _ = simulate_study(feature_count=12)
    with pytest.raises(probfs.InputError, match=message):
        FeatureVectorMachine(**params).fit(X, y)


def test_kernel_rejects_sparse_input_too_large_to_densify():
    X = sparse.eye_array(20_000, format="csr")
    with pytest.raises(probfs.InputError, match=r"GiB.*kernel=None"):
        FeatureVectorMachine(kernel=LinearKernel()).fit(X, np.arange(20_000) % 2)


def test_kernel_with_zero_relevance_warns():
    X, y, _ = simulate_study()
    with pytest.warns(UserWarning, match="larger sigma"):
        FeatureVectorMachine(n_features=5, kernel=GaussianKernel(0.01)).fit(X, y)
