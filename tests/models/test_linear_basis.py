import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV

import probfs
from probfs import LinearBasisModel

BASES = [probfs.IdentityBasis(), probfs.PolynomialBasis(), probfs.GaussianBasis(), probfs.SigmoidBasis()]


def create_least_squares():
    model = LinearRegression()
    return model.set_params(tol=1e-10) if hasattr(model, "tol") else model  # scikit-learn 1.7 added tol.


def simulate_samples(n_samples=40, n_features=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, n_features))
    return X, 3 + np.sin(2 * X[:, 0]) + 0.1 * rng.normal(size=n_samples)


@given(st.sampled_from(BASES), st.integers(2, 40), st.integers(1, 6), st.integers(0, 2**32))
def test_residuals_are_orthogonal_to_design(basis, n_samples, n_features, seed):
    X, y = simulate_samples(n_samples, n_features, seed)
    model = LinearBasisModel(basis=basis).fit(X, y)
    assert_allclose((y - model.predict(X)) @ np.c_[np.ones(n_samples), model.basis_(X)], 0, atol=1e-7)


@pytest.mark.parametrize("n_features", [3, 90])
def test_singular_design_gets_minimum_norm_solution(n_features):
    X, y = simulate_samples(40, n_features)
    X = np.c_[X, 2 * X[:, 0], np.full(40, 0.1)]
    reference = LinearRegression().fit(X, y)
    model = LinearBasisModel().fit(X, y)
    assert_allclose([*model.coef_, model.intercept_], [*reference.coef_, reference.intercept_], atol=1e-9)
    assert_allclose(LinearBasisModel().fit(X + 1e5, y).coef_, reference.coef_, atol=1e-8)


@pytest.mark.parametrize("copy_count", [1, 2])
def test_large_scale_polynomial_matches_numpy(copy_count):
    X, y = simulate_samples(40, 1)
    X = 1000 * (X + 3)
    model = LinearBasisModel(basis=probfs.PolynomialBasis(7)).fit(X.repeat(copy_count, 1), y)
    expected = np.polynomial.Polynomial.fit(X[:, 0], y, 7)(X[:, 0])
    assert_allclose(model.predict(X.repeat(copy_count, 1)), expected, atol=1e-7)


def test_noise_is_maximum_likelihood_gaussian():
    X, y = simulate_samples()
    model = LinearBasisModel(basis=probfs.GaussianBasis()).fit(X, y)
    _, scale = stats.norm.fit(y - model.predict(X), floc=0)
    densities = stats.norm.logpdf(y, model.predict(X), scale)
    assert model.noise_precision_ == pytest.approx(scale**-2)
    assert model.log_likelihood_ == pytest.approx(densities.sum())
    predictive = model.predict_distribution(X)
    assert_allclose(predictive.logpdf(y), densities)
    assert_allclose(predictive.sample(2000, 0).mean(axis=0), model.predict(X), atol=scale / 10)


@pytest.mark.parametrize("penalty", [None, probfs.RidgePenalty(), probfs.LassoPenalty(), probfs.LqPenalty()])
def test_degenerate_samples_give_finite_fit(penalty):
    X, y = simulate_samples(8, 20)
    for columns, target in (X, y), (X, 0 * y), (0 * X, y), (X[:, [0, 0]], X[:, 0]), (X[:1], y[:1]):
        model = LinearBasisModel(penalty=penalty).fit(columns, target)
        assert np.isfinite([*model.coef_, model.noise_precision_, model.log_likelihood_]).all()
        assert model.predict(columns).mean() == pytest.approx(target.mean())


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("shape", [(2000, 40), (40, 2000)])
@pytest.mark.parametrize("has_duplicates", [False, True])
def test_large_design_matches_scikit_learn_in_any_storage(convert, shape, has_duplicates):
    X, y = simulate_samples(*shape)
    X = (np.maximum(X, 0) * np.geomspace(0.1, 10, shape[1])).astype(np.float32)
    X[:, 1] = 5
    if has_duplicates:  # Both Gram matrices become singular.
        X[:, 2] = X[:, 3]
        X[0] = X[1]
        X[0, 2] = X[0, 3]
    for penalty, reference in [
        (None, create_least_squares()),
        (probfs.RidgePenalty(3), Ridge(3)),
        (probfs.LassoPenalty(20), Lasso(10 / len(y), tol=1e-10, max_iter=10**5)),
    ]:
        model = LinearBasisModel(penalty=penalty).fit(convert(X), y)
        assert_allclose(model.predict(convert(X)), reference.fit(X.astype(float), y).predict(X), atol=1e-5)
        assert model.coef_[1] == 0


@pytest.mark.parametrize("shape", [(3000, 2100), (2100, 3000)])
def test_matrix_free_ridge_has_zero_gradient(shape):
    X = sparse.random_array(shape, density=0.01, format="csr", random_state=np.random.default_rng(0))
    y = simulate_samples(shape[0])[1]
    model = LinearBasisModel(penalty=probfs.RidgePenalty(2)).fit(X, y)
    residuals = y - model.predict(X)
    assert_allclose([residuals.sum(), *(residuals @ X)], [0, *(2 * model.coef_)], atol=1e-6)


