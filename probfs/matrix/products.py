"""Matrix products, counts and column lookups, at a cost proportional to the stored values."""

from collections.abc import Callable

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.matrix.blocks import (
    MAX_DENSE_SIZE,
    STREAM_BLOCK_SIZE,
    check_dense_size,
    map_blocks,
    split_columns,
    split_major_axis,
    split_range,
    to_dense,
)
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import MatrixView, count_stored_values, get_storage, is_sparse, wrap_in_view
from probfs.runtime.jit import jit
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Array, Floats, Ints, Mask, StoredMatrix

# With this many vectors, converting a block to float64 for BLAS is faster than a compiled loop.
_MIN_BLAS_VECTOR_COUNT = 4
# A binary search in a sparse row costs about as much as reading this many of its values.
_SEARCH_COST = 40


def multiply_rows(X: FeatureMatrix, vectors: Floats) -> Floats:
    """Return ``vectors @ X`` in float64: shapes (..., samples) and (samples, features) give (..., features)."""
    if isinstance(X, MatrixView):
        return _multiply_view(X, vectors)
    storage = get_storage(X)
    if not issparse(storage) and storage.dtype == np.float64:
        return vectors @ storage
    weights = np.reshape(vectors, (-1, X.shape[0]))
    if issparse(storage):
        products = _multiply_sparse(storage, np.ascontiguousarray(weights.T, np.float64))
    elif len(weights) < _MIN_BLAS_VECTOR_COUNT and storage.flags.c_contiguous:
        products = np.zeros((len(weights), X.shape[1]))
        weights = np.ascontiguousarray(weights, np.float64)
        slices = split_columns(X, STREAM_BLOCK_SIZE)
        map_threads(
            lambda span: _add_dense_products(storage, span.start, span.stop, weights, products), slices
        )
    else:
        products = np.concatenate(map_blocks(lambda block: weights @ block.astype(np.float64), X), axis=-1)
    return products.reshape(*np.shape(vectors)[:-1], X.shape[1])


def take_columns(X: FeatureMatrix, features: Ints | list[int]) -> Floats:
    """Return a few columns as dense float64, of shape (samples, len(features))."""
    storage = get_storage(X)
    if not (issparse(storage) and storage.format == "csr" and storage.has_sorted_indices):
        return to_dense(X[:, features])
    view = wrap_in_view(X)
    columns, inverse = np.unique(view.columns[features], return_inverse=True)
    check_dense_size((len(view.rows), len(columns)))
    output_indices = np.full(storage.shape[1], -1, np.int32)
    output_indices[columns] = np.arange(len(columns))
    output = np.zeros((len(view.rows), len(columns)))
    csr_arrays = (storage.data, storage.indices, storage.indptr)
    slices = split_range(len(view.rows), 1 + STREAM_BLOCK_SIZE * storage.shape[0] // max(storage.nnz, 1))
    map_threads(
        lambda span: _gather_columns(*csr_arrays, view.rows[span], columns, output_indices, output[span]),
        slices,
    )
    return output[:, inverse]


def count_where(predicate: Callable[[Array], Mask], X: FeatureMatrix) -> Ints:
    """Return the number of values in each column that satisfy ``predicate``."""
    if not is_sparse(X):
        return np.concatenate(map_blocks(lambda block: predicate(block).sum(axis=0), X))
    storage = get_storage(X)
    zero_result = predicate(np.zeros(1))[0]
    flags = (predicate(storage.data) != zero_result).view(np.uint8)
    differs_from_zero = replace_stored_values(storage, flags)
    if isinstance(X, MatrixView):
        differs_from_zero = attrs.evolve(X, source=differs_from_zero, source_has_nan=False)
    counts = multiply_rows(differs_from_zero, np.ones(X.shape[0])).astype(np.intp)
    return X.shape[0] - counts if zero_result else counts


def replace_stored_values(X: StoredMatrix, values: Array) -> StoredMatrix:
    """Return a sparse array with these ``values`` and the sparsity pattern of ``X``."""
    return type(X)((values, X.indices, X.indptr), X.shape)


def _multiply_view(X: MatrixView, vectors: Floats) -> Floats:
    if X.is_maskable:
        return multiply_rows(X.source, X.scatter_rows(np.asarray(vectors), 0))[..., X.columns]
    # Callers need many products, and each would repeat the steps unless the result is cached.
    if count_stored_values(X) <= MAX_DENSE_SIZE:
        return multiply_rows(X.materialized, vectors)
    return np.concatenate(map_blocks(lambda block: multiply_rows(block, vectors), X), axis=-1)


def _multiply_sparse(X: StoredMatrix, weights: Floats) -> Floats:
    is_csr = X.format == "csr"

    def multiply_slice(span: slice) -> Floats:
        products = np.zeros((X.shape[1] if is_csr else span.stop - span.start, weights.shape[1]))
        indptr = X.indptr[span.start : span.stop + 1]
        _add_sparse_products(X.data, X.indices, indptr, span.start, is_csr, weights, products)
        return products

    parts = map_threads(multiply_slice, split_major_axis(X))
    return (sum(parts[1:], parts[0]) if is_csr else np.concatenate(parts)).T


@jit
def _add_sparse_products(
    data: Array, indices: Ints, indptr: Ints, start: int, is_csr: bool, weights: Floats, output: Floats
) -> None:
    """Accumulate the rows (CSR) or columns (CSC) from ``start`` on, whose bounds are ``indptr``."""
    vector_count = weights.shape[1]
    for major in range(len(indptr) - 1):
        values = data[indptr[major] : indptr[major + 1]]
        minor_indices = indices[indptr[major] : indptr[major + 1]]
        if vector_count == 1 and is_csr:
            weight = weights[start + major, 0]
            for entry in range(len(values) if weight else 0):
                output[np.uintp(minor_indices[entry]), 0] += values[entry] * weight
        elif vector_count == 1:
            total = 0.0
            for entry in range(len(values)):
                total += values[entry] * weights[np.uintp(minor_indices[entry]), 0]
            output[major, 0] = total
        else:
            for entry in range(len(values)):
                source = weights[start + major] if is_csr else weights[minor_indices[entry]]
                target = output[minor_indices[entry]] if is_csr else output[major]
                value = values[entry]
                for vector in range(vector_count):
                    target[vector] += value * source[vector]


@jit
def _add_dense_products(X: Array, start: int, stop: int, weights: Floats, output: Floats) -> None:
    for sample in range(len(X)):
        values = X[sample, start:stop]
        for vector in range(len(weights)):
            target = output[vector, start:stop]
            weight = weights[vector, sample]
            for feature in range(stop - start if weight else 0):
                target[feature] += weight * values[feature]


@jit
def _gather_columns(
    data: Array, indices: Ints, indptr: Ints, rows: Ints, columns: Ints, output_indices: Ints, output: Floats
) -> None:
    for row in range(len(rows)):
        start = np.intp(indptr[rows[row]])
        row_columns = indices[start : indptr[rows[row] + 1]]
        if len(row_columns) < _SEARCH_COST * len(columns):
            for entry in range(len(row_columns)):
                output_index = output_indices[np.uintp(row_columns[entry])]
                if output_index >= 0:
                    output[row, output_index] = data[start + entry]
            continue
        for output_index in range(len(columns)):
            position = np.searchsorted(row_columns, columns[output_index])
            if position < len(row_columns) and row_columns[position] == columns[output_index]:
                output[row, output_index] = data[start + position]
