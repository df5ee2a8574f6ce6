"""`MixtureOverlapFilter`: the first stage of the three-stage filter."""

import numpy as np

from probfs.base.estimator import estimator
from probfs.data.outcome import OutcomeKind
from probfs.distributions.gaussian_mixture import VARIANCE_FLOOR, GaussianMixture1D
from probfs.filters.base import INVARIANCE_LAWS
from probfs.filters.score_filter import ScoreFilter
from probfs.matrix.column_blocks import map_column_blocks
from probfs.matrix.column_values import ColumnValues
from probfs.matrix.protocol import FeatureMatrix
from probfs.runtime.types import Array, Floats, StoredMatrix


@estimator
class MixtureOverlapFilter(ScoreFilter):
    """Rank by one minus the overlap of each feature's mixture components, without using ``y``.

    The score is the accuracy with which a value identifies its component. On real arrays the lowest overlaps
    mostly isolate one or two outliers, so use this filter only with a large ``n_features``.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    n_components : int, default=2
        The number of Gaussian components.
    variance_floor : float
        The minimum variance of a component, as a fraction of the feature's variance.
    outcome : {"auto", "classes", "continuous"}, default="auto"
        How to parse ``y``. "auto" treats integers as classes, so pass "continuous" for integer doses.

    References
    ----------
    Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> import probfs
    >>> X = [[1, 1], [2, 2], [3, 1], [4, 8], [5, 9], [6, 8]]
    >>> probfs.MixtureOverlapFilter(n_features=1).fit(X).selected_.tolist()
    [1]
    """

    laws = INVARIANCE_LAWS
    reads_any_matrix = True
    needs_outcome = False
    supports_continuous = True

    n_components: int = 2
    variance_floor: float = VARIANCE_FLOOR
    outcome: OutcomeKind = "auto"

    def score_features(self, X: FeatureMatrix, y: Array) -> Floats:
        return 1 - np.concatenate(map_column_blocks(self._compute_overlap, X))

    def _compute_overlap(self, block: StoredMatrix) -> Floats:
        value_counts = ColumnValues.from_block(block).count_values()
        return GaussianMixture1D.from_value_counts(
            value_counts, self.n_components, self.variance_floor
        ).overlap()
