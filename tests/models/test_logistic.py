import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from probfs import InputError, LogisticClassifier

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("shape", "parameters", "scales"),
    [
        pytest.param({}, {}, 1, id="default"),
        pytest.param({}, {"class_weight": "balanced", "C": 0.05}, 1, id="balanced"),
        pytest.param({}, {"class_weight": {0: 0.2, 1: 5}}, 1, id="weighted"),
        pytest.param({"n_samples": 20, "n_features": 50}, {}, 1, id="wide"),
        pytest.param({"n_samples": 20, "n_features": 90}, {}, 1, id="sample span"),
        pytest.param({"n_samples": 1500, "n_features": 6}, {}, 1, id="sampled preconditioner"),
        pytest.param({"effect": 20}, {"C": 100}, 1, id="separable"),
        pytest.param({}, {}, np.array([0.01, 1, 300, 5000]), id="unscaled"),
    ],
)
def test_fit_matches_scikit_learn(n_classes, shape, parameters, scales, make_samples):
    X, y, X_test = make_samples(n_classes=n_classes, **shape)
    X = (X + 3) * scales
    X_test = (X_test + 3) * scales
    model = LogisticClassifier(**parameters).fit(X, y)
    reference = LogisticRegression(solver="newton-cholesky", tol=1e-12, **parameters).fit(X, y)
    assert_allclose(model.coef_ * scales, reference.coef_ * scales, atol=1e-4)
    assert_allclose(model.intercept_, reference.intercept_, atol=1e-3)
    assert_allclose(model.decision_function(X_test), reference.decision_function(X_test), atol=1e-3)
    assert_allclose(model.predict_proba(X_test), reference.predict_proba(X_test), atol=1e-5)
    assert model.n_iter_ < 30  # A wrong Hessian reaches the same optimum, slowly.


@given(
    n_features=st.sampled_from([1, 5, 24, 40, 60]),
    n_classes=st.integers(2, 5),
    C=st.sampled_from([1e-4, 1, 1e4]),
    max_scale=st.sampled_from([1, 1e2, 1e4]),
    effect=st.sampled_from([0, 1, 10]),
    seed=st.integers(0, 2**32),
)
def test_gradient_is_zero_on_ill_conditioned_problems(n_features, n_classes, C, max_scale, effect, seed):
    rng = np.random.default_rng(seed)
    y = np.arange(25) % n_classes
    X = rng.standard_t(2, (25, n_features)) + effect * rng.normal(size=(n_classes, n_features))[y]
    X *= np.geomspace(max_scale, 1, n_features)
    model = LogisticClassifier(C=C, tol=1e-12).fit(X, y)
    residuals = (np.eye(n_classes)[y] - model.predict_proba(X))[:, -len(model.coef_) :]
    tolerance = 1e-5 * np.abs(residuals).sum() + 1e-12
    assert_allclose(residuals.sum(axis=0), 0, atol=tolerance)
    assert_allclose((residuals.T @ X - model.coef_ / C) / np.abs(X).max(axis=0), 0, atol=tolerance)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("scale", [1e3, 1e6, 1e9])
def test_wide_fit_is_accurate_with_one_large_scale_feature(n_classes, scale, make_samples):
    X, y, X_test = make_samples(20, 19, n_classes, effect=0.5)
    X[:, 0] *= scale
    X_test[:, 0] *= scale
    probabilities = (
        LogisticClassifier()
        .fit(np.c_[X, np.zeros((20, 50))], y)
        .predict_proba(np.c_[X_test, np.zeros((20, 50))])
    )
    assert_allclose(probabilities, LogisticClassifier().fit(X, y).predict_proba(X_test), atol=1e-4)


