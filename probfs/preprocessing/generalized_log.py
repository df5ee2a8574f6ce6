"""`GeneralizedLog`: a logarithm that is defined at zero and for negative values."""

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.base.estimator import estimator
from probfs.matrix.blocks import map_dense_blocks, to_dense
from probfs.matrix.products import count_where, replace_stored_values
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import has_nan
from probfs.matrix.view import is_sparse, take_rows
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.pipeline import Learner
from probfs.preprocessing.statistics import subsample_indices, subsample_values
from probfs.preprocessing.step import Step
from probfs.runtime.types import Floats, Ints, StoredMatrix
from probfs.runtime.validation import check_number

# A feature's quantile is estimated from at most this many evenly spaced samples.
_MAX_SAMPLE_COUNT = 500
# Above this fraction of negative values, the matrix is treated as background-subtracted.
_MIN_NEGATIVE_FRACTION = 0.01
# Relative to the feature's maximum. Quantification tools write values such as 1e-300 for zero.
_MIN_RELATIVE_SCALE = 1e-6


@estimator
class GeneralizedLog(Preprocessor):
    """Compute ``log2((x + sqrt(x² + scale²)) / 2)``, for intensities and abundances.

    The transform is strictly increasing, close to ``log2(x)`` above a feature's scale, and linear near zero, so
    it accepts zero and negative values. Sparse input without NaN is shifted so that zeros stay zero.

    Parameters
    ----------
    quantile : float, default=0.1
        A feature's scale is this quantile of its positive training values. If over 1% of all values are
        negative, as after background subtraction, every feature's scale is twice their median magnitude.

    References
    ----------
    Durbin, Hardin, Hawkins and Rocke (2002). A variance-stabilizing transformation for gene-expression
    microarray data.

    Examples
    --------
    >>> from probfs import GeneralizedLog
    >>> GeneralizedLog().fit_transform([[0.0], [4.0], [1024.0]]).round(2).tolist()
    [[1.0], [2.27], [10.0]]
    """

    quantile: float = 0.1

    def learners(self) -> list[Learner]:
        check_number("quantile", self.quantile, 0, 1)
        return [self._fit_step]

    def _fit_step(self, X: FeatureMatrix) -> "ArcsinhStep":
        scales = self._fit_scales(X)
        # With NaN, the offsets are required: imputation detects censoring from the features' levels.
        preserves_sparsity = is_sparse(X) and not has_nan(X)
        return ArcsinhStep(scales, np.zeros(len(scales)) if preserves_sparsity else np.log2(scales / 2))

    def _fit_scales(self, X: FeatureMatrix) -> Floats:
        values = subsample_values(X)
        is_negative = values < 0
        if np.count_nonzero(is_negative) > _MIN_NEGATIVE_FRACTION * values.size:
            # Background noise affects many features, unlike a few signed covariates.
            negative_counts = count_where(lambda block: block < 0, X)
            if np.count_nonzero(negative_counts) > max(2, X.shape[1] / 10):
                return np.full(X.shape[1], -2 * float(np.median(values[is_negative])))
        rows = subsample_indices(X.shape[0], _MAX_SAMPLE_COUNT)
        scales = np.concatenate(map_dense_blocks(self._compute_quantiles, take_rows(X, rows)))
        is_valid = scales > 0
        return np.where(is_valid, scales, np.median(scales[is_valid]) if is_valid.any() else 1)

    def _compute_quantiles(self, block: Floats) -> Floats:
        """Return the quantile of each column's positive values. It is not positive if there are none."""
        ordered = np.sort(block.T)  # NaN sorts last.
        offsets = np.count_nonzero(block <= 0, axis=0)
        positive_counts = np.count_nonzero(block > 0, axis=0)
        indices = offsets + (self.quantile * np.maximum(positive_counts - 1, 0)).astype(np.intp)
        quantiles = ordered[np.arange(block.shape[1]), np.minimum(indices, len(block) - 1)]
        return np.fmax(quantiles, _MIN_RELATIVE_SCALE * np.fmax.reduce(block))


@attrs.frozen(eq=False)
class ArcsinhStep(Step):
    """Compute ``asinh(x / scales) / log(2) + offsets``."""

    scales: Floats
    offsets: Floats

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        if issparse(X) and not self.offsets.any():
            X = X.tocsr()
            return replace_stored_values(X, _compute_arcsinh(X.data / self.scales[X.indices]))
        transformed = _compute_arcsinh(to_dense(X) / self.scales)
        transformed += self.offsets
        return transformed

    def select_columns(self, columns: Ints) -> "ArcsinhStep":
        return ArcsinhStep(self.scales[columns], self.offsets[columns])


def _compute_arcsinh(ratios: Floats) -> Floats:
    """Compute ``asinh(ratios) / log(2)`` in place. `numpy.arcsinh` is not vectorised on most processors."""
    magnitudes = np.minimum(np.abs(ratios), 1e150)  # Larger values would overflow when squared.
    magnitudes += np.sqrt(magnitudes * magnitudes + 1)
    return np.copysign(np.log2(magnitudes, out=magnitudes), ratios, out=ratios)
