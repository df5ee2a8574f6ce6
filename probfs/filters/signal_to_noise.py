"""`SignalToNoiseFilter`: Golub's signal-to-noise ratio."""

import numpy as np

from probfs.base.estimator import estimator
from probfs.data.training_set import TrainingSet
from probfs.filters.moment_filter import MomentFilter
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints


@estimator
class SignalToNoiseFilter(MomentFilter):
    """Rank by ``|μ₁ - μ₂| / (σ₁ + σ₂)``; with more classes, by its maximum over one-versus-rest comparisons.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    per_class : bool, default=False
        Select round-robin over the classes, each time the best feature whose mean is higher in that class than
        in the rest. ``n_features=50`` then gives Golub's 25 genes from each direction.

    References
    ----------
    Golub et al. (1999).

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.SignalToNoiseFilter(n_features=1).fit(X, y).selected_.tolist()
    [1]
    """

    per_class: bool = False

    def rank_features(self, data: TrainingSet) -> Ints:
        order = super().rank_features(data)
        if not self.per_class:
            return order
        top_classes = data.moments.compute_signal_to_noise().argmax(axis=0)[order]
        class_ranks = np.empty_like(order)
        for code in np.unique(top_classes):
            class_ranks[top_classes == code] = np.arange(np.sum(top_classes == code))
        class_ranks[self.scores_[order] == 0] = len(order)  # A zero score has no direction.
        return order[np.argsort(class_ranks, kind="stable")]

    def _compute_statistic(self, data: TrainingSet) -> Floats:
        ratios = data.moments.compute_signal_to_noise()
        return (ratios if self.per_class else np.abs(ratios)).max(axis=0)

    def _check_parameters(self) -> None:
        if not isinstance(self.per_class, bool | np.bool_):
            raise InputError(
                f"per_class must be True or False, not {self.per_class!r}. n_features sets the total count."
            )
