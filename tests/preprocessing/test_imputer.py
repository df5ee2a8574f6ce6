import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import SimpleImputer

from probfs import Imputer
from probfs.matrix.blocks import to_dense
from tests.preprocessing.matrices import parametrize_layout, simulate_counts


@parametrize_layout
@pytest.mark.parametrize(
    ("strategy", "sklearn_strategy"), [("median", "median"), ("mean", "mean"), ("minimum", np.min)]
)
def test_matches_simple_imputer(strategy, sklearn_strategy, layout):
    X_train = simulate_counts(0, missing_rate=0.2)
    X_test = simulate_counts(1, missing_rate=0.2)
    actual = Imputer(strategy=strategy).fit(layout(X_train)).transform(layout(X_test))
    assert_allclose(to_dense(actual), SimpleImputer(strategy=sklearn_strategy).fit(X_train).transform(X_test))


@pytest.mark.parametrize("strategy", ["median", "mean", "minimum"])
def test_unobserved_feature_is_filled_with_zero(strategy):
    X = simulate_counts(0, missing_rate=0.2)
    X[:, 3] = np.nan
    assert not Imputer(strategy=strategy).fit_transform(X)[:, 3].any()
