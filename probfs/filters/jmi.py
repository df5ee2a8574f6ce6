"""`JMIFilter`: joint mutual information."""

from collections.abc import Iterator

import numpy as np

from probfs.data.training_set import TrainingSet
from probfs.filters.greedy_filter import GreedyFilter
from probfs.filters.information_filter import BuiltinInformationFilter, extract_feature
from probfs.runtime.types import Floats


class JMIFilter(BuiltinInformationFilter, GreedyFilter):
    """Add the feature X with the highest ``Σ_j I(X, X_j; Y)`` over the chosen features ``X_j``.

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
    Yang and Moody (1999); Brown et al. (2012).

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.JMIFilter(n_features=1).fit(X, y).selected_.tolist()
    [1]
    """

    def criterion(self, data: TrainingSet, chosen: list[int]) -> Iterator[Floats]:
        labels, levels = self._create_partitions(data)
        yield self.gain(labels, levels)
        total_gains = np.zeros(data.n_features)
        while True:
            total_gains += self.gain(labels, levels & extract_feature(levels, chosen[-1]))
            yield total_gains
