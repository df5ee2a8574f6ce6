import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import probfs

TREE = DecisionTreeClassifier(max_depth=2, random_state=0)
IMPUTING_PIPELINE = make_pipeline(StandardScaler(), SimpleImputer(), LogisticRegression())


@pytest.fixture
def study():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = rng.normal(size=(60, 8))
    X[:, 5] += 6 * y
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, y


@pytest.mark.parametrize(
    "wrapper",
    [
        probfs.RecursiveElimination(estimator=TREE, n_features=1),
        probfs.RecursiveElimination(estimator=IMPUTING_PIPELINE, n_features=1),
        probfs.SequentialSelector(estimator=TREE, n_features=1),
        probfs.SequentialSelector(estimator=IMPUTING_PIPELINE, n_features=1),
        probfs.StabilitySelection(selector=SelectFromModel(TREE, max_features=1), n_subsamples=6),
    ],
    ids=lambda wrapper: type(wrapper).__name__,
)
def test_wrapper_accepts_nan_but_not_infinity_if_its_estimator_accepts_nan(wrapper, study):
    X, y = study
    assert_array_equal(wrapper.fit_transform(X, y), RFE(TREE, n_features_to_select=1).fit_transform(X, y))
    X[0, 0] = np.inf
    with pytest.raises(probfs.InputError, match="inf at sample 0"):
        wrapper.fit(X, y)


@pytest.mark.parametrize("estimator", [None, make_pipeline(StandardScaler(), LogisticRegression())], ids=str)
def test_wrapper_rejects_nan_if_its_estimator_does(estimator, study):
    with pytest.raises(probfs.InputError, match="NaN at sample"):
        probfs.RecursiveElimination(estimator=estimator).fit(*study)
