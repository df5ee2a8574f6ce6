"""`Design`: a feature matrix that is centred and scaled as it is read."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

from probfs.matrix.blocks import STREAM_BLOCK_SIZE, split_range, to_dense
from probfs.matrix.moments import Moments, divide_safely
from probfs.matrix.products import multiply_rows, take_columns
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import compress_indices, materialize
from probfs.runtime.types import Floats, Ints

# With a mean above this many standard deviations, centring after a product loses too much precision.
_MAX_OFFSET_RATIO = 1e3


@attrs.frozen(eq=False, slots=False)
class Design:
    """``Z = (X - mean) × scales``, whose columns have the standard deviations ``deviations``.

    It implements `LazyGram` for ``ZZ'``.
    """

    X: FeatureMatrix
    mean: Floats
    scales: Floats
    deviations: Floats

    @classmethod
    def from_moments(cls, X: FeatureMatrix, moments: Moments, *, standardize: bool) -> Self:
        """Centre ``X``, and scale it to unit variance if ``standardize``. A constant feature has scale zero."""
        deviations = np.sqrt(moments.total) / np.sqrt(X.shape[0])
        scales = divide_safely(deviations > 0, deviations if standardize else np.ones(1))
        return cls(X, moments.mean, scales, deviations * scales)

    @cached_property
    def mean_variance(self) -> float:
        """The mean variance of the non-constant columns, or 1 if there are none."""
        varying_count = max(int(np.count_nonzero(self.deviations)), 1)
        return float(self.deviations @ self.deviations) / varying_count or 1.0

    def compute_max_norm(self, features: Ints) -> float:
        """Return the maximum norm of the columns ``Z[:, features]``, or 0 if there are none."""
        return float(self.deviations[features].max(initial=0) * np.sqrt(self.X.shape[0]))

    def read_rows(self, rows: Ints | slice) -> Floats:
        """Return ``Z[rows]``."""
        block = to_dense(self.X[rows]) - self.mean
        block *= self.scales
        return block

    def read_columns(self, features: Ints) -> Floats:
        """Return ``Z[:, features]``."""
        key = compress_indices(features)
        values = to_dense(self.X[:, key]) if isinstance(key, slice) else take_columns(self.X, features)
        block = values - self.mean[features]
        block *= self.scales[features]
        return block

    def multiply_weights(self, weights: Floats) -> Floats:
        """Return ``weights @ Z.T``: shape (..., n_features) gives (..., n_samples)."""
        if self._has_large_offset:
            blocks = map(self.read_rows, self.split_rows(self.X.shape[0]))
            return np.concatenate([weights @ block.T for block in blocks], axis=-1)
        weights = weights * self.scales
        return multiply_rows(materialize(self.X).T, weights) - (weights @ self.mean)[..., None]

    def combine_rows(self, rows: Ints, coefs: Floats) -> Floats:
        """Return ``coefs @ Z[rows]``."""
        if self._has_large_offset:
            partial_sums = (coefs[span] @ self.read_rows(rows[span]) for span in self.split_rows(len(rows)))
            return sum(partial_sums, np.zeros(len(self.mean)))
        if 8 * len(rows) > self.X.shape[0]:  # Reading all rows is faster than gathering many.
            sums = multiply_rows(self.X, np.bincount(rows, coefs, self.X.shape[0]).astype(np.float64))
        else:
            sums = coefs @ self.X[rows]
        return (sums - coefs.sum() * self.mean) * self.scales

    def compute_gram_block(self, rows: Ints) -> Floats:
        """Return ``Z[rows] @ Z[rows].T``."""
        block = self.read_rows(rows)
        return block @ block.T

    def multiply_gram(self, rows: Ints, coefs: Floats) -> Floats:
        """Return ``Z @ Z[rows].T @ coefs``."""
        return self.multiply_weights(self.combine_rows(rows, coefs))

    def split_rows(self, row_count: int) -> list[slice]:
        """Split ``range(row_count)`` into slices that are small enough to read as dense blocks."""
        return split_range(row_count, max(256, STREAM_BLOCK_SIZE // 8 // len(self.mean)))

    @cached_property
    def _has_large_offset(self) -> bool:
        return bool((np.abs(self.mean * self.scales) > _MAX_OFFSET_RATIO * self.deviations).any())
