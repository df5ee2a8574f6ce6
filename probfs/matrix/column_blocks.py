"""Blocks for per-column computations, in which a sparse block is CSC and as small as a dense one."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import attrs
import numpy as np
from scipy.sparse import csc_array

from probfs.matrix.blocks import BLOCK_SIZE, map_blocks, split_columns, split_range
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import count_stored_values, is_lazy, is_sparse, wrap_in_view
from probfs.runtime.jit import jit
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Array, Ints, StoredMatrix

R = TypeVar("R")

# Much of a block's cost is fixed, so a tall matrix gets blocks of this width, up to the maximum size.
_TARGET_BLOCK_WIDTH = 512
_MAX_BLOCK_SIZE = 4 * BLOCK_SIZE
# A band is a range of columns that is converted to CSC at once. Each band of a CSR matrix visits every row,
# so it should hold many values per row; the minimum band count bounds the memory.
_MIN_VALUES_PER_ROW = 32
_MIN_BAND_COUNT = 4


def map_column_blocks(function: Callable[[StoredMatrix], R], X: FeatureMatrix) -> list[R]:
    """Apply ``function`` to each dense or CSC column block, within the thread budget."""
    n_samples, n_features = X.shape
    block_size = min(max(BLOCK_SIZE, _TARGET_BLOCK_WIDTH * n_samples), _MAX_BLOCK_SIZE)
    if not is_sparse(X):
        return map_blocks(function, X, block_size)
    max_band_count = max(_MIN_BAND_COUNT, count_stored_values(X) // n_samples // _MIN_VALUES_PER_ROW)
    band_count = min(len(split_columns(X, block_size)), max_band_count)
    bands = split_range(n_features, -(-n_features // band_count))
    read_band = _create_band_reader(X, bands)

    def process_band(band_index: int) -> list[R]:
        band = read_band(band_index).tocsc()
        # A block may also cost a pass over the samples, which its stored values must amortise.
        blocks = split_by_stored_count(band.indptr, max(block_size, 4 * n_samples))
        return [function(_slice_csc(band, columns)) for columns in blocks]

    return [result for results in map_threads(process_band, range(len(bands))) for result in results]


def split_by_stored_count(indptr: Ints, block_size: int) -> list[slice]:
    """Return column slices of a CSC matrix that store about ``block_size`` values each."""
    starts = np.searchsorted(indptr[:-1], np.arange(block_size, indptr[-1], block_size)).tolist()
    return [slice(*bounds) for bounds in pairwise(sorted({0, *starts, len(indptr) - 1}))]


def _create_band_reader(X: FeatureMatrix, bands: list[slice]) -> Callable[[int], StoredMatrix]:
    """Return ``index -> X[:, bands[index]]``. scipy would read all values of a CSR matrix twice per band."""
    view = wrap_in_view(X)
    source = view.source
    if not is_lazy(X) and source.format == "csc":
        return lambda index: _slice_csc(source, bands[index])
    is_sorted_csr = source.format == "csr" and source.has_sorted_indices
    if not (len(bands) > 1 and is_sorted_csr and (np.diff(view.columns) > 0).all()):
        return lambda index: view[:, bands[index]]
    row_count = len(view.rows)
    edges = np.append(view.columns[[band.start for band in bands]], view.columns[-1] + 1)
    column_sizes = np.zeros(source.shape[1], np.intp)
    offsets = np.empty((len(edges), row_count), source.indptr.dtype)
    _locate_band_edges(source.indices, source.indptr, view.rows, edges, column_sizes, offsets)

    def read_band(index: int) -> StoredMatrix:
        first_column = edges[index]
        indptr = np.append(0, column_sizes[first_column : edges[index + 1]].cumsum())
        values = np.empty(indptr[-1], source.dtype)
        rows = np.empty(indptr[-1], offsets.dtype)
        _transpose_band(
            source.data, source.indices, offsets[index:], first_column, indptr.copy(), values, rows
        )
        csc = csc_array((values, rows, indptr.astype(offsets.dtype)), (row_count, len(indptr) - 1))
        band = view.select_columns(np.arange(bands[index].start, bands[index].stop))
        band = attrs.evolve(band, source=csc, rows=np.arange(row_count), columns=band.columns - first_column)
        return band[:]

    return read_band


def _slice_csc(X: StoredMatrix, columns: slice) -> StoredMatrix:
    """Return ``X[:, columns]`` without scipy's bounds check of every stored value."""
    indptr = X.indptr[columns.start : columns.stop + 1]
    entries = slice(indptr[0], indptr[-1])
    return csc_array((X.data[entries], X.indices[entries], indptr - indptr[0]), (X.shape[0], len(indptr) - 1))


@jit
def _locate_band_edges(
    indices: Ints, indptr: Ints, rows: Ints, edges: Ints, column_sizes: Ints, offsets: Ints
) -> None:
    """Count each column's stored values, and record each row's offset at each column in ``edges``."""
    for sample in range(len(rows)):
        offset = np.uintp(indptr[rows[sample]])
        stop = np.uintp(indptr[rows[sample] + 1])
        for edge_index in range(len(edges)):
            column = edges[edge_index]
            while offset < stop and indices[offset] < column:
                column_sizes[np.uintp(indices[offset])] += 1
                offset += np.uintp(1)
            offsets[edge_index, sample] = offset


@jit
def _transpose_band(
    data: Array, indices: Ints, offsets: Ints, first_column: int, cursors: Ints, values: Array, rows: Ints
) -> None:
    """Copy each row's entries from ``offsets[0]`` to ``offsets[1]`` to their columns' write ``cursors``."""
    for row in range(offsets.shape[1]):
        for offset in range(np.uintp(offsets[0, row]), np.uintp(offsets[1, row])):
            column = np.uintp(indices[offset] - first_column)
            cursor = np.uintp(cursors[column])
            values[cursor] = data[offset]
            rows[cursor] = row
            cursors[column] += 1
