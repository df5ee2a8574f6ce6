"""`AnovaFilter`: the F statistic."""

from probfs.data.training_set import TrainingSet
from probfs.filters.moment_filter import MomentFilter
from probfs.runtime.types import Floats


class AnovaFilter(MomentFilter):
    """Rank by the F statistic of a one-way analysis of variance.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.

    References
    ----------
    Dudoit, Fridlyand and Speed (2002). Comparison of discrimination methods for the classification of tumors
    using gene expression data.

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.AnovaFilter(n_features=1).fit(X, y).selected_.tolist()
    [1]
    """

    def _compute_statistic(self, data: TrainingSet) -> Floats:
        return data.f_statistic
