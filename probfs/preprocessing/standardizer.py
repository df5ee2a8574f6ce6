"""`Standardizer`: centring and scaling of each feature."""

import attrs
import numpy as np

from probfs.matrix.blocks import map_dense_blocks, to_dense
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import is_sparse
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.pipeline import Learner
from probfs.preprocessing.step import Step
from probfs.runtime.types import Floats, Ints, StoredMatrix

_SPARSE_REMEDY = "Standardise in the classifier, after selection."


class Standardizer(Preprocessor):
    """Scale each feature to mean 0 and variance 1 in the training samples. A constant feature becomes 0.

    References
    ----------
    van den Berg et al. (2006). Centering, scaling, and transformations: improving the biological information
    content of metabolomics data.

    Examples
    --------
    >>> from probfs import Standardizer
    >>> Standardizer().fit_transform([[1.0, 7.0], [5.0, 7.0]]).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """

    def learners(self) -> list[Learner]:
        return [fit_scale_step]


@attrs.frozen(eq=False)
class ScaleStep(Step):
    """Compute ``(x - means) / scales``."""

    means: Floats
    scales: Floats

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        return (to_dense(X, _SPARSE_REMEDY) - self.means) / self.scales

    def select_columns(self, columns: Ints) -> "ScaleStep":
        return ScaleStep(self.means[columns], self.scales[columns])


def fit_scale_step(X: FeatureMatrix) -> ScaleStep:
    """Return the step that standardises the columns of ``X``."""
    X = to_dense(X, _SPARSE_REMEDY) if is_sparse(X) else X
    return ScaleStep(*np.hstack(map_dense_blocks(_compute_means_and_scales, X)))


def _compute_means_and_scales(block: Floats) -> Floats:
    is_observed = ~np.isnan(block)
    counts = np.maximum(is_observed.sum(axis=0), 1)
    # Offsets from the first observed value are exactly zero in a constant column.
    origins = np.nan_to_num(block[is_observed.argmax(axis=0), np.arange(block.shape[1])])
    offsets = np.where(is_observed, block - origins, 0)
    mean_offsets = offsets.sum(axis=0) / counts
    deviations = np.sqrt(((offsets - mean_offsets) ** 2 * is_observed).sum(axis=0) / counts)
    return np.array([origins + mean_offsets, np.where(deviations > 0, deviations, 1)])
