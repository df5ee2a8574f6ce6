import numpy as np
import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, MissingRateFilter
from probfs.matrix.blocks import to_dense
from tests.preprocessing.matrices import parametrize_layout, simulate_counts


@parametrize_layout
def test_filters_by_training_missing_rate(layout):
    X_train = simulate_counts(0, missing_rate=0.3)
    X_test = simulate_counts(1, missing_rate=0.3)
    is_retained = np.isnan(X_train).mean(axis=0) <= 0.3
    fitted = MissingRateFilter(max_missing=0.3).fit(layout(X_train))
    assert_array_equal(to_dense(fitted.transform(layout(X_test))), X_test[:, is_retained])
    assert list(fitted.get_feature_names_out()) == [f"x{index}" for index in np.flatnonzero(is_retained)]


def test_raises_if_all_features_are_removed():
    with pytest.raises(InputError, match="removed all 40 features"):
        MissingRateFilter(max_missing=0).fit(simulate_counts(0, missing_rate=0.9))
