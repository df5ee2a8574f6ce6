"""Validated kernel matrices between samples."""

import warnings

import numpy as np
from scipy.sparse import csr_array

from probfs.kernels.kernel import Kernel
from probfs.matrix.blocks import MAX_DENSE_SIZE, STREAM_BLOCK_SIZE, split_range
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints
from probfs.solvers.svm.working_set import MAX_FULL_GRAM_SAMPLE_COUNT, LazyGram

# The number of rows that are computed on demand, or compared with their transpose, at once.
_BLOCK_ROW_COUNT = 128
# The number of rows on which a kernel is validated if its full matrix is not computed.
_VALIDATED_ROW_COUNT = 32


def evaluate_kernel(kernel: Kernel, A: Floats, B: Floats) -> Floats:
    """Return ``kernel(A, B)``, after checking that it is finite and of shape (len(A), len(B))."""
    name = type(kernel).__name__
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.asarray(kernel(A, B), dtype=np.float64)
    if values.shape != (len(A), len(B)):
        raise InputError(
            f"{name} must return a value for each pair of rows, shape {(len(A), len(B))}, not {values.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError(f"{name} returned NaN or infinity. Standardise the features, or change the kernel.")
    return values


def check_gram_size(kernel: Kernel, n_samples: int, n_features: int) -> None:
    """Raise an InputError if the Gram matrix or the dense samples would exceed 1 GiB."""
    width = max(n_samples, n_features)
    if n_samples * width > MAX_DENSE_SIZE:
        sample_limit = f"{int(MAX_DENSE_SIZE**0.5):,} samples"
        limit = sample_limit if width == n_samples else f"{MAX_DENSE_SIZE // n_samples:,} features"
        raise InputError(
            f"An SVM with {type(kernel).__name__} needs a {n_samples:,} x {width:,} matrix of "
            f"{8 * n_samples * width / 2**30:.1f} GiB. Use LinearKernel(), which needs none, or at most {limit}."
        )


def create_gram(kernel: Kernel, X: Floats) -> Floats | LazyGram:
    """Return the kernel between all rows of ``X``. It is lazy if ``X`` is tall, because most rows are never read."""
    if len(X) > max(MAX_FULL_GRAM_SAMPLE_COUNT, 8 * X.shape[1]):
        return _KernelRowCache(kernel, X)
    gram = np.empty((len(X), len(X)))
    row_slices = split_range(len(X), 1 + STREAM_BLOCK_SIZE // len(X))
    for rows in row_slices:
        # A kernel may exploit symmetry when both arguments are the same object.
        gram[rows] = evaluate_kernel(kernel, X[rows] if len(row_slices) > 1 else X, X)
    _check_gram_rows(kernel, gram)
    return gram


class _KernelRowCache:
    """A `LazyGram` that computes each row on first use, and appends it to a buffer."""

    def __init__(self, kernel: Kernel, X: Floats) -> None:
        self._kernel = kernel
        self._X = X
        self._buffer = np.empty((len(X), len(X)))  # Pages that are never written take no physical memory.
        self._positions = np.full(len(X), -1)
        self._row_count = 0
        self._load_rows(np.arange(_VALIDATED_ROW_COUNT))
        _check_gram_rows(kernel, self._buffer[:_VALIDATED_ROW_COUNT])

    def compute_gram_block(self, rows: Ints) -> Floats:
        return self._buffer.take(self._load_rows(rows)[:, None] * len(self._X) + rows)

    def multiply_gram(self, rows: Ints, coefs: Floats) -> Floats:
        # A sparse vector reads the rows without copying them.
        return (csr_array((coefs, self._load_rows(rows), [0, len(rows)]), (1, len(self._X))) @ self._buffer)[
            0
        ]

    def _load_rows(self, rows: Ints) -> Ints:
        """Compute those of ``rows`` that are missing, and return the buffer positions of all."""
        missing_rows = rows[self._positions[rows] < 0]
        for span in split_range(len(missing_rows), _BLOCK_ROW_COUNT):
            new_rows = missing_rows[span]
            positions = self._positions[new_rows] = self._row_count + np.arange(len(new_rows))
            self._buffer[positions] = evaluate_kernel(self._kernel, self._X[new_rows], self._X)
            self._row_count += len(new_rows)
        return self._positions[rows]


def _check_gram_rows(kernel: Kernel, leading_rows: Floats) -> None:
    """Raise an InputError if the leading rows of a Gram matrix are asymmetric, and warn if they are diagonal."""
    name = type(kernel).__name__
    square = leading_rows[:, : len(leading_rows)]
    min_value = leading_rows.min()
    tolerance = 1e-6 * max(leading_rows.max(), -min_value)
    for rows in split_range(len(square), _BLOCK_ROW_COUNT):
        if np.abs(square[rows] - square[:, rows].T).max() > tolerance:
            raise InputError(
                f"{name} is not symmetric. Make k(a, b) equal k(b, a), for example by averaging them."
            )
    if min_value >= 0 and np.count_nonzero(leading_rows > 1e-8 * square.diagonal()[:, None]) == len(square):
        warnings.warn(
            f"{name} is zero for all pairs of distinct samples, so the SVM cannot generalise. Standardise the "
            "features, or widen the kernel, for example with a larger sigma.",
            stacklevel=2,
        )
