"""`InformationGainFilter`: the second stage of the three-stage filter."""

import numpy as np

from probfs.filters.information_filter import BuiltinInformationFilter
from probfs.filters.score_filter import ScoreFilter
from probfs.matrix.column_blocks import map_column_blocks
from probfs.matrix.protocol import FeatureMatrix
from probfs.partitions.label import LabelPartition
from probfs.runtime.types import Array, Floats


class InformationGainFilter(BuiltinInformationFilter, ScoreFilter):
    """Rank by the information gain ``H(C) - H(C | E)`` of each quantized feature E.

    With another divergence, the score is the expected divergence of ``P(C | E)`` from ``P(C)``. Ties are ordered
    by explained variance.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    quantizer : Quantizer, default=MixtureQuantizer()
        Converts each feature to a `Partition`.
    divergence : Divergence, default=KLDivergence()
        Measures the change in the class distribution. With KL, scores are mutual information in bits.
    smoothing : float, default=0.0
        The pseudo-count that shrinks each cell's class distribution toward the one without the feature.

    References
    ----------
    Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.InformationGainFilter(n_features=1).fit(X, y).selected_.tolist()
    [1]
    """

    reads_any_matrix = True

    def score_features(self, X: FeatureMatrix, y: Array) -> Floats:
        labels = LabelPartition(y)
        gains = map_column_blocks(lambda block: self.gain(labels, self.quantizer.partition(block)), X)
        return np.concatenate(gains)
