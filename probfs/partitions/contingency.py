"""Contingency tables for a batch of partitions."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import issparse

from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints, StoredMatrix

_OUT_OF_BOUNDS_MESSAGE = "A Partition's codes must be integers from 0 to n_cells - 1."


def count_pairs(row_codes: StoredMatrix, n_rows: int, column_codes: Ints, n_columns: int) -> Floats:
    """Return tables of shape ([n_features,] n_rows, n_columns) for codes of shape (n_samples[, n_features]).

    ``row_codes`` may be a CSC array if ``column_codes`` is one-dimensional.
    """
    if issparse(row_codes):
        return create_sparse_counter(row_codes, column_codes, n_columns)(slice(0, row_codes.shape[1]), n_rows)
    rows = np.ascontiguousarray(np.atleast_2d(row_codes.T))
    columns = np.ascontiguousarray(np.atleast_2d(column_codes.T), np.intp)
    tables = np.zeros((max(len(rows), len(columns)), n_rows, n_columns), np.intp)
    if not _count_dense_codes(rows, columns, tables):
        raise ValueError(_OUT_OF_BOUNDS_MESSAGE)
    return (tables if 2 in (row_codes.ndim, column_codes.ndim) else tables[0]).astype(np.float64)


def create_sparse_counter(
    row_codes: StoredMatrix, column_codes: Ints, n_columns: int
) -> Callable[[slice, int], Floats]:
    """Return `count_pairs` for CSC ``row_codes`` as a function of a slice of features and of ``n_rows``."""
    if not 0 <= column_codes.min() <= column_codes.max() < n_columns:
        raise ValueError(_OUT_OF_BOUNDS_MESSAGE)
    columns = column_codes.astype(np.uint32)
    column_totals = np.bincount(columns, minlength=n_columns)

    def count_block(features: slice, n_rows: int) -> Floats:
        tables = np.zeros((features.stop - features.start, n_rows, n_columns), np.intp)
        indptr = row_codes.indptr[features.start :]
        if not _count_sparse_codes(row_codes.data, row_codes.indices, indptr, columns, tables):
            raise ValueError(_OUT_OF_BOUNDS_MESSAGE)
        tables[:, 0] += column_totals - np.einsum("frc->fc", tables)  # Implicit zeros belong to row 0.
        return tables.astype(np.float64)

    return count_block


@jit
def _count_dense_codes(rows: Ints, columns: Ints, tables: Ints) -> bool:
    """Add the counts to ``tables``. Return False if a code is out of bounds."""
    n_features, n_rows, n_columns = tables.shape
    for feature in range(n_features):
        row_codes = rows[feature if len(rows) > 1 else 0]
        column_codes = columns[feature if len(columns) > 1 else 0]
        table = tables[feature]
        for sample in range(len(row_codes)):
            # A negative code wraps around, so one unsigned comparison checks both bounds.
            row, column = np.uintp(row_codes[sample]), np.uintp(column_codes[sample])
            if row >= np.uintp(n_rows) or column >= np.uintp(n_columns):
                return False
            table[row, column] += 1
    return True


@jit
def _count_sparse_codes(codes: Ints, indices: Ints, indptr: Ints, columns: Ints, tables: Ints) -> bool:
    """Add the counts of the stored CSC entries to ``tables``. Return False if a code is out of bounds."""
    for feature in range(len(tables)):
        table = tables[feature]
        for entry in range(np.uintp(indptr[feature]), np.uintp(indptr[feature + 1])):
            code = np.uintp(codes[entry])
            if code >= np.uintp(len(table)):
                return False
            table[code, columns[np.uintp(indices[entry])]] += 1
    return True
