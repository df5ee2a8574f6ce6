"""`HSICKernel`: the Hilbert-Schmidt independence criterion between features.

HSIC is the inner product of two centred, normalised Gram matrices. A Gram matrix is packed into one column: the
lower triangle row by row, with off-diagonal entries multiplied by √2. Packed matrices are computed a tile at a
time and never stored. They are float32, which halves memory and time with an error far below the sampling error.

The unbiased form omits the diagonal (U-centring), so that independent features have an expected HSIC of zero.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from probfs.data.training_set import TrainingSet
from probfs.embedded.feature_kernel import FeatureKernel, standardize_rows
from probfs.matrix.blocks import split_range, to_dense
from probfs.matrix.moments import divide_safely
from probfs.matrix.view import count_stored_values, get_storage, is_sparse
from probfs.runtime.jit import jit
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Array, Floats, Ints

# The number of Gram entries that are computed at a time.
_TILE_SIZE = 2**18
# A tile with fewer features would not fill the SIMD vectors.
_MIN_TILE_WIDTH = 32
# Above this fraction of non-zeros, dense Gram matrices are faster.
_MAX_SPARSE_DENSITY = 0.25
# Limits the memory of the products that are not yet summed.
_MAX_PENDING_BATCHES = 8
# exp of a lower exponent is negligible in float32 relative to the diagonal, and would create slow subnormals.
_MIN_EXPONENT = np.float32(-25)
# A centred Gram matrix with a lower root mean square is rounding error: its feature is constant in the block.
_MIN_GRAM_RMS = 1e-5
# Subtracted from each entry before centring. Most entries of a rare feature are 1, and would lose precision in sums.
_ENTRY_SHIFT = np.float32(1)


class HSICKernel(FeatureKernel):
    """HSIC with a Gaussian kernel of ``width`` standard deviations, averaged over ``blocks`` of rows."""

    def __init__(self, data: TrainingSet, blocks: list[Ints], width: float) -> None:
        X = data.matrix
        self._data = data
        self._X = data.X.tocsr() if is_sparse(X) and get_storage(X).format == "csc" else X
        self._is_sparse = is_sparse(X) and count_stored_values(X) < _MAX_SPARSE_DENSITY * np.prod(X.shape)
        self._scales = divide_safely(~data.constant, width * np.sqrt(data.moments.total / data.n_samples))
        self._block_count = len(blocks)
        # Averaging over blocks reduces the variance but not the bias, which would exceed the signal.
        self._is_unbiased = len(blocks) > 1
        # A batch holds the rows of several small blocks of equal size, in shape (blocks, samples).
        self._batches: list[Ints] = []
        for size in sorted({len(block) for block in blocks}):
            rows = np.array([block for block in blocks if len(block) == size])
            self._batches += [rows[span] for span in split_range(len(rows), 1 + _TILE_SIZE // (16 * size**2))]

    def compute_relevance(self) -> Floats:
        is_continuous = self._data.classes is None
        create_grams = _create_gaussian_grams if is_continuous else _create_class_grams
        y = standardize_rows(self._data.target.response)[:, None] if is_continuous else self._data.y
        multiply = partial(self._multiply_grams, lambda batch: create_grams(y[batch.T], self._is_unbiased))
        return self._average_batches(multiply)[0]

    def compute_rows(self, features: Ints, others: Ints | None = None) -> Floats:
        if others is not None:
            return self._average_batches(partial(self._multiply_subset, features, others))
        return self._average_batches(partial(self._multiply_grams, partial(self._create_grams, features)))

    def _average_batches(self, compute_products: Callable[[Ints], Floats]) -> Floats:
        total: Floats = np.zeros(())
        for span in split_range(len(self._batches), _MAX_PENDING_BATCHES):
            total = sum(map_threads(compute_products, self._batches[span]), total)
        return total / self._block_count

    def _multiply_subset(self, features: Ints, others: Ints, batch: Ints) -> Floats:
        """Return the inner products of the Gram matrices of ``features`` with those of ``others``."""
        columns, positions = np.unique(np.append(features, others), return_inverse=True)
        grams = self._create_grams(columns, batch)
        products = np.zeros((len(features), len(columns)))
        for pairs in split_range(len(grams), max(1, _TILE_SIZE // len(columns))):
            tile = to_dense(grams[pairs])  # In float64, the solver's matrix stays positive semi-definite.
            products += tile[:, positions[: len(features)]].T @ tile
        return products[:, positions[len(features) :]]

    def _multiply_grams(self, create_grams: Callable[[Ints], Floats], batch: Ints) -> Floats:
        """Return the inner products of ``create_grams(batch)`` with the Gram matrix of every feature."""
        grams = create_grams(batch)
        if self._is_sparse:
            X = self._X[batch.ravel()].tocsc()
            grams = np.ascontiguousarray(grams.reshape(-1, len(batch), grams.shape[1]).swapaxes(0, 1))
            csc_arrays = (X.data, X.indices, X.indptr)
            return _multiply_sparse(grams, *csc_arrays, self._scales, batch.shape[1], self._is_unbiased).T
        width = max(1, _TILE_SIZE // len(grams) // _MIN_TILE_WIDTH) * _MIN_TILE_WIDTH
        tiles = split_range(self._data.n_features, width)
        return np.hstack(map_threads(lambda tile: grams.T @ self._create_grams(tile, batch), tiles))

    def _create_grams(self, features: Ints | slice, batch: Ints) -> Floats:
        rows = batch.T.ravel()
        values = to_dense(self._X[rows if isinstance(features, slice) else rows[:, None], features])
        Z = (values - self._data.moments.mean[features]) * self._scales[features]
        return _create_gaussian_grams(Z.reshape(*batch.T.shape, -1), self._is_unbiased)


def _create_gaussian_grams(Z: Array, is_unbiased: bool) -> Floats:
    """Pack ``exp(-(z - z')² / 2)`` for ``Z`` (samples, blocks, features) in shape (pairs x blocks, features)."""
    columns = np.ascontiguousarray(Z, np.float32).reshape(len(Z), -1)
    grams = np.empty((len(Z) * (len(Z) + 1) // 2, columns.shape[1]), np.float32)
    _fill_exponents(columns, grams)
    return _normalize_grams(np.exp(grams, out=grams), len(Z), is_unbiased).reshape(-1, Z.shape[2])


def _create_class_grams(y: Array, is_unbiased: bool) -> Floats:
    """Pack ``1 / n_c`` within class c and 0 between classes, for ``y`` (samples, blocks), in one column."""
    first, second = np.tril_indices(len(y))
    grams = (y[first] == y[second]) * len(y) / (y[:, None] == y).sum(axis=1)[first]
    return _normalize_grams(grams.astype(np.float32), len(y), is_unbiased).reshape(-1, 1)


def _normalize_grams(grams: Floats, size: int, is_unbiased: bool) -> Floats:
    """Centre each packed ``size`` x ``size`` matrix and scale it to unit norm, in place."""
    means, squares = np.zeros((2, size, grams.shape[1]), np.float32)
    _sum_rows(grams, is_unbiased, means)
    means /= size - 2 * is_unbiased
    _center_grams(grams, means - means.sum(axis=0) / (2 * (size - is_unbiased)), is_unbiased, squares)
    norms = np.sqrt(squares.sum(axis=0))
    grams *= 1 / np.where(norms > _MIN_GRAM_RMS * size, norms, np.inf)
    return grams


@jit
def _fill_exponents(Z: Floats, grams: Floats) -> None:
    for i in range(len(Z)):
        for j in range(i + 1):
            pair = i * (i + 1) // 2 + j
            for feature in range(Z.shape[1]):
                difference = Z[i, feature] - Z[j, feature]
                exponent = np.float32(-0.5) * difference * difference
                grams[pair, feature] = exponent if exponent > _MIN_EXPONENT else _MIN_EXPONENT


@jit
def _sum_rows(grams: Floats, is_unbiased: bool, sums: Floats) -> None:
    for i in range(len(sums)):
        for j in range(len(sums)):
            if i != j or not is_unbiased:
                pair = max(i, j) * (max(i, j) + 1) // 2 + min(i, j)
                for feature in range(grams.shape[1]):
                    sums[i, feature] += grams[pair, feature] - _ENTRY_SHIFT


@jit
def _center_grams(grams: Floats, offsets: Floats, is_unbiased: bool, squares: Floats) -> None:
    """Subtract both samples' ``offsets`` from each entry. ``squares`` are summed by row to limit rounding error."""
    for i in range(len(offsets)):
        for j in range(i + 1):
            pair = i * (i + 1) // 2 + j
            weight = np.float32(np.sqrt(2) if i != j else 0.0 if is_unbiased else 1.0)
            for feature in range(grams.shape[1]):
                entry = grams[pair, feature] - _ENTRY_SHIFT - offsets[i, feature] - offsets[j, feature]
                entry *= weight
                grams[pair, feature] = entry
                squares[i, feature] += entry * entry


@jit
def _multiply_sparse(
    grams: Floats, values: Array, rows: Ints, indptr: Ints, scales: Floats, size: int, is_unbiased: bool
) -> Floats:
    """Multiply ``grams`` (blocks, pairs, k) with the Gram matrices of a CSC matrix, giving shape (features, k).

    Each block is ``size`` consecutive rows. Centring removes row and column effects, so the kernel can be replaced
    by ``k(x, x') - k(x, 0) - k(0, x') + 1``. That is zero unless both samples store a value.
    """
    products = np.zeros((len(scales), grams.shape[2]))
    entries = np.empty(grams.shape[1])
    buffers = np.empty((2, size))
    for feature in range(len(scales)):
        stop = np.intp(indptr[feature])
        while stop < indptr[feature + 1]:
            start = stop
            block = rows[start] // size
            while stop < indptr[feature + 1] and rows[stop] < (block + 1) * size:
                stop += 1
            if stop - start == 1 and is_unbiased:
                continue
            norm = _fill_sparse_entries(values[start:stop], scales[feature], is_unbiased, buffers, entries)
            if norm <= _MIN_GRAM_RMS * size:
                continue
            index = 0
            for a in range(start, stop):
                i = rows[a] - block * size
                for b in range(start, a + 1 - is_unbiased):
                    weight = entries[index] * ((1.0 if a == b else np.sqrt(2)) / norm)
                    pair = i * (i + 1) // 2 + rows[b] - block * size
                    for k in range(grams.shape[2]):
                        products[feature, k] += weight * grams[block, pair, k]
                    index += 1
    return products


@jit
def _fill_sparse_entries(
    values: Array, scale: float, is_unbiased: bool, buffers: Floats, entries: Floats
) -> float:
    """Write the entry of each pair of stored ``values`` to ``entries``, and return the centred matrix's norm."""
    zero_kernels = buffers[0]  # k(x, 0) of each stored value.
    row_sums = buffers[1]
    size = len(row_sums)
    index = 0
    squared_norm = 0.0
    for a in range(len(values)):
        z = scale * values[a]
        # Equal values are common in counts, and need no exp.
        zero_kernels[a] = zero_kernels[a - 1] if a > 0 and values[a] == values[a - 1] else np.exp(-z * z / 2)
        row_sums[a] = 0.0
        for b in range(a + 1 - is_unbiased):
            kernel = 1.0 if values[a] == values[b] else np.exp(-((z - scale * values[b]) ** 2) / 2)
            entries[index] = entry = kernel - zero_kernels[a] - zero_kernels[b] + 1
            row_sums[a] += entry
            row_sums[b] += entry if a != b else 0.0
            squared_norm += entry * entry * (2 if a != b else 1)
            index += 1
    total = row_squares = 0.0
    for a in range(len(values)):
        total += row_sums[a]
        row_squares += row_sums[a] * row_sums[a]
    squared_norm -= (2 * row_squares - total * total / (size - is_unbiased)) / (size - 2 * is_unbiased)
    return np.sqrt(max(squared_norm, 0.0))
