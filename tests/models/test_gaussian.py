import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestCentroid

from probfs import GaussianClassifier, InputError

COVARIANCE_TYPES = ["per-class", "pooled", "diagonal"]


@pytest.mark.parametrize("kind", COVARIANCE_TYPES)
@pytest.mark.parametrize(("n_features", "shrinkage"), [(4, 0), (4, 0.3), (70, 0.3)])
@pytest.mark.parametrize("priors", [None, [5, 2, 3]])
def test_probabilities_equal_bayes_rule_on_scipy_densities(kind, n_features, shrinkage, priors, make_samples):
    X, y, X_test = make_samples(60, n_features, 3)
    class_covariances = [np.cov(X[y == label].T, bias=True) for label in range(3)]
    fraction = 1 if kind == "diagonal" else shrinkage
    log_joint = np.log(priors or np.bincount(y)) + np.zeros((20, 3))
    pooled = np.average(class_covariances, axis=0, weights=np.bincount(y))
    for label in range(3):
        full = class_covariances[label] if kind == "per-class" else pooled
        shrunk = (1 - fraction) * full + fraction * np.diag(full.diagonal())
        log_joint[:, label] += multivariate_normal(X[y == label].mean(axis=0), shrunk).logpdf(X_test)
    model = GaussianClassifier(covariance=kind, shrinkage=shrinkage, priors=priors).fit(X, y)
    assert_allclose(model.predict_log_proba(X_test), log_softmax(log_joint, axis=1), atol=1e-9)


def test_pooled_without_shrinkage_is_linear_discriminant_analysis(make_samples):
    X, y, _ = make_samples()
    S, p, gamma = GaussianClassifier(covariance="pooled", shrinkage=0).fit(X, y).boundary()
    reference = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    assert not S.any()
    assert_allclose([*-p, -gamma], [*reference.coef_[0], *reference.intercept_])


@pytest.mark.parametrize("kind", COVARIANCE_TYPES)
@pytest.mark.parametrize("n_features", [1, 4, 70])
@pytest.mark.parametrize(("first", "second"), [(0, 1), (2, 0)])
def test_quadratic_boundary_equals_the_log_odds(kind, n_features, first, second, make_samples):
    X, y, X_test = make_samples(60, n_features, 3)
    model = GaussianClassifier(covariance=kind, class_weight={2: 3}).fit(X, y)
    S, p, gamma = model.boundary(first, second)
    log_probabilities = model.predict_log_proba(X_test)
    assert_allclose(
        (X_test @ S * X_test).sum(axis=1) / 2 - X_test @ p - gamma,
        log_probabilities[:, second] - log_probabilities[:, first],
    )


def test_default_variances_include_one_pooled_pseudo_sample(make_samples):
    X, y, _ = make_samples(12)
    counts = np.bincount(y)
    class_variances = np.array([X[y == label].var(axis=0) for label in range(2)])
    gaussians = GaussianClassifier().fit(X, y).export_predictor().gaussians
    for count, variances, gaussian in zip(counts, class_variances, gaussians, strict=True):
        expected = (count * variances + counts @ class_variances / 12) / (count + 1)
        assert_allclose(np.asarray(gaussian.covariance).diagonal(), expected)


@pytest.mark.parametrize("kind", COVARIANCE_TYPES)
def test_probabilities_are_scale_invariant(kind, make_samples):
    X, y, X_test = make_samples(20, 30, effect=0.3)
    X[:, 0] = X_test[:, 0] = 0.1
    model = GaussianClassifier(covariance=kind)
    scales = np.geomspace(1e-20, 1e20, 30)
    expected = model.fit(X, y).predict_proba(X_test)
    assert_allclose(
        model.fit((X + 1e4) * scales, y).predict_proba((X_test + 1e4) * scales), expected, atol=1e-7
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_l1_equals_nearest_shrunken_centroids(n_classes, make_samples):
    X, y, X_test = make_samples(30, 200, n_classes, effect=0.5)
    deviations = NearestCentroid().fit(X, y).within_class_std_dev_
    # scikit-learn adds the median deviation to each, which doubles it when all are equal.
    reference = NearestCentroid(shrink_threshold=1.5 / 2).fit(X / deviations, y)
    model = GaussianClassifier(penalty="l1", strength=1.5, class_weight="balanced").fit(X, y)
    assert_allclose(model.means_ / deviations, reference.centroids_, atol=1e-12)
    assert (model.predict(X_test) == reference.predict(X_test / deviations)).all()
    is_removed = np.ptp(model.means_, axis=0) == 0
    assert 0 < is_removed.sum() < 200
    assert_allclose(model.predict_proba(X_test + 5 * is_removed), model.predict_proba(X_test))


def test_l2_scales_the_offsets_and_zero_strength_is_unpenalized(make_samples):
    X, y, X_test = make_samples(30, 50, 3, effect=0.3)
    unpenalized = GaussianClassifier(covariance="diagonal").fit(X, y)
    mean = X.mean(axis=0)
    assert_allclose(
        GaussianClassifier(penalty="l2", strength=3).fit(X, y).means_, (unpenalized.means_ + 3 * mean) / 4
    )
    for penalty in "l1", "l2":
        model = GaussianClassifier(penalty=penalty, strength=0)
        assert_allclose(model.fit(X, y).predict_proba(X_test), unpenalized.predict_proba(X_test))
        assert_allclose(
            model.set_params(strength=1e12).fit(X, y).predict_proba(X_test[:1])[0], np.bincount(y) / 30
        )


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_penalized_batched_fit_equals_separate_fits(penalty, make_samples):
    X, y, X_test = make_samples(18, 30, 3)
    X[:, 0] = 1
    X, X_test = (np.moveaxis(values.reshape(-1, 2, 3, 5), 0, 2) for values in (X, X_test))
    model = GaussianClassifier(penalty=penalty)
    batched = model.learn(X, y, np.ones(3)).log_probabilities(X_test)
    for index in np.ndindex(2, 3):
        assert_allclose(
            batched[index], model.learn(X[index], y, np.ones(3)).log_probabilities(X_test[index]), atol=1e-9
        )


def test_boundary_on_many_features_must_be_linear(make_samples):
    X, y, X_test = make_samples(12, 50_000)
    model = GaussianClassifier(penalty="l1", strength=4).fit(X, y)
    S, p, gamma = model.boundary()
    assert S.shape == (50_000, 50_000)
    assert_allclose(-X_test @ p - gamma, model.predict_log_proba(X_test) @ [-1, 1])
    with pytest.raises(InputError, match="predict_log_proba"):
        GaussianClassifier().fit(X, y).boundary()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"penalty": "lasso"}, "penalty must be one of"),
        ({"penalty": "l1", "strength": -1}, "strength must be"),
        ({"penalty": "l2", "covariance": "pooled"}, "needs diagonal covariance"),
    ],
)
def test_invalid_penalty_raises(params, message):
    with pytest.raises(InputError, match=message):
        GaussianClassifier(**params).fit(np.eye(4), [0, 0, 1, 1])
