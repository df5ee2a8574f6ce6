import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from probfs import InputError, LogCPM
from probfs.matrix.blocks import to_dense
from tests.preprocessing.matrices import parametrize_layout, simulate_counts


def compute_cpm(X):
    return 1e6 * X / np.maximum(X.sum(axis=1, keepdims=True), 1)


@parametrize_layout
@pytest.mark.parametrize("dtype", [np.int32, np.float32, float])
def test_library_size_is_computed_before_filtering(layout, dtype):
    X_train = simulate_counts(0)
    X_test = simulate_counts(1)
    X_test[0] = 0
    is_retained = (compute_cpm(X_train) >= 50).sum(axis=0) >= 3
    actual = LogCPM(min_cpm=50).fit(layout(X_train.astype(dtype))).transform(layout(X_test.astype(dtype)))
    assert not is_retained.all()
    assert sparse.issparse(actual) == (layout is not np.array)
    assert_allclose(to_dense(actual), np.log2(1 + compute_cpm(X_test)[:, is_retained]))


def test_rejects_negative_values():
    with pytest.raises(InputError, match="cannot be counts"):
        LogCPM().fit(simulate_counts(0) - 1)
