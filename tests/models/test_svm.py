import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC

from probfs import GaussianKernel, InputError, Kernel, LinearKernel, PolynomialKernel
from probfs import SupportVectorClassifier as SVM

pytestmark = pytest.mark.filterwarnings("error")


@attrs.frozen
class FunctionKernel(Kernel):
    function: object = laplacian_kernel

    def __call__(self, A, B):
        return self.function(A, B)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("shared_params", [{}, {"C": 0.003}, {"C": 3, "class_weight": "balanced"}])
@pytest.mark.parametrize(
    ("kernel", "params"),
    [
        (LinearKernel(), {"kernel": "linear"}),
        (PolynomialKernel(), {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}),
        (GaussianKernel(2), {"gamma": 1 / 8}),
        (FunctionKernel(), {"kernel": laplacian_kernel}),
    ],
)
def test_fit_equals_scikit_learn_svc(kernel, params, shared_params, n_classes, make_samples):
    X, y, X_test = make_samples(60, 4, n_classes, effect=0.7)
    model = SVM(kernel=kernel, **shared_params).fit(X, y)
    reference = SVC(tol=1e-9, break_ties=True, **params, **shared_params).fit(X, y)
    # libsvm stores its kernel matrix in single precision.
    assert_allclose(model.decision_function(X_test), reference.decision_function(X_test), atol=3e-3)
    assert_allclose(model.intercept_, reference.intercept_, atol=1e-3)
    assert_array_equal(model.predict(X_test), reference.predict(X_test))
    assert_array_equal(model.support_, reference.support_)
    if n_classes == 2:
        assert_allclose(model.dual_coef_, reference.dual_coef_, atol=1e-3)
    assert hasattr(model, "coef_") == hasattr(reference, "coef_")
    if hasattr(model, "coef_"):
        assert_allclose(model.coef_, reference.coef_, atol=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_optimality_conditions_hold_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(4, 90)
    d = rng.choice([1, 3, 20, 200])
    C = 10.0 ** rng.integers(-2, 2)
    X = rng.normal(size=(n, d)).round(seed % 3) * 10.0 ** rng.integers(-2, 4, d) + 1e4
    X[-2:] = X[:2]
    y = np.r_[0, 1, rng.integers(2, size=n - 2)]
    assert_optimal(X, y, C)


@pytest.mark.parametrize("n_features", [5, 200])
def test_optimality_conditions_hold_on_hundreds_of_samples(n_features, make_samples):
    X, y, _ = make_samples(700, n_features, effect=0.2)
    assert_optimal(X + 1e4, y, C=1)


def assert_optimal(X, y, C):
    """Check the Karush-Kuhn-Tucker conditions of a linear fit to samples around 1e4."""
    model = SVM(C=C).fit(X, y)
    t = 2 * y - 1
    a = np.zeros(len(y))
    a[model.support_] = model.dual_coef_[0] * t[model.support_]
    margins = t * model.decision_function(X)
    assert a.min() >= 0
    assert a.max() <= C
    assert abs(a @ t) < 1e-9 * C
    assert (margins[a < C] > 1 - 1e-4).all()
    assert (margins[a > 0] < 1 + 1e-4).all()
    assert_allclose(model.coef_[0], (a * t) @ (X - 1e4), atol=1e-6)
    assert_allclose(model.slacks_[0], np.maximum(1 - margins, 0), atol=1e-4)


def test_margin_is_the_distance_between_the_classes():
    X = [[-3], [-1], [2], [5]]
    y = [0, 0, 1, 1]
    for kernel in LinearKernel(), PolynomialKernel(1):
        model = SVM(C=100, kernel=kernel).fit(X, y)
        assert_allclose(model.margin_, [3])
        assert_array_equal(model.support_vectors_, [[-1], [2]])


def test_warm_start_reaches_the_same_fit_in_fewer_steps(make_samples):
    X, y, X_test = make_samples(100, 10, 3, effect=0.3)
    warm = SVM(warm_start=True).fit(X[:50], y[:50])
    for C in 1, 10, 0.1, 0.11:
        cold = SVM(C=C).fit(X, y)
        assert_allclose(
            warm.set_params(C=C).fit(X, y).predict_proba(X_test), cold.predict_proba(X_test), atol=1e-6
        )
    assert warm.n_iter_ < cold.n_iter_ / 2
    expected = warm.dual_coef_
    warm.learn(X[::-1], y, np.ones(3))
    assert_array_equal(warm.dual_coef_, expected)


def test_probabilities_are_calibrated_on_signal_and_on_noise():
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 2
    X = rng.normal(size=(3000, 300))
    noise_model = SVM().fit(X[:60], y[:60])
    assert noise_model.score(X[:60], y[:60]) == 1
    assert log_loss(y[60:], noise_model.predict_proba(X[60:])) < np.log(2) + 0.05
    x = X[:, :1] + 2 * y[:, None] - 1
    assert np.abs(SVM().fit(x[:600], y[:600]).predict_proba(x)[:, 1] - expit(2 * x[:, 0])).mean() < 0.03


def test_votes_agree_with_probabilities_in_any_sample_order(make_samples):
    X, y, _ = make_samples(60, 3, 5, effect=0.3)
    X_test = 3 * np.random.default_rng(1).normal(size=(2000, 3))
    model = SVM().fit(X, y)
    votes = model.decision_function(X_test)
    assert (votes.max(axis=1) < 3.5).any()  # For some samples, no class has all its votes.
    assert_array_equal(model.predict_proba(X_test).argmax(axis=1), votes.argmax(axis=1))
    reversed_model = SVM().fit(X[::-1, ::-1], 4 - y[::-1])
    assert_allclose(
        reversed_model.predict_proba(X_test[:, ::-1])[:, ::-1], model.predict_proba(X_test), atol=1e-6
    )


@pytest.mark.parametrize("sizes", [(1, 1), (1, 9), (2, 2), (10, 10), (1, 2, 9)])
def test_tiny_separable_classes_get_moderate_probabilities(sizes):
    y = np.repeat(range(len(sizes)), sizes)
    X = 10 * np.eye(len(sizes))[y] + np.random.default_rng(0).normal(size=(len(y), len(sizes))) / 10
    true_class_probabilities = SVM().fit(X, y).predict_proba(X)[np.arange(len(y)), y]
    assert 0.6 < true_class_probabilities.min() <= true_class_probabilities.max() < 0.95


def test_constant_features_and_an_indefinite_kernel_give_finite_results(make_samples):
    X, y, X_test = make_samples()
    assert_allclose(SVM().fit(0 * X, y).predict_proba(X_test[:1]), [[2 / 3, 1 / 3]], atol=0.02)
    for function in lambda A, B: np.tanh(A @ B.T - 1), lambda A, B: -A @ B.T:
        assert np.isfinite(SVM(kernel=FunctionKernel(function)).fit(X, y).predict_log_proba(X_test)).all()


def test_many_samples_use_the_primal_solver_or_raise(make_samples):
    X, y, X_test = make_samples(12_000)
    model = SVM().fit(X + 100, y)
    assert_allclose(
        model.decision_function(X_test + 100),
        SVC(kernel="linear").fit(X, y).decision_function(X_test),
        atol=0.05,
    )
    assert not hasattr(model, "dual_coef_")
    with pytest.raises(InputError, match=r"1\.1 GiB. Use LinearKernel"):
        SVM(kernel=GaussianKernel()).fit(X, y)
    with pytest.raises(InputError, match="1,000 classes"):
        SVM().fit(X, np.arange(12_000) % 1000)


def test_invalid_parameters_raise_and_poor_fits_warn(make_samples):
    X, y, _ = make_samples(effect=0.1)
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        SVM(max_iter=2).fit(X, y)
    with pytest.warns(ConvergenceWarning, match="Standardise"):
        SVM().fit(1e9 * X, y)
    with pytest.warns(UserWarning, match="zero for all pairs of distinct samples"):
        SVM(kernel=GaussianKernel()).fit(1e3 * X, y)
    for params, message in [
        ({"C": 0}, "C must be"),
        ({"kernel": "rbf"}, r"probfs.Kernel, such as GaussianKernel\(\)"),
        ({"kernel": PolynomialKernel(900)}, "infinity"),
        ({"kernel": FunctionKernel(lambda A, B: A)}, "each pair of rows"),
        ({"kernel": FunctionKernel(lambda A, B: A @ B.T + A[:, :1])}, "not symmetric"),
    ]:
        with pytest.raises(InputError, match=message):
            SVM(**params).fit(X, y)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    ("kernel", "n_features"), [(LinearKernel(), 5), (LinearKernel(), 200), (GaussianKernel(), 5)]
)
def test_working_sets_equal_the_full_gram_matrix(kernel, n_features, n_classes, make_samples, monkeypatch):
    X, y, X_test = make_samples(700, n_features, n_classes, effect=0.2)
    model = SVM(kernel=kernel).fit(X, y)
    for module in "gram", "linear":
        monkeypatch.setattr(f"probfs.solvers.svm.{module}.MAX_FULL_GRAM_SAMPLE_COUNT", 700)
    reference = SVM(kernel=kernel).fit(X, y)
    # If w = 0, the multipliers are not unique, but their sum is.
    assert_allclose(abs(model.dual_coef_).sum(axis=1), abs(reference.dual_coef_).sum(axis=1), atol=1e-5)
    assert_allclose(model.predict_proba(X_test), reference.predict_proba(X_test), atol=1e-6)


