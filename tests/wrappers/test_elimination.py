import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE, SelectPercentile
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from probfs import GaussianKernel, InputError, Kernel, RecursiveElimination
from probfs import SupportVectorClassifier as SVM
from probfs.datasets import load

PRECISE_SVC = SVC(kernel="linear", tol=1e-8)


class CustomGaussianKernel(Kernel):
    def __call__(self, A, B):
        return rbf_kernel(A, B, gamma=1 / 8)


def generate_samples(n_samples=40, n_features=30, n_classes=2):
    y = np.arange(n_samples) % n_classes
    X = np.random.default_rng(0).normal(size=(n_samples, n_features))
    X[:, :3] += 2 * (y[:, None] == np.arange(3) % n_classes)
    return X, y


def compute_order(X, y, **params):
    return RecursiveElimination(n_features=1, **params).fit(X, y).order_


def compute_reference_order(model, X, y, **params):
    return RFE(model, n_features_to_select=1, **params).fit(X, y).ranking_.argsort()


@pytest.mark.parametrize("name", ["alon", "golub", "gravier", "pomeroy", "shipp", "singh"])
def test_selection_equals_precise_rfe_on_real_studies(name, shared):
    data = load(name, shared)
    Z = scale(data.X[:, :200])
    y = data.y
    selector = RecursiveElimination(n_features=16, step=1).fit(Z, y)
    assert_array_equal(selector.get_support(), RFE(PRECISE_SVC, n_features_to_select=16).fit(Z, y).support_)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_compiled_elimination_equals_refitting(n_classes, monkeypatch):
    monkeypatch.setattr("probfs.wrappers.elimination_linear._CANDIDATE_COUNT", 24)
    X, y = generate_samples(20, 150, n_classes)
    X *= np.geomspace(1e-2, 1e3, 150)
    refitted = make_pipeline(StandardScaler(with_mean=False), SVM())
    assert_array_equal(compute_order(X, y, step=1), compute_order(X, y, step=1, estimator=refitted))
    refitted = make_pipeline(StandardScaler(with_std=False), SVM())
    assert_array_equal(
        compute_order(X, y, step=1, estimator=SVM()), compute_order(X, y, step=1, estimator=refitted)
    )


@pytest.mark.parametrize("size", [1, 5, 16])
def test_prefix_of_the_order_equals_the_smaller_rfe_panel(size):
    X, y = generate_samples()
    panel = RFE(PRECISE_SVC, n_features_to_select=size, step=7).fit(scale(X), y).get_support(indices=True)
    assert sorted(compute_order(X, y, step=7)[:size]) == list(panel)


def test_fractional_step_applies_to_the_remaining_features():
    feature_counts = []

    class RecordingRidge(Ridge):
        def fit(self, X, y):
            feature_counts.append(X.shape[1])
            return super().fit(X, y)

    compute_order(*generate_samples(20, 32), estimator=RecordingRidge(), step=0.5)
    assert feature_counts == [32, 16, 8, 4, 2]


def test_any_model_with_coefficients_ranks_as_in_rfe():
    X, y = generate_samples(n_classes=3)
    logistic = LogisticRegression(class_weight={"a": 5})
    names = np.array(list("abc"), object)[y]
    for model, outcome in (logistic, names), (Ridge(), y), (Ridge(), X[:, 5] + X[:, 9] ** 3):
        assert_array_equal(
            compute_order(X, outcome, estimator=model, step=1), compute_reference_order(model, X, outcome)
        )
    pipeline = make_pipeline(StandardScaler(), Ridge())
    assert_array_equal(
        compute_order(sparse.csr_array(X), y, estimator=pipeline, step=1),
        compute_reference_order(Ridge(), scale(X), y),
    )
    pipeline = make_pipeline(SelectPercentile(percentile=80), SVM())
    assert set(compute_order(X, y, estimator=pipeline)[:3]) == {0, 1, 2}


