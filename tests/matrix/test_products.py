import numpy as np
import pytest
from scipy import sparse

from probfs.matrix import blocks
from probfs.matrix.moments import Moments
from probfs.matrix.products import multiply_rows, take_columns

CONVERTERS = [sparse.csr_array, sparse.csc_array, np.ascontiguousarray, np.asfortranarray]


@pytest.fixture
def X(monkeypatch):
    monkeypatch.setattr(blocks, "STREAM_BLOCK_SIZE", 500)  # Several slices, and so several threads.
    return np.random.default_rng(0).poisson(0.7, (30, 400)).astype(np.float32)


@pytest.mark.parametrize("convert", CONVERTERS)
@pytest.mark.parametrize("batch", [(), (1,), (3,), (2, 5)])
def test_products_equal_numpy(X, convert, batch):
    vectors = np.random.default_rng(1).normal(size=(*batch, 30))
    np.testing.assert_allclose(multiply_rows(convert(X), vectors), vectors @ X.astype(float), atol=1e-12)


@pytest.mark.parametrize("convert", CONVERTERS)
def test_columns_and_moments_equal_numpy(X, convert):
    np.testing.assert_array_equal(take_columns(convert(X), [399, 0, 17]), X[:, [399, 0, 17]])
    np.testing.assert_array_equal(take_columns(convert(X), [17]), X[:, [17]])  # By binary search.
    moments = Moments.from_matrix(convert(X), np.arange(30) % 3)
    np.testing.assert_allclose(moments.squares[1], 10 * X[1::3].var(axis=0, dtype=float), atol=1e-12)
