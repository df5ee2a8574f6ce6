import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, Ridge

from probfs import InputError, LassoPenalty, LinearBasisModel, LqPenalty, Penalty, RidgePenalty
from probfs.solvers import reweighting

parametrize_feature_count = pytest.mark.parametrize("feature_count", [8, 100])


@attrs.frozen
class CallablePenalty(Penalty):
    cost: object

    def __call__(self, weights):
        return self.cost(weights)


def simulate_samples(feature_count, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, feature_count)) + rng.normal(size=(30, 1))
    return X, 5 + X[:, :3] @ [3, -2, 1.5] + 0.3 * rng.normal(size=30)


def fit_model(penalty, X, y):
    return LinearBasisModel(penalty=penalty).fit(X, y)


@parametrize_feature_count
@pytest.mark.parametrize(
    ("penalty", "reference"),
    [
        (RidgePenalty(6), Ridge(6)),
        (RidgePenalty(1e-12), Ridge(1e-12, solver="svd")),
        (CallablePenalty(RidgePenalty(6)), Ridge(6)),
        (LassoPenalty(6), Lasso(6 / 60, tol=1e-12, max_iter=10**5)),
        (CallablePenalty(LassoPenalty(6)), Lasso(6 / 60, tol=1e-12, max_iter=10**5)),
        (
            CallablePenalty(lambda weights: 3 * abs(weights) + 1.5 * weights**2),
            ElasticNet(0.2, tol=1e-12, max_iter=10**5),
        ),
    ],
)
def test_exact_and_generic_solvers_match_scikit_learn(penalty, reference, feature_count):
    X, y = simulate_samples(feature_count)
    model = fit_model(penalty, X, y)
    reference.fit(X, y)
    assert_allclose([*model.coef_, model.intercept_], [*reference.coef_, reference.intercept_], atol=1e-4)
    assert_array_equal(model.coef_ == 0, reference.coef_ == 0)


def test_wide_ridge_is_accurate_with_one_large_scale_feature():
    X, y = simulate_samples(100)
    scales = np.r_[1e9, np.ones(99)]
    # At the square root of that scale, the feature's penalty is already negligible.
    expected = fit_model(RidgePenalty(), X * scales**0.5, y).predict(X * scales**0.5)
    assert_allclose(fit_model(RidgePenalty(), X * scales, y).predict(X * scales), expected, atol=1e-5)


@given(st.integers(3, 60), st.integers(0, 2**32))
def test_ridge_norm_decreases_with_strength(feature_count, seed):
    X, y = simulate_samples(feature_count, seed)
    norms = [np.linalg.norm(fit_model(RidgePenalty(strength), X, y).coef_) for strength in (0, 0.01, 1, 100)]
    assert (np.diff(norms) < 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_lasso_solves_constrained_problem(seed):
    X, y = simulate_samples(8, seed)
    weights = fit_model(LassoPenalty(20), X, y).coef_
    X = X - X.mean(axis=0)
    y = y - y.mean()
    parts = minimize(
        lambda parts: np.mean((y - np.c_[X, -X] @ parts) ** 2),
        np.zeros(16),
        bounds=[(0, None)] * 16,
        constraints={"type": "ineq", "fun": lambda parts: abs(weights).sum() - parts.sum()},
        tol=1e-13,
    ).x
    assert_allclose(weights, parts[:8] - parts[8:], atol=1e-5)


@parametrize_feature_count
@pytest.mark.parametrize("q", [0.1, 0.5, 0.9, 1.3, 3, 8])
def test_any_exponent_reaches_stationary_point(q, feature_count):
    X, y = simulate_samples(feature_count)
    model = fit_model(LqPenalty(6, q), X, y)
    is_nonzero = model.coef_ != 0
    weights = model.coef_[is_nonzero]
    negative_gradient = (y - model.predict(X)) @ X[:, is_nonzero]
    assert_allclose(negative_gradient, 3 * q * np.sign(weights) * abs(weights) ** (q - 1), atol=1e-3)
    if q <= 0.5:
        assert np.flatnonzero(is_nonzero).tolist() == [0, 1, 2]


@parametrize_feature_count
def test_capped_penalty_does_not_shrink_large_weights(feature_count):
    X, y = simulate_samples(feature_count)
    weights = fit_model(CallablePenalty(lambda weights: 10 * np.minimum(abs(weights), 0.5)), X, y).coef_
    assert_allclose(weights, np.pad(fit_model(None, X[:, :3], y).coef_, (0, feature_count - 3)), atol=1e-6)


def test_iteration_limit_warns(monkeypatch):
    monkeypatch.setattr(reweighting, "_MAX_ITER", 1)
    with pytest.warns(ConvergenceWarning, match="Standardise"):
        fit_model(LqPenalty(6, 1.1), *simulate_samples(8))


def test_invalid_penalty_is_rejected():
    for cost in lambda weights: abs(weights).sum(), lambda weights: weights**3, np.sqrt:
        with pytest.raises(InputError, match="CallablePenalty must return a cost"):
            fit_model(CallablePenalty(cost), *simulate_samples(8))
    for parameters in {"strength": -1}, {"q": 0}:
        with pytest.raises(InputError, match=f"{next(iter(parameters))} must be"):
            LqPenalty(**parameters)
