"""Ties are ordered without the labels, and infinite scores are reported."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import f_classif

import probfs
from probfs.matrix.view import MatrixView
from probfs.testing.variants import create_storage_variants

pytestmark = pytest.mark.filterwarnings("error")


class ZeroScore(probfs.ScoreFilter):
    laws = ("symmetric", "scale-invariant", "any-storage")

    def score_features(self, X, y):
        return np.zeros(X.shape[1])


class ZeroCriterion(probfs.GreedyFilter):
    def criterion(self, data, chosen):
        return np.zeros(data.n_features)


class ZeroRanking(probfs.Selector):
    def rank_features(self, data):
        return data.rank(np.zeros(data.n_features))


class IdentityStep:
    def apply(self, X):
        return X

    def select_columns(self, columns):
        return self


class TestZeroScore(probfs.testing.suite(ZeroScore())):
    def test_ranks_signal_above_noise(self):
        with pytest.raises(pytest.fail.Exception, match="which is noise"):
            super().test_ranks_signal_above_noise()


parametrize_zero_selectors = pytest.mark.parametrize("cls", [ZeroScore, ZeroCriterion, ZeroRanking])


def simulate_study(seed=0):
    y = np.arange(40) % 2
    X = np.random.default_rng(seed).normal(size=(40, 100))
    X[:, :10] += 6 * y[:, None]
    return X, y


@parametrize_zero_selectors
def test_tied_features_are_ordered_without_the_labels(cls):
    X, y = simulate_study()
    shuffled = np.random.default_rng(0).permutation(y)
    assert_array_equal(cls().fit(X, y).order_, cls().fit(X, shuffled).order_)


def test_a_constant_score_finds_markers_at_the_chance_rate():
    counts = [
        (ZeroScore(n_features=10).fit(*simulate_study(seed)).selected_ < 10).sum() for seed in range(200)
    ]
    assert np.mean(counts) == pytest.approx(10 * 10 / 100, abs=0.35)


@parametrize_zero_selectors
def test_tie_order_is_invariant_to_permutation_scale_and_storage(cls):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    X = rng.permuted(np.tile(1.0 * (np.arange(40) < 12), (70, 1)), axis=1).T
    expected = cls().fit(X, y).order_
    rows = rng.permutation(40)
    columns = rng.permutation(70)
    transformed = (X[rows][:, columns] + 100) * np.geomspace(1e-9, 1e9, 70)
    assert_array_equal(columns[cls().fit(transformed, y[rows]).order_], expected)
    for stored in create_storage_variants(X).values():
        assert_array_equal(cls().fit(stored, y).order_, expected)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("steps", [(), (IdentityStep(),)])
def test_a_view_has_the_keys_of_its_copy(convert, steps):
    X = simulate_study()[0].clip(0)
    view = MatrixView(convert(X), np.arange(5, 35), np.arange(0, 100, 3), steps=steps)
    expected = probfs.TrainingSet(X[5:35, ::3], None, None).get_tie_keys()
    assert_allclose(probfs.TrainingSet(view, None, None).get_tie_keys(), expected)


@pytest.mark.parametrize("cls", [probfs.AnovaFilter, probfs.PanelFilter, probfs.LassoSelector])
def test_no_key_is_computed_without_a_tie_between_varying_features(cls, monkeypatch):
    monkeypatch.setattr("probfs.data.training_set.compute_tie_keys", lambda *_: pytest.fail("computed"))
    X, y = simulate_study()
    X[:, -3:] = 1
    cls(n_features=5).fit(X[:, 9:], y)


@pytest.mark.parametrize("base", [ZeroScore, ZeroCriterion])
def test_a_declared_second_score_orders_ties_and_is_validated(base):
    class TieBreakingFilter(base):
        def score_ties(self, data):
            return data.f_statistic

    class InvalidFilter(base):
        def score_ties(self, data):
            return 1.0

    X, y = simulate_study()
    assert_array_equal(TieBreakingFilter().fit(X, y).selected_, np.argsort(-f_classif(X, y)[0])[:64])
    with pytest.raises(
        ValueError, match=r"InvalidFilter\.score_ties must return one number for each feature"
    ):
        InvalidFilter().fit(X, y)


def test_an_unsupervised_filter_ignores_the_labels():
    X, y = simulate_study()
    X = 1.0 * (X > 0)
    selector = probfs.MixtureOverlapFilter()
    assert_array_equal(selector.fit(X, y).order_, selector.fit(X).order_)


@pytest.mark.parametrize(
    ("base", "hook", "value"),
    [
        (probfs.ScoreFilter, "score_features", np.inf),
        (probfs.ScoreFilter, "score_features", -np.inf),
        (probfs.AnovaFilter, "score_features", np.inf),
        (probfs.GreedyFilter, "criterion", np.inf),
        (probfs.MRMRFilter, "criterion", np.inf),
    ],
)
def test_an_infinite_score_from_a_hook_warns_once_and_names_the_feature(base, hook, value):
    scores = np.arange(100.0)
    scores[7] = value
    selector = type("Custom", (base,), {hook: lambda *_: scores})()
    for outer in selector, probfs.FilterChain(stages=[selector]):
        with pytest.warns(UserWarning, match=r"Custom gave an infinite score to 1 feature.*'x7'") as records:
            outer.fit(*simulate_study())
        assert len(records) == 1


@pytest.mark.parametrize("cls", [probfs.AnovaFilter, probfs.SignalToNoiseFilter, probfs.MRMRFilter])
def test_a_perfect_separator_has_an_infinite_score_without_a_warning(cls):
    X, y = simulate_study()
    X[:, 50] = y
    selector = cls().fit(X, y)
    assert selector.order_[0] == 50
    assert selector.scores_[50] == np.inf
