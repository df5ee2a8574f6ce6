"""`CorrelationFilter`: Pearson's correlation with the outcome."""

import numpy as np

from probfs.base.estimator import estimator
from probfs.data.outcome import OutcomeKind
from probfs.data.training_set import TrainingSet
from probfs.filters.moment_filter import MomentFilter
from probfs.matrix.moments import divide_safely
from probfs.runtime.types import Floats


@estimator
class CorrelationFilter(MomentFilter):
    """Rank by absolute Pearson correlation with the outcome.

    With classes, the score is the highest absolute correlation with the indicator of any one class.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    outcome : {"auto", "classes", "continuous"}, default="auto"
        How to parse ``y``. "auto" treats integers as classes, so pass "continuous" for integer doses.

    References
    ----------
    Guyon and Elisseeff (2003). An introduction to variable and feature selection.

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1], [3, 2], [4, 4], [4, 8]]
    >>> probfs.CorrelationFilter(n_features=1).fit(X, [0.5, 1.0, 2.0, 4.0]).selected_.tolist()
    [1]
    """

    supports_continuous = True

    outcome: OutcomeKind = "auto"

    def _compute_statistic(self, data: TrainingSet) -> Floats:
        if data.classes is None:
            return np.abs(data.trend)
        moments = data.moments
        class_odds = moments.counts / (data.n_samples - moments.counts)
        explained_squares = data.n_samples * class_odds[:, None] * (moments.means - moments.mean) ** 2
        return np.sqrt(divide_safely(explained_squares.max(axis=0), moments.total))
