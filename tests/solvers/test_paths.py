import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge

from probfs import InputError, LogisticClassifier, lasso_path, logistic_path


def simulate_problem(seed, sample_count=30, feature_count=40, n_classes=0):
    """Return correlated features of mixed scales, including a duplicate and a constant, and an outcome."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(sample_count, feature_count)) + rng.normal(size=(sample_count, 1))
    y = latent[:, :2] @ [2.0, -1.0] + rng.normal(size=sample_count)
    X = latent * rng.uniform(0.5, 2, feature_count) + rng.normal(size=feature_count)
    X[:, -1] = 3.0
    X[:, -2] = X[:, 0]
    return X, y.argsort().argsort() * n_classes // sample_count if n_classes else y


def compute_max_violation(X, y, path, l1_ratio=1.0, weights=None, factors=1.0):
    """Return the largest violation of the optimality conditions, relative to alpha."""
    weights = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    max_violation = 0
    for alpha, coefs, intercept in zip(path.alphas, path.coefs, path.intercepts, strict=True):
        scores = X @ coefs.T + intercept
        if path.classes is None:
            residuals = scores - y
        else:
            residuals = expit(scores) - y if scores.ndim == 1 else softmax(scores, 1) - np.eye(y.max() + 1)[y]
        gradient = residuals.T * weights @ X + alpha * (1 - l1_ratio) * factors * coefs
        l1 = alpha * l1_ratio * factors
        violations = np.where(coefs != 0, abs(gradient + l1 * np.sign(coefs)), abs(gradient) - l1)
        max_violation = max(max_violation, violations.max() / alpha, abs(weights @ residuals).max() / alpha)
    return max_violation


@given(
    seed=st.integers(0, 10**6),
    sample_count=st.integers(12, 60),
    feature_count=st.sampled_from([5, 40, 600]),
    n_classes=st.sampled_from([0, 2, 4]),
    l1_ratio=st.sampled_from([1.0, 1.0, 0.5, 0.02, 0.0]),
)
def test_solutions_satisfy_optimality_conditions(seed, sample_count, feature_count, n_classes, l1_ratio):
    X, y = simulate_problem(seed, sample_count, feature_count, n_classes)
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.2, 2, sample_count)
    factors = rng.uniform(0.5, 2, feature_count)
    factors[2] = 0
    compute_path = logistic_path if n_classes else lasso_path
    path = compute_path(X, y, 12, l1_ratio=l1_ratio, sample_weight=weights, penalty_factors=factors)
    assert compute_max_violation(X, y, path, l1_ratio, weights, factors) < 1e-3
    assert not path.coefs[..., -1].any()


@given(seed=st.integers(0, 10**6), n_classes=st.sampled_from([0, 2, 3]))
def test_coefs_are_zero_from_max_alpha(seed, n_classes):
    X, y = simulate_problem(seed, n_classes=n_classes)
    targets = np.eye(n_classes)[y] if n_classes else y
    max_alpha = abs(X.T @ (targets - targets.mean(axis=0))).max() / len(y)
    compute_path = logistic_path if n_classes else lasso_path
    assert compute_path(X, y, 2).alphas[0] == pytest.approx(max_alpha, rel=1e-4)
    coefs = compute_path(X, y, max_alpha * np.array([0.999, 1, 10])).coefs
    assert coefs[0].any()
    assert not coefs[1:].any()


@pytest.mark.parametrize("seed", range(5))
def test_lasso_solves_constrained_problem(seed):
    X, y = simulate_problem(seed, feature_count=8)
    coefs = lasso_path(X, y, [0.3]).coefs[0]
    X = X - X.mean(axis=0)
    y = y - y.mean()
    signed_design = np.hstack([X, -X])
    expected = optimize.minimize(
        lambda parts: np.mean((y - signed_design @ parts) ** 2),
        np.zeros(16),
        bounds=[(0, None)] * 16,
        constraints={"type": "ineq", "fun": lambda parts: abs(coefs).sum() - parts.sum()},
        tol=1e-12,
    )
    assert np.mean((y - X @ coefs) ** 2) == pytest.approx(expected.fun, rel=1e-6)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.4, 0.0])
def test_lasso_path_matches_scikit_learn(l1_ratio):
    X, y = simulate_problem(1)
    X = X[:, :-2]
    weights = np.linspace(0.5, 2, len(y))
    path = lasso_path(X, y, [0.02, 0.5, 0.1], l1_ratio=l1_ratio, sample_weight=weights)
    for alpha, coefs, intercept in zip([0.02, 0.5, 0.1], path.coefs, path.intercepts, strict=True):
        reference = ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**6)
        reference = (reference if l1_ratio else Ridge(alpha * weights.sum())).fit(X, y, weights)
        np.testing.assert_allclose([intercept, *coefs], [reference.intercept_, *reference.coef_], atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("solver", ["newton", "sgd"])
def test_l1_classifier_matches_scikit_learn(n_classes, solver):
    X, y = simulate_problem(2, 60, 12, n_classes)
    X = X[:, :-2]
    model = LogisticClassifier(penalty="l1", C=0.5, class_weight="balanced", solver=solver).fit(X, y)
    reference = LogisticRegression(l1_ratio=1, C=0.5, solver="saga", tol=1e-10, max_iter=10**5)
    if reference.get_params().get("penalty") == "l2":  # Before scikit-learn 1.8, l1_ratio alone is ignored.
        reference.set_params(penalty="elasticnet")
    reference.fit(X, y)
    np.testing.assert_allclose(model.coef_, reference.coef_, atol=2e-3)
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-3)


@given(seed=st.integers(0, 10**6), feature_count=st.sampled_from([5, 50]), n_classes=st.integers(2, 3))
def test_stochastic_solver_matches_newton_solver(seed, feature_count, n_classes):
    X, y = simulate_problem(seed, 30, feature_count, n_classes)
    newton, sgd = (
        LogisticClassifier(solver=name, class_weight={0: 2}).fit(X, y) for name in ("newton", "sgd")
    )
    np.testing.assert_allclose(sgd.coef_, newton.coef_, atol=2e-3)
    np.testing.assert_allclose(sgd.predict_proba(X), newton.predict_proba(X), atol=2e-3)


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.csc_matrix, np.asfortranarray])
@pytest.mark.parametrize("n_classes", [0, 3])
def test_path_is_independent_of_storage(convert, n_classes):
    X, y = simulate_problem(3, 50, 400, n_classes)
    X = np.where(X > 1.5, X, 0).astype(np.float32)[:, :-2]
    compute_path = logistic_path if n_classes else lasso_path
    np.testing.assert_allclose(
        compute_path(convert(X), y, 10).coefs, compute_path(X.astype(float), y, 10).coefs, atol=1e-3
    )


@pytest.mark.parametrize("has_duplicate", [False, True])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.3])
def test_compressed_tall_path_satisfies_optimality_conditions(has_duplicate, l1_ratio):
    X, y = simulate_problem(6, 3000, 30)
    X = X if has_duplicate else np.delete(X, -2, axis=1)
    path = lasso_path(X, y, 20, eps=1e-3, l1_ratio=l1_ratio)
    assert compute_max_violation(X, y, path, l1_ratio) < 1e-3
    assert path.alphas[0] * l1_ratio == pytest.approx(abs((y - y.mean()) @ X).max() / len(y))
    assert not path.coefs[:, -1].any()


def test_zero_alpha_gives_finite_fit_of_singular_or_separable_data():
    X, y = simulate_problem(4)
    linear_path = lasso_path(X, y, [0.0])
    np.testing.assert_allclose(X @ linear_path.coefs[0] + linear_path.intercepts[0], y, atol=1e-5)
    separable_path = logistic_path(X, y > 0, [0.0])
    assert ((X @ separable_path.coefs[0] + separable_path.intercepts[0] > 0) == (y > 0)).all()


def test_iteration_limit_warns():
    X, y = simulate_problem(5, n_classes=2)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        logistic_path(X, y, [0.01], max_iter=1)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        LogisticClassifier(solver="sgd", max_iter=2).fit(X, y)


@pytest.mark.parametrize(
    "parameters",
    [
        {"alphas": [-1]},
        {"alphas": 0},
        {"l1_ratio": 2},
        {"penalty_factors": [1, 1]},
        {"sample_weight": np.zeros(30)},
        {"sample_weight": np.ones(3)},
    ],
)
def test_invalid_parameter_is_rejected(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        lasso_path(*simulate_problem(0), **parameters)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [0, 3])
def test_infinite_penalty_factor_excludes_feature(n_classes, convert):
    X, y = simulate_problem(0, n_classes=n_classes)
    compute_path = logistic_path if n_classes else lasso_path
    factors = np.r_[np.inf, 1, 0, np.ones(37)]
    path, reduced_path = (
        compute_path(convert(X[:, start:]), y, 5, penalty_factors=factors[start:]) for start in (0, 1)
    )
    assert not path.coefs[..., 0].any()
    np.testing.assert_allclose(path.coefs[..., 1:], reduced_path.coefs, atol=1e-6)
    with pytest.raises(InputError, match=r"holds -inf at position 0\.$"):
        compute_path(X, y, penalty_factors=-factors)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_integer_weights_equal_repeated_samples(n_classes, convert):
    X, y = simulate_problem(7, n_classes=n_classes)
    X = X[:, :-2]
    counts = np.arange(len(y)) % 4
    compute_path = logistic_path if n_classes else lasso_path
    path = compute_path(convert(X), y, 8, l1_ratio=0.9, sample_weight=counts)
    expected = compute_path(X.repeat(counts, axis=0), y.repeat(counts), 8, l1_ratio=0.9)
    np.testing.assert_allclose(path.alphas, expected.alphas, rtol=1e-4)
    np.testing.assert_allclose(path.coefs, expected.coefs, atol=1e-3)
    np.testing.assert_allclose(path.intercepts, expected.intercepts, atol=1e-3)
