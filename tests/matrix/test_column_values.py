import numpy as np
from hypothesis import given
from numpy.testing import assert_array_equal
from scipy import sparse

from probfs.matrix.column_values import ColumnValues
from probfs.testing.strategies import generate_integer_matrices
from probfs.testing.variants import STORAGE_CONVERTERS


def add_explicit_zeros(X):
    stored = sparse.csc_array(np.where((X == 0) & (np.arange(len(X)) % 2 == 0)[:, None], 0.5, X))
    stored.data[stored.data == 0.5] = 0
    return stored


@given(generate_integer_matrices())
def test_value_counts_equal_numpy_unique_and_do_not_modify_the_input(X):
    values, counts = zip(*(np.unique(column, return_counts=True) for column in X.T), strict=True)
    for convert in (np.asarray, add_explicit_zeros, *STORAGE_CONVERTERS.values()):
        columns = ColumnValues.from_block(convert(X))
        value_counts = columns.count_values()
        assert_array_equal(value_counts.values, np.concatenate(values))
        assert_array_equal(value_counts.counts, np.concatenate(counts))
        assert_array_equal(value_counts.bounds, np.cumsum([0, *map(len, values)]))
        assert_array_equal(columns.values[columns.values != 0], X.T[X.T != 0])