def test_lazy_kernel_rows_are_validated(make_samples):
    X, y, _ = make_samples(401)
    with pytest.raises(InputError, match="not symmetric"):
        SVM(kernel=FunctionKernel(lambda A, B: A @ B.T + A[:, :1])).fit(X, y)
    with pytest.warns(UserWarning, match="zero for all pairs of distinct samples"):
        SVM(kernel=GaussianKernel()).fit(1e3 * X, y)


def compute_objective(weights, intercept, X, y, C=1):
    return weights @ weights / 2 + C * np.maximum(1 - (2 * y - 1) * (X @ weights + intercept), 0).sum()


@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("max_hessian_size", [1000, 0], ids=["lagrangian", "descent"])
def test_each_primal_algorithm_approximates_the_exact_objective(
    max_hessian_size, convert, make_samples, monkeypatch
):
    X, y, _ = make_samples(900, 30, effect=0.3)
    X = X.clip(0).astype(np.float32)
    exact = SVM().fit(X, y)
    monkeypatch.setattr("probfs.solvers.svm.linear_primal._MAX_HESSIAN_FEATURE_COUNT", max_hessian_size)
    monkeypatch.setattr("probfs.solvers.svm.linear._MAX_EXACT_SAMPLE_COUNT", 500)
    approximate = SVM().fit(convert(X), y)
    optimum, objective = (
        compute_objective(model.coef_[0], model.intercept_[0], X, y) for model in (exact, approximate)
    )
    assert optimum < objective < 1.002 * optimum


