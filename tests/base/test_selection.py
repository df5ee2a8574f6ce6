"""A selection holds only what the method chose, and the class codes follow a declared order."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import probfs
from probfs.base.selector_adapter import run_selector
from probfs.models.holdout import fit_predict

pytestmark = pytest.mark.filterwarnings("error", "ignore:No features were selected")

CODES = np.arange(18) % 3
X = np.random.default_rng(0).normal(size=(18, 80)) + np.outer(CODES, np.arange(80) == 5) * 9
GRADES = pd.Categorical.from_codes(
    np.array([0, 2, 3])[CODES], ["low", "unused", "medium", "high"], ordered=True
)


@probfs.estimator
class LimitedGreedyFilter(probfs.GreedyFilter):
    count: int = 0

    def criterion(self, data, chosen):
        return np.where(np.arange(data.n_features) < self.count, data.explained, -np.inf)


class CodeOrderFilter(probfs.ScoreFilter):
    def score_features(self, X, y):
        # Only feature 5 exceeds 6, and its class means are 0, 9 and 18.
        means = [X[y == code].max(axis=1).mean() for code in range(3)]
        assert means == sorted(means)
        return X.max(axis=0)


@pytest.mark.parametrize(
    ("selector", "min_count", "max_count"),
    [
        (probfs.LassoSelector(n_features=60), 1, 59),
        (probfs.HSICLasso(n_features=60), 1, 59),
        (probfs.FeatureVectorMachine(n_features=60), 1, 60),
        (probfs.RecursiveElimination(estimator=DecisionTreeClassifier(random_state=0)), 1, 1),
        (LimitedGreedyFilter(count=3), 3, 3),
        (LimitedGreedyFilter(), 0, 0),
        (probfs.FilterChain(stages=[LimitedGreedyFilter(count=3), probfs.AnovaFilter()]), 3, 3),
        (probfs.FilterChain(stages=[probfs.AnovaFilter(), LimitedGreedyFilter(count=3)]), 3, 3),
        (probfs.FilterChain(stages=[LimitedGreedyFilter(), probfs.AnovaFilter()]), 0, 0),
        (probfs.StabilitySelection(selector=LimitedGreedyFilter(n_features=5), n_subsamples=2), 0, 0),
    ],
    ids=lambda value: type(value).__name__,
)
def test_every_accessor_of_a_short_selection_agrees(selector, min_count, max_count):
    selected = selector.fit(X, CODES).selected_
    assert_array_equal(selector.selection_.order[: selector.selection_.size], selected)
    assert min_count <= len(selected) <= max_count
    assert_array_equal(selector.get_support(indices=True), np.sort(selected))
    assert_array_equal(selector.transform(X), X[:, np.sort(selected)])
    assert_array_equal(selector.summary().query("selected").index, selected)
    assert_array_equal(
        run_selector(selector, probfs.TrainingSet(X, CODES, np.arange(3)), 60, 0)[0].selected, selected
    )


def test_kept_features_are_selected_when_nothing_else_is():
    chain = probfs.FilterChain(stages=[LimitedGreedyFilter(), probfs.AnovaFilter()], keep=[9, 2])
    assert chain.fit(X, CODES).selected_.tolist() == [9, 2]


@pytest.mark.parametrize(
    "cls",
    [probfs.LassoSelector, probfs.SVMWeightSelector, probfs.RecursiveElimination, probfs.SequentialSelector],
)
def test_a_model_based_selector_is_not_padded_with_constants(cls):
    assert cls(n_features=3).fit(np.c_[np.ones((18, 2)), X[:, 5]], CODES).selected_.tolist() == [2]


@pytest.mark.parametrize(
    "selector",
    [
        CodeOrderFilter(),
        probfs.FilterChain(stages=[probfs.AnovaFilter(), CodeOrderFilter()]),
        probfs.StabilitySelection(selector=CodeOrderFilter(n_features=1), n_subsamples=2, n_jobs=1),
        make_pipeline(StandardScaler(with_mean=False, with_std=False), CodeOrderFilter()),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_a_filter_receives_codes_in_category_order(selector):
    assert selector.fit(X, pd.Series(GRADES))
    data = probfs.TrainingSet(X, CODES, np.array(["low", "medium", "high"]))
    assert run_selector(selector, data, 1, 0)[0].selected.tolist() == [5]


class WithoutClassesAttribute:
    def fit(self, X, y):
        self.model = LogisticRegression().fit(X, y)

    def predict(self, X):
        return self.model.predict(X)

    def predict_proba(self, X):
        return self.model.predict_proba(X)


class WithReversedClasses(WithoutClassesAttribute):
    @property
    def classes_(self):
        return self.model.classes_[::-1]

    def predict_proba(self, X):
        return self.model.predict_proba(X)[:, ::-1]


@pytest.mark.parametrize(
    "classifier", [LogisticRegression(), WithoutClassesAttribute(), WithReversedClasses()]
)
@pytest.mark.parametrize("classes", [["low", "medium", "high"], [2, 0, 1]])
def test_probability_columns_follow_the_given_class_order(classifier, classes):
    prediction = fit_predict(classifier, X, CODES, X, np.array(classes))
    assert_allclose(prediction.probs, LogisticRegression().fit(X, CODES).predict_proba(X), atol=1e-6)
    assert_array_equal(prediction.codes, CODES)
