import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

import probfs
from probfs.models.holdout import fit_predict, fit_predictor

MODELS = [
    probfs.GaussianClassifier(),
    probfs.GaussianClassifier(covariance="pooled"),
    probfs.GaussianClassifier(covariance="diagonal"),
    probfs.LogisticClassifier(tol=1e-13),
    probfs.NearestNeighborsClassifier(),
    probfs.NearestNeighborsClassifier(metric="correlation"),
]


def parametrize_models(models):
    return pytest.mark.parametrize("model", models, ids=repr)


def fit_predict_proba(model, X, y, X_test):
    return clone(model).fit(X, y).predict_proba(X_test)


def test_classifier_protocol_requires_only_fit_and_predict():
    assert all(isinstance(model, probfs.Classifier) for model in [*MODELS, SVC()])
    assert not isinstance(probfs.AnovaFilter(), probfs.Classifier)


@parametrize_models(MODELS[:-1])  # A constant feature changes the correlation between samples.
@pytest.mark.parametrize(("n_features", "n_constants"), [(4, 2), (4, 40), (40, 40)])
def test_constant_features_do_not_change_probabilities(model, n_features, n_constants, make_samples):
    X, y, X_test = make_samples(30, n_features, effect=0.3)
    padding = [(0, 0), (0, n_constants)]
    padded = fit_predict_proba(
        model, np.pad(X, padding, constant_values=0.1), y, np.pad(X_test, padding, constant_values=3)
    )
    assert_allclose(padded, fit_predict_proba(model, X, y, X_test), atol=1e-6)


@parametrize_models(MODELS)
def test_degenerate_samples_give_a_finite_log_loss(model, make_samples):
    X, y, X_test = make_samples(12)
    for X_train, labels in (
        (X[:, [0, 0, 1, 1]], y),
        (X, np.arange(12) == 0),
        (X[:2], y[:2]),
        (np.c_[X[:, 1:], y], y),
    ):
        assert np.isfinite(clone(model).fit(X_train, labels).predict_log_proba(X_test)).all()
    for width in 4, 20:
        constant = np.ones((12, width))
        assert_allclose(fit_predict_proba(model, constant, y, constant[:1]), [[2 / 3, 1 / 3]])
        balanced = clone(model).set_params(class_weight="balanced")
        assert_allclose(fit_predict_proba(balanced, constant, y, constant[:1]), [[0.5, 0.5]])


@parametrize_models([model for model in MODELS if model.batched])
@pytest.mark.parametrize("n_features", [1, 3, 25])
def test_batched_fit_equals_separate_fits(model, n_features, make_samples):
    X, y, X_test = make_samples(18, 6 * n_features, 3)
    X[:, 0] = 1
    X, X_test = (np.moveaxis(values.reshape(-1, 2, 3, n_features), 0, 2) for values in (X, X_test))
    weights = np.array([1.0, 2, 3])
    batched = model.learn(X, y, weights).log_probabilities(X_test)
    for index in np.ndindex(2, 3):
        assert_allclose(
            batched[index], model.learn(X[index], y, weights).log_probabilities(X_test[index]), atol=1e-9
        )


SPARSE_MODELS = [
    probfs.GaussianClassifier(covariance="diagonal"),
    probfs.GaussianClassifier(shrinkage=1.0),
    probfs.NearestNeighborsClassifier(),
    probfs.NearestNeighborsClassifier(metric="correlation"),
    probfs.WeightedVotingClassifier(),
    probfs.SupportVectorClassifier(),
]


@parametrize_models(
    [*SPARSE_MODELS, *MODELS[:2], probfs.SupportVectorClassifier(kernel=probfs.GaussianKernel())]
)
@pytest.mark.parametrize("convert", [np.asfortranarray, sparse.csr_array, sparse.csc_array])
def test_float32_in_any_storage_equals_dense_float64(model, convert, make_samples):
    X, y, X_test = make_samples(450, 20, 3, effect=0.3)
    X, X_test = (values.clip(0).astype(np.float32) for values in (X, X_test))
    expected = fit_predict_proba(model, np.float64(X), y, np.float64(X_test))
    assert_allclose(fit_predict_proba(model, convert(X), y, convert(X_test)), expected, atol=1e-6)


@parametrize_models(SPARSE_MODELS)
def test_sparse_input_stays_sparse(model):
    rng = np.random.default_rng(0)  # With an integer seed, scipy permutes all 180 million positions.
    X = sparse.random_array((6000, 30_000), density=1e-3, format="csr", random_state=rng)
    y = np.arange(6000) % 2
    fit_predict_proba(model, X, y, X[:20])  # Excludes compilation from the peak.
    tracemalloc.start()
    fit_predict_proba(model, X, y, X[:20])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(X.shape) / 20


