import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB

import probfs
from probfs import SequentialSelector

y = np.arange(60) % 3
X = np.random.default_rng(0).normal(size=(60, 12)) + np.outer(y, np.linspace(0, 0.8, 12))


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    ("classifier", "reference_classifier"),
    [
        (probfs.GaussianClassifier(shrinkage=1.0), GaussianNB(var_smoothing=0)),
        (probfs.NearestNeighborsClassifier(), probfs.NearestNeighborsClassifier()),
        (LinearDiscriminantAnalysis(), LinearDiscriminantAnalysis()),
    ],
)
def test_each_prefix_equals_the_scikit_learn_selection(direction, classifier, reference_classifier):
    cv = StratifiedKFold(4)
    order = (
        SequentialSelector(estimator=classifier, n_features=5, direction=direction, cv=cv).fit(X, y).order_
    )
    for size in 2, 5:
        reference = SequentialFeatureSelector(
            reference_classifier,
            n_features_to_select=size,
            direction=direction,
            scoring="neg_log_loss",
            cv=cv,
        )
        assert_array_equal(np.sort(order[:size]), reference.fit(X, y).get_support(indices=True))


def test_duck_typed_classifier_is_trained_on_complete_groups():
    training_columns = []

    class CentroidClassifier:
        def fit(self, X, y):
            training_columns.append(X[:, 0])
            self.labels = np.unique(y)
            self.means = np.array([X[y == label].mean(axis=0) for label in self.labels])

        def predict(self, X):
            return self.labels[((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)]

    # The two samples of a group have equal values, and no two groups do.
    groups = np.arange(40) // 2
    values = np.column_stack([groups, groups + 100 * (groups % 2)])
    labels = np.array(["a", "b"])[groups % 2]
    selector = SequentialSelector(estimator=CentroidClassifier(), n_features=1).fit(values, labels, groups)
    assert selector.order_[0] == 1
    assert training_columns
    assert all((np.unique(column, return_counts=True)[1] == 2).all() for column in training_columns)


@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_splitter_that_splits_a_group_is_rejected():
    with pytest.raises(probfs.InputError, match="splits a group"):
        SequentialSelector(cv=KFold(3)).fit(X, y, groups=np.arange(60) % 10)


def test_backward_search_over_too_many_features_recommends_a_chain():
    with pytest.raises(probfs.InputError, match="FilterChain"):
        SequentialSelector(direction="backward").fit(np.tile(X, 30), y)


def test_search_above_the_cost_limit_recommends_a_chain():
    with pytest.raises(probfs.InputError, match=r"1\.1e\+11 values.*FilterChain"):
        SequentialSelector().fit(sparse.eye_array(20_000), np.arange(20_000) % 2)


def test_list_of_splits_gives_the_scores_of_its_splitter():
    splitter = StratifiedKFold(3)
    splits = [(train.tolist(), test) for train, test in splitter.split(X, y)]
    expected = SequentialSelector(n_features=3, cv=splitter).fit(X, y).scores_
    assert_array_equal(SequentialSelector(n_features=3, cv=splits).fit(X, y).scores_, expected)


@pytest.mark.parametrize("cv", [[], "five", [1, 2], [(1, 2)], [(range(50), [60])]], ids=str)
def test_invalid_cv_is_rejected(cv):
    with pytest.raises(probfs.InputError, match="rows of these 60 samples"):
        SequentialSelector(cv=cv).fit(X, y)
