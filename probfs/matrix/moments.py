"""Every feature's mean and sum of squares in every class, from one pass over the stored values."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.matrix.blocks import STREAM_BLOCK_SIZE, map_blocks, split_columns, split_major_axis, to_dense
from probfs.matrix.products import multiply_rows
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import MatrixView, compress_indices
from probfs.runtime.jit import jit
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Array, Floats, Ints, StoredMatrix


@attrs.frozen(eq=False)
class Moments:
    """Class sizes (classes,), and class means and sums of squared deviations (classes, features)."""

    counts: Ints
    means: Floats
    squares: Floats

    @classmethod
    def from_matrix(cls, X: FeatureMatrix, y: Ints | None = None) -> Self:
        """Compute the moments within each class that occurs in ``y``. Without ``y`` there is one class."""
        y = np.zeros(X.shape[0], np.intp) if y is None else y
        if isinstance(X, MatrixView):
            return cls._from_view(X, y)
        _, first_rows, y, counts = np.unique(y, return_index=True, return_inverse=True, return_counts=True)
        # Summing deviations from a sample of the class avoids cancellation, and a constant gives exactly zero.
        origins = np.ascontiguousarray(to_dense(X[first_rows]))
        if issparse(X):
            sums, squares = _sum_sparse_deviations(X, y, counts, origins)
        else:
            sums, squares = _sum_dense_deviations(X, y, origins)
        offsets = sums / counts[:, None]
        return cls(counts, origins + offsets, np.maximum(squares - sums * offsets, 0))

    @classmethod
    def _from_view(cls, X: MatrixView, y: Ints) -> Self:
        if X.steps:
            parts = map_blocks(lambda block: cls.from_matrix(block, y), X, STREAM_BLOCK_SIZE // 8)
            means = np.hstack([part.means for part in parts])
            return cls(parts[0].counts, means, np.hstack([part.squares for part in parts]))
        # The rows outside the view form an extra class, which is then dropped.
        classes, y = np.unique(y, return_inverse=True)
        moments = cls.from_matrix(X.source, X.scatter_rows(y, len(classes)))
        key = (slice(len(classes)), compress_indices(X.columns))
        return cls(moments.counts[: len(classes)], moments.means[key], moments.squares[key])

    @cached_property
    def mean(self) -> Floats:
        """Each feature's mean over all samples."""
        return self.means[0] + (self.counts / self.counts.sum()) @ (self.means - self.means[0])

    @cached_property
    def within(self) -> Floats:
        """Each feature's within-class sum of squares."""
        return self.squares.sum(axis=0)

    @cached_property
    def between(self) -> Floats:
        """Each feature's between-class sum of squares."""
        return self.counts.astype(np.float64) @ (self.means - self.mean) ** 2

    @cached_property
    def total(self) -> Floats:
        """Each feature's total sum of squares."""
        return self.within + self.between

    def compute_f_statistic(self) -> Floats:
        """Return the one-way ANOVA F: zero for a constant, infinite without within-class variance."""
        class_count = len(self.counts)
        degrees_of_freedom_ratio = (self.counts.sum() - class_count) / (class_count - 1)
        return divide_safely(self.between, self.within) * (degrees_of_freedom_ratio or 1)

    def compute_signal_to_noise(self) -> Floats:
        """Return Golub's ``(μ - μ') / (σ + σ')`` of each class against the rest, of shape (classes, features)."""
        ratios = np.empty_like(self.means)
        for code, count in enumerate(self.counts):
            is_other = np.arange(len(self.counts)) != code
            rest = Moments(self.counts[is_other], self.means[is_other], self.squares[is_other])
            noise = np.sqrt(self.squares[code] / max(count - 1, 1))
            noise += np.sqrt(rest.total / max(rest.counts.sum() - 1, 1))
            ratios[code] = divide_safely(self.means[code] - rest.mean, noise)
        return ratios

    def compute_correlations(self, X: FeatureMatrix, vectors: Floats) -> Floats:
        """Return Pearson's r of ``vectors`` (..., samples) with each feature of ``X``, whose moments these are."""
        # Centred vectors sum to zero, so X needs no centring.
        return multiply_rows(X, normalize_rows(vectors)) * self._inverse_norms

    @cached_property
    def _inverse_norms(self) -> Floats:
        return divide_safely(self.total > 0, np.sqrt(self.total))


def normalize_rows(rows: Floats) -> Floats:
    """Centre ``rows`` and scale them to unit norm, so that products are correlations. A constant row is zero."""
    centered = rows - rows[..., :1]
    centered -= centered.mean(axis=-1, keepdims=True)
    return divide_safely(centered, np.linalg.norm(centered, axis=-1, keepdims=True))


def divide_safely(numerator: Array, denominator: Array) -> Floats:
    """Return the quotient, where 0 / 0 is 0 and any other division by 0 is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(numerator == 0, 0.0, numerator / denominator)


def _sum_dense_deviations(X: StoredMatrix, y: Ints, origins: Floats) -> Floats:
    sums = np.zeros((2, *origins.shape))
    slices = split_columns(X, STREAM_BLOCK_SIZE)
    map_threads(lambda span: _add_dense_deviations(X, span.start, span.stop, y, origins, *sums), slices)
    return sums


def _sum_sparse_deviations(X: StoredMatrix, y: Ints, counts: Ints, origins: Floats) -> Floats:
    is_csr = X.format == "csr"

    def sum_slice(span: slice) -> Floats:
        # A record holds a feature's origin, sum, sum of squares and stored count in one cache line.
        slice_origins = origins if is_csr else origins[:, span]
        records = np.zeros((*slice_origins.shape, 4))
        records[..., 0] = slice_origins
        _add_sparse_deviations(X.data, X.indices, X.indptr, span.start, span.stop, is_csr, y, records)
        return records

    parts = map_threads(sum_slice, split_major_axis(X))
    records = sum(parts[1:], parts[0]) if is_csr else np.concatenate(parts, axis=1)
    zero_counts = counts[:, None] - records[..., 3]
    return np.array([records[..., 1] - zero_counts * origins, records[..., 2] + zero_counts * origins**2])


@jit
def _add_dense_deviations(
    X: Array, start: int, stop: int, y: Ints, origins: Floats, sums: Floats, squares: Floats
) -> None:
    for sample in range(len(y)):
        values = X[sample, start:stop]
        class_origins = origins[y[sample], start:stop]
        class_sums = sums[y[sample], start:stop]
        class_squares = squares[y[sample], start:stop]
        for feature in range(stop - start):
            deviation = values[feature] - class_origins[feature]
            class_sums[feature] += deviation
            class_squares[feature] += deviation * deviation


@jit
def _add_sparse_deviations(
    data: Array, indices: Ints, indptr: Ints, start: int, stop: int, is_csr: bool, y: Ints, records: Floats
) -> None:
    for major in range(start, stop):
        values = data[indptr[major] : indptr[major + 1]]
        minor_indices = indices[indptr[major] : indptr[major + 1]]
        for entry in range(len(values)):
            minor = np.uintp(minor_indices[entry])
            code = np.uintp(y[major] if is_csr else y[minor])
            record = records[code, minor if is_csr else np.uintp(major - start)]
            deviation = values[entry] - record[0]
            record[1] += deviation
            record[2] += deviation * deviation
            record[3] += 1