@parametrize_models([*MODELS[:2], probfs.SupportVectorClassifier(kernel=probfs.GaussianKernel())])
def test_oversized_model_raises_with_its_size_and_a_remedy(model):
    with pytest.raises(probfs.InputError, match=r"1\.3 GiB.*(diagonal|LinearKernel)"):
        model.fit(sparse.eye_array(6000, 30_000), np.arange(6000) % 2)


def test_subclass_that_overrides_learn_receives_dense_float64(make_samples):
    class ShiftedClassifier(probfs.WeightedVotingClassifier):
        def learn(self, X, y, class_weights):
            assert X.dtype == np.float64
            return super().learn(X + 1, y, class_weights)

    X, y, _ = make_samples()
    ShiftedClassifier().fit(sparse.csr_array(X, dtype=np.float32), y)


def test_class_weight_is_keyed_by_label_and_allows_an_absent_class():
    X = np.ones((4, 1))
    y = ["b", "a", "b", "a"]
    for weights in {"b": 3}, {"a": 1, "b": 3, "rare": 9}:
        assert_allclose(
            fit_predict_proba(probfs.GaussianClassifier(class_weight=weights), X, y, X[:1]), [[0.25, 0.75]]
        )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            probfs.LogisticClassifier(class_weight={"A": 2}),
            r"names \['A'\], but the classes are \['a', 'b'\]",
        ),
        (probfs.LogisticClassifier(class_weight={"a": -1}), "class_weight must be a number above 0"),
        (probfs.LogisticClassifier(class_weight="auto"), "class_weight.* must be one of"),
        (probfs.LogisticClassifier(C=0), "C must be a number above 0"),
        (probfs.GaussianClassifier(covariance="full"), "covariance must be one of"),
        (probfs.GaussianClassifier(shrinkage=2), "shrinkage.* at most 1"),
        (probfs.GaussianClassifier(shrinkage=2, covariance="diagonal"), "shrinkage.* at most 1"),
        (probfs.GaussianClassifier(shrinkage=0), "singular.*shrinkage='auto'"),
        (probfs.GaussianClassifier(priors=[1.0]), "priors needs a positive number for each of 2"),
        (probfs.GaussianClassifier(priors=[1, 0]), "priors needs"),
        (probfs.GaussianClassifier(priors={"a": 1, "b": 1}), "priors needs"),
        (probfs.GaussianClassifier(priors="equal"), "priors needs"),
        (probfs.NearestNeighborsClassifier(n_neighbors=0), "n_neighbors must be"),
        (probfs.NearestNeighborsClassifier(metric="cosine"), "metric must be one of"),
    ],
)
def test_invalid_parameter_raises(model, message):
    with pytest.raises(probfs.InputError, match=message):
        model.fit(np.eye(4), ["a", "a", "b", "b"])


@parametrize_models(
    [*MODELS, *SPARSE_MODELS[-2:], probfs.SupportVectorClassifier(kernel=probfs.GaussianKernel())]
)
def test_exported_predictor_equals_the_classifier(model, make_samples):
    X, y, X_test = make_samples()
    model = clone(model)
    assert model.can_export_predictor()
    with pytest.raises(NotFittedError):
        model.export_predictor()
    predictor = model.fit(X, y).export_predictor()
    assert isinstance(predictor, probfs.Predictor)
    assert_allclose(predictor.log_probabilities(X_test), model.predict_log_proba(X_test))


class ReversedFitMixin:
    def fit(self, X, y):
        return super().fit(X, 1 - y)


class ReversedFitClassifier(ReversedFitMixin, probfs.GaussianClassifier):
    pass


class ReversedPredictClassifier(probfs.GaussianClassifier):
    def predict(self, X):
        return 1 - super().predict(X)


@parametrize_models([ReversedFitClassifier(), ReversedPredictClassifier()])
def test_overridden_fit_or_predict_is_called_and_prevents_export(model, make_samples):
    X, y, X_test = make_samples()
    classes = np.arange(2)
    expected = 1 - probfs.GaussianClassifier().fit(X, y).predict(X_test)
    assert fit_predictor(model, X, y, classes) is None
    assert_allclose(fit_predict(model, X, y, X_test, classes).codes, expected)
    assert_allclose(fit_predict(model, X[None], y, X_test[None], classes).codes, [expected])
    assert not model.can_export_predictor()
    with pytest.raises(probfs.InputError, match="cannot export a Predictor"):
        clone(model).fit(X, y).export_predictor()
