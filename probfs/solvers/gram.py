"""Least-squares computations through the Gram matrix of a matrix's shorter axis.

A Gram matrix squares the condition number, so each function returns None if it would lose too much precision.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular

from probfs.matrix.blocks import BLOCK_SIZE, STREAM_BLOCK_SIZE, split_range, to_dense
from probfs.matrix.moments import Moments
from probfs.matrix.products import multiply_rows
from probfs.matrix.protocol import FeatureMatrix
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Floats, StoredMatrix

#: The maximum number of rows of a Gram matrix, which then takes 32 MiB.
MAX_GRAM_ORDER = 2048
_MAX_CONDITION_NUMBER = 1e8
# Each thread accumulates a partial sum. These limit their number and their total number of values.
_MAX_PARTIAL_SUM_COUNT = 8
_MAX_PARTIAL_SUM_SIZE = 4 * STREAM_BLOCK_SIZE


def compute_blocked_gram(
    read_columns: Callable[[slice], Floats], row_count: int, column_count: int
) -> Floats:
    """Return ``A @ A.T`` for a matrix A that is read in blocks of columns.

    The blocks are spread over threads, because BLAS threads would be idle during each read.
    """
    # Blocks are wide enough that accumulating a product is cheap compared with computing it.
    blocks = split_range(column_count, max(BLOCK_SIZE // row_count, min(2 * row_count, 2048)))
    max_sum_count = min(_MAX_PARTIAL_SUM_COUNT, _MAX_PARTIAL_SUM_SIZE // row_count**2)
    sum_count = max(1, min(max_sum_count, row_count * column_count // STREAM_BLOCK_SIZE))

    def accumulate_blocks(first_block: int) -> Floats:
        gram = np.zeros((row_count, row_count))
        for block in map(read_columns, blocks[first_block::sum_count]):
            gram += block @ block.T
        return gram

    partial_sums = map_threads(accumulate_blocks, range(sum_count))
    return sum(partial_sums[1:], partial_sums[0])


def solve_gram_ridge(X: FeatureMatrix, target: Floats, strength: float) -> Floats | None:
    """Return the w that minimises ``‖target - Xw - b‖² + strength ‖w‖²``, for a centred ``target``."""
    moments = Moments.from_matrix(X)
    if X.shape[1] < X.shape[0]:
        factor, products = _factorize_feature_gram(X, moments, target, strength)
        return None if factor is None else cho_solve((factor, True), products)
    factor = factorize_sample_gram(X, moments.mean, strength)
    return (
        None
        if factor is None
        else multiply_centered(X, cho_solve((factor, True), target)) * (moments.total > 0)
    )


def compress_samples(X: FeatureMatrix, moments: Moments, target: Floats) -> tuple[Floats, Floats] | None:
    """Return a centred design and target of ``2 (n_features + 1)`` rows, with the same mean squared errors."""
    factor, products = _factorize_feature_gram(X, moments, target, 0.0)
    if factor is None:
        return None
    projection = solve_triangular(factor, products, lower=True)
    residual_norm = np.sqrt(max(target @ target - projection @ projection, 0))
    rows = np.block([[factor.T * (moments.total > 0), projection[:, None]], [0 * projection, residual_norm]])
    # Appending the negated rows centres every column.
    rows = np.vstack([rows, -rows]) * np.sqrt(len(rows) / len(target))
    return np.ascontiguousarray(rows[:, :-1]), rows[:, -1]


def factorize_sample_gram(X: FeatureMatrix, means: Floats, strength: float = 0.0) -> Floats | None:
    """Return the Cholesky factor of the centred samples' inner products, plus a constant and ``strength × I``."""
    gram = compute_blocked_gram(lambda columns: _subtract_means(X[:, columns], means[columns]), *X.shape)
    # Centring puts the vector of ones in the null space, and the constant removes it from there.
    return _factorize_gram(gram + gram.trace() / gram.size + strength * np.eye(len(gram)))


def multiply_centered(X: FeatureMatrix, vectors: Floats) -> Floats:
    """Return ``vectors @ (X - X.mean(axis=0))`` without copying ``X``."""
    return multiply_rows(X, vectors - vectors.sum(axis=-1, keepdims=True) / X.shape[0])


def _factorize_feature_gram(
    X: FeatureMatrix, moments: Moments, target: Floats, strength: float
) -> tuple[Floats | None, Floats]:
    """Return the Cholesky factor of ``X'X + strength × I`` and ``X' target``, for the centred features."""

    def read_samples(rows: slice) -> Floats:
        return np.column_stack([_subtract_means(X[rows], moments.mean), target[rows]]).T

    gram = compute_blocked_gram(read_samples, X.shape[1] + 1, len(target))
    return _factorize_gram(gram[:-1, :-1] + np.diag(strength + (moments.total == 0))), gram[-1, :-1]


def _subtract_means(block: StoredMatrix, means: Floats) -> Floats:
    # A float32 block is converted by the subtraction, without a separate copy.
    return (block if isinstance(block, np.ndarray) else to_dense(block)) - means


def _factorize_gram(gram: Floats) -> Floats | None:
    norms = np.sqrt(gram.diagonal())
    if not norms.all():
        return None
    scaled = gram / norms / norms[:, None]
    factor, error_code = lapack.dpotrf(scaled, lower=True)
    if error_code or lapack.dpocon(factor, np.linalg.norm(scaled, 1), "L")[0] < 1 / _MAX_CONDITION_NUMBER:
        return None
    return factor * norms[:, None]
