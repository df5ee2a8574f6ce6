"""`VectorKernel`: any `Kernel`, applied to features instead of samples."""

import numpy as np

from probfs.data.training_set import TrainingSet
from probfs.embedded.feature_kernel import FeatureKernel, standardize_rows
from probfs.kernels.kernel import Kernel
from probfs.matrix.blocks import check_dense_size, map_dense_blocks
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import is_sparse
from probfs.runtime.errors import InputError
from probfs.runtime.types import Array, Floats, Ints


class VectorKernel(FeatureKernel):
    """A `Kernel` on standardised features, each signed to correlate positively with ``response`` (n_samples,).

    Without the sign change, a negatively correlated feature would be the most distant from the response.
    """

    def __init__(self, data: TrainingSet, kernel: Kernel, response: Array) -> None:
        if is_sparse(data.matrix):
            check_dense_size(data.matrix.shape, "Use kernel=None, which reads only the non-zeros.")
        self._data = data
        self._kernel = kernel
        self._response = standardize_rows(response.astype(np.float64))

    def compute_relevance(self) -> Floats:
        return self._apply_kernel(self._response[None], self._data.matrix)[0]

    def compute_rows(self, features: Ints, others: Ints | None = None) -> Floats:
        X = self._data.matrix if others is None else self._data.matrix[:, others]
        return self._apply_kernel(self._orient_features(self._data.columns(features)), X)

    def _apply_kernel(self, rows: Floats, X: FeatureMatrix) -> Floats:
        def apply_to_block(block: Floats) -> Floats:
            values = np.asarray(self._kernel(rows, self._orient_features(block)), np.float64)
            expected_shape = (len(rows), block.shape[1])
            if values.shape != expected_shape or not np.isfinite(values).all():
                raise InputError(
                    f"{type(self._kernel).__name__} must return a finite number for each pair of rows, in shape "
                    f"{expected_shape}. It returned shape {values.shape}, with a sum of {values.sum():g}."
                )
            return values

        return np.hstack(map_dense_blocks(apply_to_block, X))

    def _orient_features(self, columns: Floats) -> Floats:
        rows = standardize_rows(columns.T)
        # The tolerance gives a zero correlation the same sign in every block, despite rounding error.
        rows[rows @ self._response < -1e-12 * len(columns)] *= -1
        return rows