@pytest.mark.parametrize("n_samples", [600, 5001])
def test_many_samples_are_solved_at_any_scale(n_samples, make_samples):
    X, y, _ = make_samples(n_samples)
    reference = SVM(C=100).fit(X, y)
    rescaled = X * [1e3, 1, 30, 300] + 1e8
    assert_allclose(
        SVM(C=100).fit(rescaled, y).decision_function(rescaled), reference.decision_function(X), atol=0.2
    )


def test_unconverged_coordinate_descent_warns_and_still_predicts(make_samples, monkeypatch):
    monkeypatch.setattr("probfs.solvers.svm.linear_primal._MAX_HESSIAN_FEATURE_COUNT", 0)
    monkeypatch.setattr("probfs.solvers.svm.linear_primal._MAX_PASS_COUNT", 20)
    X, y, _ = make_samples(5001, effect=1)
    with pytest.warns(ConvergenceWarning, match="Standardise"):
        score = SVM().fit(1e3 * X, y).score(1e3 * X, y)
    assert score > SVM().fit(X[:500], y[:500]).score(X, y) - 0.01


def test_class_weight_error_shows_the_label_types(make_samples):
    with pytest.raises(InputError, match=r"names \['0'\], but the classes are \[0, 1\]"):
        SVM(class_weight={"0": 2}).fit(*make_samples()[:2])


def test_docstring_lists_every_fitted_attribute():
    assert all(name in SVM.__doc__ for name in vars(SVM) if name.endswith("_") and name[0] != "_")


def test_support_vectors_reference_a_read_only_memory_map(make_samples, tmp_path, monkeypatch):
    monkeypatch.setattr("probfs.matrix.view.MIN_VIEW_SIZE", 1)
    X, y, _ = make_samples()
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    model = SVM().fit(mapped, y)
    assert np.shares_memory(model.rule_.solution.support_vectors.source, mapped)
    assert_array_equal(model.support_vectors_, X[model.support_])


def test_user_defined_kernel_prevents_export():
    assert not SVM(kernel=FunctionKernel()).can_export_predictor()
