import numpy as np
import pytest
from numpy.testing import assert_allclose

from probfs import InputError, LogIntensity
from probfs.matrix.blocks import to_dense
from tests.preprocessing.matrices import parametrize_layout, simulate_counts


@parametrize_layout
def test_default_floor_is_training_quantile(layout):
    X_train = simulate_counts(0, missing_rate=0.1)
    X_test = simulate_counts(1, missing_rate=0.1)
    floor = np.quantile(X_train[X_train > 0], 0.2, method="lower")
    actual = LogIntensity().fit(layout(X_train)).transform(layout(X_test))
    assert_allclose(actual, np.log2(np.maximum(X_test, floor)))


@parametrize_layout
def test_unit_offset_preserves_layout(layout):
    X = simulate_counts(1, missing_rate=0.1)
    actual = LogIntensity(floor=0, offset=1).fit_transform(layout(X))
    assert type(actual) is type(layout(X))
    assert_allclose(to_dense(actual), np.log2(X + 1))


def test_rejects_matrix_without_positive_values():
    with pytest.raises(InputError, match="needs positive values"):
        LogIntensity().fit(-simulate_counts(0))


def test_rejects_zero_floor_with_zero_offset():
    with pytest.raises(InputError, match="log of zero"):
        LogIntensity(floor=0).fit(simulate_counts(0))
