"""Column blocks, in which computations read a matrix without copying all of it."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.sparse import issparse

from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import count_stored_values, is_sparse, materialize
from probfs.runtime.errors import InputError
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Floats, StoredMatrix

R = TypeVar("R")

#: Values in a block. With its temporaries, a block fits in one core's cache.
BLOCK_SIZE = 2**16
#: Values in a block for loops without temporaries, where a smaller one would not amortise a thread.
STREAM_BLOCK_SIZE = 2**21
#: The maximum number of values that sparse input is expanded to: 1 GiB.
MAX_DENSE_SIZE = 2**27
# A narrower block would waste most of each cache line of a row-major matrix.
_MIN_BLOCK_WIDTH = 8
# Each column block of a CSR matrix costs a pass over all of it.
_MAX_SPARSE_BLOCK_COUNT = 16
# Each slice of CSR rows allocates its own column totals, which this many values per column amortise.
_MIN_VALUES_PER_COLUMN = 200
_MAX_MAJOR_SLICE_COUNT = 8
_DEFAULT_REMEDY = "Select features first."


def split_range(length: int, width: int) -> list[slice]:
    """Return consecutive slices of at most ``width`` that cover ``range(length)``."""
    return [slice(start, min(start + width, length)) for start in range(0, length, width)]


def split_columns(X: FeatureMatrix, block_size: int = BLOCK_SIZE) -> list[slice]:
    """Return column slices of about ``block_size`` stored values, independent of the thread count."""
    n_samples, n_features = X.shape
    if is_sparse(X):
        block_count = min(_MAX_SPARSE_BLOCK_COUNT, 1 + count_stored_values(X) // block_size)
        return split_range(n_features, -(-n_features // block_count))
    return split_range(n_features, max(_MIN_BLOCK_WIDTH, block_size // n_samples))


def split_major_axis(X: StoredMatrix) -> list[slice]:
    """Return slices of a CSR matrix's rows, or a CSC matrix's columns, to distribute over threads."""
    length = len(X.indptr) - 1
    csr_slice_size = max(4 * BLOCK_SIZE, _MIN_VALUES_PER_COLUMN * X.shape[1])
    slice_size = csr_slice_size if X.format == "csr" else STREAM_BLOCK_SIZE
    slice_count = min(_MAX_MAJOR_SLICE_COUNT, 1 + X.nnz // slice_size)
    return split_range(length, max(1, -(-length // slice_count)))


def map_blocks(
    function: Callable[[StoredMatrix], R], X: FeatureMatrix, block_size: int = BLOCK_SIZE
) -> list[R]:
    """Apply ``function`` to each column block, in its stored format, within the thread budget."""
    return map_threads(lambda columns: function(X[:, columns]), split_columns(X, block_size))


def map_dense_blocks(function: Callable[[Floats], R], X: FeatureMatrix) -> list[R]:
    """Like `map_blocks`, for a ``function`` that requires dense float64 values."""
    width = max(_MIN_BLOCK_WIDTH, BLOCK_SIZE // X.shape[0])

    def process_block(block: StoredMatrix) -> list[R]:
        block = block.tocsc() if issparse(block) else block
        return [function(to_dense(block[:, columns])) for columns in split_range(block.shape[1], width)]

    return [result for results in map_blocks(process_block, X) for result in results]


def check_dense_size(shape: tuple[int, ...], remedy: str = _DEFAULT_REMEDY) -> None:
    """Raise an InputError if a dense array of this ``shape`` would exceed `MAX_DENSE_SIZE`."""
    if shape[0] * shape[1] > MAX_DENSE_SIZE:
        raise InputError(
            f"This step needs dense values, and {shape[0]:,} x {shape[1]:,} sparse ones would take "
            f"{8 * shape[0] * shape[1] / 2**30:.1f} GiB. {remedy}"
        )


def to_dense(X: FeatureMatrix, remedy: str = _DEFAULT_REMEDY) -> Floats:
    """Return ``X`` as a float64 array, without a copy if it already is one."""
    if is_sparse(X):
        check_dense_size(X.shape, remedy)
    values = materialize(X)
    return np.asarray(values.toarray() if issparse(values) else values, dtype=np.float64)


def make_read_only(array: StoredMatrix) -> StoredMatrix:
    """Return a view that a user's hook cannot modify. Anything but a dense array is returned unchanged."""
    if isinstance(array, np.ndarray):
        array = array.view()
        array.flags.writeable = False
    return array
