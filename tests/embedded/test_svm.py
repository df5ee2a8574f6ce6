import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from probfs import SVMWeightSelector


def generate_counts(n_samples, n_features, n_classes):
    rng = np.random.default_rng(0)
    y = np.arange(n_samples) % (n_classes + 1) % n_classes
    X = rng.poisson(0.5 + (y[:, None] == np.arange(n_features))) * rng.integers(1, 100, n_features)
    X[:, -1] = 7
    return X, y


@pytest.mark.parametrize("convert", [np.asarray, np.float32, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_scores_are_the_squared_weights_on_standardized_features(convert, n_classes):
    X, y = generate_counts(50, 30, n_classes)
    params = {"C": 0.1, "class_weight": "balanced"}
    weights = SVC(kernel="linear", tol=1e-9, **params).fit(scale(X), y).coef_
    selector = SVMWeightSelector(**params).fit(convert(X), y)
    assert_allclose(selector.scores_, (weights**2).sum(axis=0), atol=1e-6)
    assert selector.order_[-1] == 29


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.csc_array])
def test_primal_solver_approximates_svc(convert):
    X, y = generate_counts(5001, 12, 2)
    expected = SVC(kernel="linear").fit(scale(X), y).coef_[0] ** 2
    assert_allclose(SVMWeightSelector().fit(convert(X), y).scores_, expected, atol=0.02)


@pytest.mark.parametrize(("n_samples", "n_classes"), [(300, 2), (300, 3), (5001, 2)])
def test_zero_weights_from_a_rare_class_switch_to_balanced_class_weights(n_samples, n_classes):
    y = np.where(np.arange(n_samples) < 0.07 * n_samples, 0, 1 + np.arange(n_samples) % (n_classes - 1))
    X = np.random.default_rng(0).normal(size=(n_samples, 5)) + 0.7 * np.eye(5)[y] * (y != 1)[:, None]
    expected = SVMWeightSelector(n_features=1, class_weight="balanced").fit(X, y).scores_
    assert expected[0] > 0.1
    assert_allclose(SVMWeightSelector(n_features=1).fit(X, y).scores_, expected)
    if n_classes == 2:
        with pytest.warns(UserWarning, match='class_weight="balanced"'):
            SVMWeightSelector(n_features=1, class_weight={0: 1.1}).fit(X, y)