def test_kernel_criterion_finds_an_interaction_with_any_kernel():
    X = np.random.default_rng(0).normal(size=(150, 10))
    y = X[:, 3] * X[:, 7] > 0
    selectors = [
        RecursiveElimination(n_features=2, estimator=make_pipeline(scaler, SVM(kernel=kernel))).fit(9 * X, y)
        for kernel in (GaussianKernel(2), CustomGaussianKernel())
        for scaler in (StandardScaler(), StandardScaler(with_mean=False))
    ]
    for selector in selectors:
        assert set(selector.order_[:2]) == {3, 7}
        assert_allclose(selector.scores_, selectors[0].scores_, atol=1e-5)
    assert SVM().fit(X[:, [3, 7]], y).score(X[:, [3, 7]], y) < 0.75  # The classes are not linearly separable.


@pytest.mark.parametrize(
    "params", [{}, {"step": 1}, {"estimator": ExtraTreesClassifier(3, max_depth=2, random_state=0)}]
)
def test_ranking_is_independent_of_column_order_and_storage(params):
    X, y = generate_samples()
    X[:, 4] = 1
    X[:, 6] = X[:, 5]
    expected = compute_order(X, y, **params)
    permutation = np.random.default_rng(1).permutation(30)
    assert expected[-1] == 4
    assert_array_equal(X[:, permutation[compute_order(X[:, permutation], y, **params)]], X[:, expected])
    if "estimator" not in params:
        assert_array_equal(compute_order(sparse.csr_array(X), y, **params), expected)


@pytest.mark.parametrize("step", [1, 0.5])
def test_zero_weights_switch_to_balanced_class_weights_or_warn(step):
    X = scale(generate_samples(200, 6)[0][:, 3:])
    y = np.arange(200) < 20
    assert_allclose(SVM().fit(X, y).coef_, 0, atol=1e-9)
    default_scores, balanced_scores = (
        RecursiveElimination(n_features=1, step=step, estimator=model).fit(X, y).scores_
        for model in (None, SVM(class_weight="balanced"))
    )
    assert default_scores.all()
    assert_allclose(default_scores, balanced_scores, atol=1e-6)
    with pytest.warns(UserWarning, match='class_weight="balanced"'):
        selector = RecursiveElimination(step=step, estimator=SVM(class_weight={True: 1.1})).fit(X, y)
    assert not selector.get_support().any()


@pytest.mark.parametrize("step", [1, 0.1])
def test_zero_weights_in_a_later_fit_switch_to_balanced_class_weights(step):
    X = generate_samples(100, 40)[0][:, 3:]
    y = np.arange(100) < 7
    assert SVM().fit(scale(X), y).score(scale(X), y) > 0.95
    assert RecursiveElimination(n_features=1, step=step).fit(X, y).scores_.all()


@pytest.mark.parametrize(
    ("convert", "n_features", "step"),
    [(np.asarray, 20, 1), (np.asarray, 300, 0.2), (sparse.csr_array, 300, 0.2)],
)
def test_working_sets_rank_as_the_full_gram_matrix(convert, n_features, step, monkeypatch):
    X, y = generate_samples(420, n_features, 3)
    order = compute_order(convert(X), y, step=step)
    monkeypatch.setattr("probfs.solvers.svm.linear.MAX_FULL_GRAM_SAMPLE_COUNT", 420)
    assert_array_equal(order, compute_order(X, y, step=step))


def test_many_samples_use_the_primal_solver_or_raise():
    X, y = generate_samples(12_000, 8)
    assert set(compute_order(X, y, step=1)[:3]) == {0, 1, 2}
    with pytest.raises(InputError, match=r"GiB\. Use LinearKernel"):
        compute_order(X, y, estimator=SVM(kernel=GaussianKernel()))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        *[({"step": step}, "step must be") for step in (0, 1.0, 2.5, True, "half")],
        ({"estimator": Ridge}, r"estimator=Ridge\(\)"),
        ({"estimator": "svm"}, "scikit-learn estimator"),
        ({"estimator": SVC()}, "neither coef_ nor"),
        ({"estimator": make_pipeline(PCA(), SVM())}, "not combine them"),
    ],
)
def test_invalid_parameter_raises(params, message):
    with pytest.raises(InputError, match=message):
        compute_order(*generate_samples(), **params)


def test_primal_ranking_is_independent_of_storage():
    y = np.arange(5400) % 2
    X = np.random.default_rng(0).poisson(1 + 0.3 * y[:, None] * (np.arange(40) < 6)).astype(float)
    assert_array_equal(compute_order(sparse.csr_array(X), y), compute_order(X, y))
