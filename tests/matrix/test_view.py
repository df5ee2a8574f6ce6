import numpy as np
import pytest
from scipy import sparse

from probfs.matrix import products, view
from probfs.matrix.blocks import map_dense_blocks, to_dense
from probfs.matrix.moments import Moments
from probfs.matrix.products import count_where, multiply_rows, take_columns
from probfs.matrix.validation import has_nan

CONVERTERS = {
    "rows": np.asarray,
    "columns": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
}


class FillStep:
    def __init__(self, values):
        self.values = values

    def apply(self, X):
        return np.where(np.isnan(X), self.values, X)

    def select_columns(self, columns):
        return FillStep(self.values[columns])


@pytest.fixture(autouse=True)
def _make_every_matrix_lazy(monkeypatch):
    monkeypatch.setattr(view, "MIN_VIEW_SIZE", 0)


@pytest.fixture
def matrix_and_indices():
    rng = np.random.default_rng(0)
    return rng.poisson(0.7, (90, 3000)).astype(float), rng.permutation(90)[:60], rng.permutation(3000)[:2500]


def assert_operations_equal(lazy_matrix, expected):
    y = np.arange(60) % 3
    vectors = np.random.default_rng(1).normal(size=(5, 60))
    moments = Moments.from_matrix(lazy_matrix, y)
    assert lazy_matrix.shape == expected.shape
    assert moments.counts.tolist() == [20, 20, 20]
    assert np.allclose(moments.means, [expected[y == label].mean(axis=0) for label in range(3)])
    assert np.allclose(moments.squares, [20 * expected[y == label].var(axis=0) for label in range(3)])
    assert np.allclose(multiply_rows(lazy_matrix, vectors), vectors @ expected)
    assert np.allclose(multiply_rows(lazy_matrix, vectors[0]), vectors[0] @ expected)
    assert np.allclose(take_columns(lazy_matrix, [7, 2]), expected[:, [7, 2]])
    assert np.allclose(np.hstack(map_dense_blocks(np.copy, lazy_matrix)), expected)
    assert np.allclose(to_dense(lazy_matrix[np.ix_([5, 1], [9, 3, 4])]), expected[np.ix_([5, 1], [9, 3, 4])])
    assert np.array_equal(count_where(lambda x: x > 1.2, lazy_matrix), (expected > 1.2).sum(axis=0))
    assert np.array_equal(count_where(lambda x: x < 1.2, lazy_matrix), (expected < 1.2).sum(axis=0))


@pytest.mark.parametrize("convert", CONVERTERS.values(), ids=CONVERTERS)
@pytest.mark.parametrize("source_has_nan", [False, True])
def test_a_view_equals_its_copy_regardless_of_the_excluded_rows(matrix_and_indices, convert, source_has_nan):
    X, rows, columns = matrix_and_indices
    X[np.delete(np.arange(90), rows)] = np.nan if source_has_nan else 1e30
    lazy_matrix = view.take_rows(view.make_lazy(convert(X), source_has_nan), rows).select_columns(columns)
    assert not has_nan(lazy_matrix)
    assert_operations_equal(lazy_matrix, X[np.ix_(rows, columns)])


@pytest.mark.parametrize("max_dense_size", [0, 10**9])
def test_select_columns_slices_deferred_steps(matrix_and_indices, monkeypatch, max_dense_size):
    monkeypatch.setattr(products, "MAX_DENSE_SIZE", max_dense_size)
    X, rows, columns = matrix_and_indices
    X[::7, ::3] = np.nan
    fill_values = np.arange(3000.0)
    lazy_matrix = view.take_rows(view.make_lazy(X, has_nan=True), rows)
    assert has_nan(lazy_matrix)
    expected = np.where(np.isnan(X), fill_values, X)[np.ix_(rows, columns)]
    assert_operations_equal(
        view.select_columns(view.defer_step(lazy_matrix, FillStep(fill_values)), columns), expected
    )
