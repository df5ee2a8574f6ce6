import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.model_selection import LeaveOneOut

from probfs import InputError, SignalToNoiseFilter, WeightedVotingClassifier
from probfs.datasets import load


def compute_votes(X, in_class, X_test):
    X, X_test = ((values - X.mean(axis=0)) / X.std(axis=0) for values in (X, X_test))
    a = X[in_class]
    b = X[~in_class]
    score = (a.mean(0) - b.mean(0)) / (a.std(0, ddof=1) + b.std(0, ddof=1))
    return score * (X_test - (a.mean(0) + b.mean(0)) / 2)


def test_two_classes_follow_the_published_formulas(make_samples):
    X, y, X_test = make_samples(30, 12, effect=0.3)
    votes = compute_votes(X, y == 1, X_test)
    names = np.array(["ALL", "AML"])
    strength = abs(votes.sum(1)) / abs(votes).sum(1)
    expected_labels = names[1 * (votes.sum(1) > 0)]
    model = WeightedVotingClassifier().fit(X, names[y])
    assert_array_equal(model.predict(X_test), expected_labels)
    assert_allclose(model.prediction_strength(X_test), strength)
    assert 0 < (strength < 0.3).sum() < len(X_test)
    assert_array_equal(model.predict_or_abstain(X_test), np.where(strength < 0.3, None, expected_labels))
    assert_array_equal(model.predict_or_abstain(X_test, 0), expected_labels)
    with pytest.raises(InputError, match="min_strength must be"):
        model.predict_or_abstain(X_test, 30)


def test_multiclass_votes_are_one_versus_rest(make_samples):
    X, y, X_test = make_samples(40, 12, 4)
    votes = np.stack([compute_votes(X, y == label, X_test) for label in range(4)], axis=1)
    top_two = [sorted(sample, key=sum)[-2:] for sample in votes]
    model = WeightedVotingClassifier().fit(X, y)
    assert_array_equal(model.predict(X_test), votes.sum(axis=2).argmax(axis=1))
    assert_allclose(
        model.prediction_strength(X_test), [sum(a - b) / sum(abs(a) + abs(b)) for b, a in top_two]
    )


@pytest.mark.parametrize(("class_weight", "log_prior_odds"), [("balanced", 0), (None, -np.log(3))])
def test_probabilities_are_calibrated_with_duplicate_features(class_weight, log_prior_odds):
    y = np.arange(8000) % 4 == 0
    x = np.random.default_rng(0).normal(size=8000) + 2 * y - 1
    model = WeightedVotingClassifier(class_weight=class_weight).fit(np.tile(x[:, None], 5), y)
    assert_allclose(
        model.predict_proba(np.tile(x[:, None], 5))[:, 1], expit(2 * x + log_prior_odds), atol=0.03
    )


def test_probabilities_ignore_scales_and_constant_features(make_samples):
    X, y, X_test = make_samples(30, 6, 3)
    expected = WeightedVotingClassifier().fit(X, y).predict_proba(X_test)
    scales = np.geomspace(1e-9, 1e9, 6)
    model = WeightedVotingClassifier().fit(np.c_[(X + 99) * scales, np.full(30, 0.1)], y)
    assert_allclose(model.predict_proba(np.c_[(X_test + 99) * scales, X_test[:, 0]]), expected, atol=1e-6)


def test_degenerate_samples_give_finite_results(make_samples):
    X, y, _ = make_samples(12)
    for X_train, labels in (np.c_[X, y], y), (X[:2], y[:2]), (X, np.arange(12) == 0):
        model = WeightedVotingClassifier().fit(X_train, labels)
        assert model.predict_proba(X_train).min() > 1e-6
        assert np.isfinite(model.prediction_strength(X_train)).all()
    assert WeightedVotingClassifier().fit(0 * X, y).predict_or_abstain(X).tolist() == [None] * 12


def test_leave_one_out_on_the_leukemia_training_set_is_as_published(shared):
    golub = load("golub", shared)
    X = np.log10(np.clip(golub.X[34:], 100, 16000))
    y = golub.y[34:]
    predictions = []
    for train, test in LeaveOneOut().split(X):
        selector = SignalToNoiseFilter(n_features=50, per_class=True).fit(X[train], y[train])
        model = WeightedVotingClassifier().fit(selector.transform(X[train]), y[train])
        predictions.extend(model.predict_or_abstain(selector.transform(X[test])))
    assert (predictions.count(None), sum(y == np.array(predictions))) == (2, 36)