@pytest.mark.parametrize(("n_classes", "seed"), [(2, 454), (3, 35), (3, 39)])
def test_line_search_handles_outliers(n_classes, seed):
    X = 100 * np.random.default_rng(seed).standard_cauchy((12, 3))
    y = np.arange(12) % n_classes
    reference = LogisticRegression(solver="newton-cg", tol=1e-10, max_iter=1000).fit(X, y)
    assert_allclose(LogisticClassifier().fit(X, y).predict_proba(X), reference.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.csc_array, np.asfortranarray])
@pytest.mark.parametrize(
    ("shape", "n_classes", "factor_scale"),
    [((60, 900), 3, 0), ((900, 320), 2, 3), ((900, 320), 3, 0), ((2100, 2200), 2, 0)],
)
def test_many_features_reach_optimum_in_any_storage(convert, shape, n_classes, factor_scale):
    rng = np.random.default_rng(0)
    y = np.arange(shape[0]) % n_classes
    X = rng.poisson(0.05 + 0.1 * (y[:, None] == np.arange(shape[1]) % 20), shape).astype(np.float32)
    X += factor_scale * rng.normal(size=(len(y), 4)) @ rng.normal(size=(4, shape[1]))
    X[:, 0] = 7
    model = LogisticClassifier(C=0.1, class_weight={0: 2}).fit(convert(X), y)
    reference = LogisticRegression(C=0.1, class_weight={0: 2}, solver="newton-cg", tol=1e-9).fit(
        X.astype(float), y
    )
    assert_allclose(model.coef_, reference.coef_, atol=3e-4)
    assert_allclose(model.predict_proba(convert(X)), reference.predict_proba(X), atol=3e-4)


def test_wide_matrix_is_not_copied():
    X = np.random.default_rng(0).standard_normal((100, 40_000), np.float32)
    y = np.arange(100) % 2
    LogisticClassifier().fit(X, y)
    tracemalloc.start()
    LogisticClassifier().fit(X, y)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < X.nbytes / 3


def test_iteration_limit_warns(make_samples):
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        assert LogisticClassifier(max_iter=1).fit(*make_samples()[:2]).coef_.any()


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("solver", ["newton", "sgd"])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 2}])
def test_integer_weights_equal_repeated_samples(n_classes, penalty, solver, class_weight, make_samples):
    X, y, X_test = make_samples(30, n_classes=n_classes)
    counts = np.random.default_rng(0).integers(4, size=30)
    parameters = {"penalty": penalty, "class_weight": class_weight, "C": 0.3}
    model = LogisticClassifier(solver=solver, **parameters).fit(X, y, sample_weight=counts)
    reference = LogisticClassifier(**parameters).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(model.predict_proba(X_test), reference.predict_proba(X_test), atol=1e-3)


@pytest.mark.parametrize("shape", [(60, 4), (20, 90), (400, 310)])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_weighted_fit_matches_scikit_learn(shape, n_classes, make_samples):
    X, y, X_test = make_samples(*shape, n_classes=n_classes, effect=0.2)
    weights = np.linspace(0, 3, len(y))
    parameters = {"class_weight": {0: 2}, "C": 0.1}
    model = LogisticClassifier(**parameters).fit(X, y, sample_weight=weights)
    reference = LogisticRegression(solver="newton-cg", tol=1e-10, **parameters).fit(X, y, weights)
    assert_allclose(model.predict_proba(X_test), reference.predict_proba(X_test), atol=1e-4)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -1, 1], "sample_weight must be finite and non-negative, but holds -1 at position 2"),
        ([1, np.nan, 1, 1], "sample_weight must be finite and non-negative, but holds nan at position 1"),
        ([1, 1, 1], "sample_weight has 3 values"),
        (np.ones((4, 2)), "sample_weight must be a 1-D sequence of numbers"),
        (list("abcd"), "sample_weight must be a 1-D sequence of numbers"),
        ([0, 0, 1, 1], "sample_weight is zero .* one class"),
    ],
)
def test_invalid_sample_weight_is_rejected(weights, message):
    with pytest.raises(InputError, match=message):
        LogisticClassifier().fit(np.eye(4), [0, 0, 1, 1], sample_weight=weights)