def test_custom_basis_supports_grid_search():
    class SineBasis(probfs.Basis):
        def __call__(self, X):
            return np.sin(2 * X)

    X, y = simulate_samples(200)
    model = LinearBasisModel(basis=SineBasis(), penalty=probfs.RidgePenalty())
    search = GridSearchCV(model, {"penalty__strength": [1e4, 0.1, 100]}).fit(X, y)
    assert search.best_estimator_.penalty == probfs.RidgePenalty(0.1)
    assert_allclose(search.best_estimator_.coef_, [1, 0], atol=0.03)


def create_basis(function):
    return type("CustomBasis", (probfs.Basis,), {"__call__": staticmethod(function)})()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"basis": probfs.GaussianBasis}, r"basis=GaussianBasis\(\)"),
        ({"penalty": "l1"}, "penalty must be a probfs.Penalty, such as LassoPenalty"),
        ({"basis": create_basis(np.log)}, "CustomBasis returned terms that are NaN"),
        ({"basis": create_basis(np.ravel)}, r"CustomBasis must return shape \(40, terms\)"),
    ],
)
def test_invalid_parameter_is_rejected(parameters, message):
    with pytest.raises(probfs.InputError, match=message):
        LinearBasisModel(**parameters).fit(*simulate_samples())


YEARS = np.arange(1990.0, 2021)[:, None]


@pytest.mark.parametrize(
    ("X", "parameters"),
    [
        (YEARS, {"basis": probfs.PolynomialBasis(7)}),
        (YEARS, {"basis": probfs.PolynomialBasis(7), "penalty": probfs.RidgePenalty()}),
        (YEARS + 1e12, {"basis": probfs.PolynomialBasis(2)}),
        (YEARS, {"basis": probfs.GaussianBasis(15, width=40)}),
        (YEARS ** np.arange(1, 8), {}),
    ],
)
def test_rank_loss_from_rounding_warns(X, parameters):
    with pytest.warns(UserWarning, match="Centre the features"):
        LinearBasisModel(**parameters).fit(X, np.sin(YEARS[:, 0] / 4))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "degree"),
    [(YEARS - 2005, 7), (YEARS % 3, 7), (np.c_[YEARS, 1.8 * YEARS + 32], 3), (simulate_samples(31, 9)[0], 7)],
)
def test_well_conditioned_singular_or_wide_design_does_not_warn(X, degree):
    LinearBasisModel(basis=probfs.PolynomialBasis(degree)).fit(X, np.sin(YEARS[:, 0] / 4))


def test_exported_predictor_reproduces_predictions():
    X, y = simulate_samples()
    model = LinearBasisModel(penalty=probfs.RidgePenalty())
    assert model.can_export_predictor()
    predictor = model.fit(X, y).export_predictor()
    assert_allclose(X @ predictor.coefs[0] + predictor.intercepts[0], model.predict(X))


def test_nonlinear_basis_cannot_export_predictor():
    model = LinearBasisModel(basis=probfs.PolynomialBasis())
    assert not model.can_export_predictor()
    with pytest.raises(probfs.InputError, match="IdentityBasis"):
        model.fit(*simulate_samples()).export_predictor()


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize(
    "penalty", [None, probfs.RidgePenalty(), probfs.LassoPenalty(), probfs.LqPenalty(q=3)]
)
def test_integer_weights_equal_repeated_samples(basis, penalty):
    X, y = simulate_samples()
    counts = np.arange(40) % 4
    model = LinearBasisModel(basis=basis, penalty=penalty).fit(X, y, sample_weight=counts)
    reference = LinearBasisModel(basis=basis, penalty=penalty).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(model.predict(X), reference.predict(X), atol=1e-4)
    assert model.noise_precision_ == pytest.approx(reference.noise_precision_, rel=1e-4)
    assert model.log_likelihood_ == pytest.approx(reference.log_likelihood_, rel=1e-4)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(30, 5), (3000, 30), (40, 2000)])
def test_weighted_fit_matches_scikit_learn(convert, shape):
    X, y = simulate_samples(*shape)
    weights = np.linspace(0, 3, len(y))
    for penalty, reference in [
        (None, create_least_squares()),
        (probfs.RidgePenalty(3), Ridge(3)),
        (probfs.LassoPenalty(20), Lasso(10 / weights.sum(), tol=1e-10, max_iter=10**5)),
    ]:
        model = LinearBasisModel(penalty=penalty).fit(convert(X), y, sample_weight=weights)
        assert_allclose(model.predict(X), reference.fit(X, y, weights).predict(X), atol=1e-5)


def test_zero_sample_weights_are_rejected():
    with pytest.raises(probfs.InputError, match="sample_weight is zero"):
        LinearBasisModel().fit(*simulate_samples(), sample_weight=np.zeros(40))
