"""A block's stored values in column order, so that one loop handles dense and sparse input."""

from itertools import pairwise
from typing import Self

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.matrix.blocks import split_range
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints, StoredMatrix

# Rows transposed at a time, so that they stay in the cache from one column to the next.
_TILE_ROW_COUNT = 256


@attrs.frozen(eq=False)
class ValueCounts:
    """Each column's distinct values in ascending order, and the number of samples with each.

    Column ``j`` is ``values[bounds[j]:bounds[j + 1]]``. A sparse column's zeros are one entry.
    """

    values: Floats
    counts: Ints
    bounds: Ints


@attrs.frozen(eq=False)
class ColumnValues:
    """Column ``j`` stores ``values[bounds[j]:bounds[j + 1]]``, at ``rows`` if sparse. The rest is zero."""

    values: Floats
    bounds: Ints
    rows: Ints | None
    n_samples: int
    #: Whether float32, which sorts faster, represents the values exactly.
    fits_float32: bool

    @classmethod
    def from_block(cls, block: StoredMatrix) -> Self:
        """Copy a block of shape (samples, features)."""
        n_samples, n_features = block.shape
        fits_float32 = np.can_cast(block.dtype, np.float32)
        if issparse(block):
            csc = block.tocsc()
            bounds = csc.indptr.astype(np.intp)
            return cls(csc.data.astype(np.float64), bounds, csc.indices, n_samples, fits_float32)
        values = np.empty((n_features, n_samples))
        for rows in split_range(n_samples, _TILE_ROW_COUNT):
            values[:, rows] = block[rows].T
        return cls(values.ravel(), np.arange(n_features + 1) * n_samples, None, n_samples, fits_float32)

    def count_values(self) -> ValueCounts:
        """Count the distinct values. The result does not depend on the order of the samples."""
        # The allocator reuses one large buffer for the next block, but returns several to the system.
        values, count_buffer, sorted_values = np.empty((3, len(self.values) + len(self.bounds)))
        counts = count_buffer.view(np.int64)
        sort_buffer = (values.view(np.float32) if self.fits_float32 else values)[: len(self.values)]
        sort_buffer[:] = self.values
        if self.rows is None:
            sort_buffer.reshape(-1, self.n_samples).sort()
        else:
            for start, stop in pairwise(self.bounds.tolist()):
                sort_buffer[start:stop].sort()
        sorted_values[: len(sort_buffer)] = sort_buffer
        run_bounds = np.zeros_like(self.bounds)
        _count_runs(sorted_values, self.bounds, self.n_samples, values, counts, run_bounds)
        return ValueCounts(values[: run_bounds[-1]], counts[: run_bounds[-1]], run_bounds)


@jit
def _count_runs(
    sorted_values: Floats, bounds: Ints, n_samples: int, values: Floats, counts: Ints, run_bounds: Ints
) -> None:
    one = np.uintp(1)  # Unsigned indices skip numba's check for negative ones.
    run_count = np.uintp(0)
    for column in range(len(bounds) - 1):
        index = np.uintp(bounds[column])
        stop = np.uintp(bounds[column + 1])
        zero_count = n_samples - (bounds[column + 1] - bounds[column])
        while index < stop or zero_count:
            if zero_count and (index == stop or sorted_values[index] >= 0):
                value = 0.0
                count = zero_count
                zero_count = 0
            else:
                value = sorted_values[index]
                count = 1
                index += one
            while index < stop and sorted_values[index] == value:
                count += 1
                index += one
            values[run_count] = value
            counts[run_count] = count
            run_count += one
        run_bounds[column + 1] = run_count
