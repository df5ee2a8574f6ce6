"""Inner products of queries with sparse samples, at a cost proportional to their shared non-zero features."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from probfs.runtime.jit import jit
from probfs.runtime.types import Array, Floats, Ints, StoredMatrix

# A column with a larger fraction of non-zero values is faster to read with its zeros.
_MAX_SPARSE_DENSITY = 0.1


class SparseQueries(NamedTuple):
    """Query samples in CSC format, in which a column of high density also stores its zeros."""

    data: Floats
    indices: Ints
    indptr: Ints
    query_count: int

    @classmethod
    def from_dense(cls, X: Floats) -> Self:
        """Compress ``X``, of shape (n_queries, n_features)."""
        is_stored = X != 0
        is_stored[:, is_stored.sum(axis=0) > _MAX_SPARSE_DENSITY * len(X)] = True
        pattern = csc_array(is_stored)
        data = X[pattern.indices, np.repeat(np.arange(X.shape[1]), np.diff(pattern.indptr))]
        return cls(data, pattern.indices.astype(np.uint32), pattern.indptr.astype(np.intp), len(X))

    def multiply_samples(self, samples: StoredMatrix, rows: slice) -> tuple[Floats, Floats, Floats]:
        """Return the products (n_queries, n_rows) with ``rows`` of a CSR matrix, their sums and squared norms."""
        indptr = samples.indptr[rows.start : rows.stop + 1]
        products = np.zeros((len(indptr) - 1, self.query_count))
        sums, squared_norms = np.zeros((2, len(products)))
        _add_products(samples.data, samples.indices, indptr, self, products, sums, squared_norms)
        return products.T, sums, squared_norms


@jit
def _add_products(
    data: Array,
    indices: Ints,
    indptr: Ints,
    queries: SparseQueries,
    products: Floats,
    sums: Floats,
    squared_norms: Floats,
) -> None:
    for row in range(len(products)):
        output = products[row]
        for entry in range(indptr[row], indptr[row + 1]):
            value = np.float64(data[entry])
            feature = np.uintp(indices[entry])
            sums[row] += value
            squared_norms[row] += value * value
            start = np.uintp(queries.indptr[feature])
            stop = np.uintp(queries.indptr[feature + np.uintp(1)])
            if stop - start == len(output):
                for query in range(np.uintp(len(output))):
                    output[query] += value * queries.data[start + query]
            else:
                for query_entry in range(start, stop):
                    output[queries.indices[query_entry]] += value * queries.data[query_entry]
