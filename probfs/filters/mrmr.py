"""`MRMRFilter`: minimum redundancy, maximum relevance."""

from collections.abc import Iterator

import numpy as np

from probfs.base.estimator import estimator
from probfs.data.outcome import OutcomeKind
from probfs.data.training_set import TrainingSet
from probfs.filters.greedy_filter import GreedyFilter
from probfs.filters.information_filter import BuiltinInformationFilter, extract_feature
from probfs.filters.row_prefetcher import RowPrefetcher
from probfs.matrix.moments import divide_safely
from probfs.quantizers.quantizer import Quantizer
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Mask


@estimator
class MRMRFilter(BuiltinInformationFilter, GreedyFilter):
    """Add the feature with the highest F statistic divided by its mean ``|r|`` with the chosen features.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    divergence : Divergence, default=KLDivergence()
        Measures the change in the class distribution. With KL, scores are mutual information in bits.
    smoothing : float, default=0.0
        The pseudo-count that shrinks each cell's class distribution toward the one without the feature.
    quantizer : Quantizer, optional
        Selects the information form, ``I(X; Y) - mean I(X; X_j)``, which needs classes. Only this form accepts
        ``divergence`` and ``smoothing``.
    outcome : {"auto", "classes", "continuous"}, default="auto"
        How to parse ``y``. "auto" treats integers as classes, so pass "continuous" for integer doses.

    References
    ----------
    Peng, Long and Ding (2005); Brown et al. (2012).

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.MRMRFilter(n_features=1).fit(X, y).selected_.tolist()
    [1]
    """

    quantizer: Quantizer | None = None  # type: ignore[assignment]
    outcome: OutcomeKind = "auto"

    @property
    def supports_continuous(self) -> bool:  # type: ignore[override]
        """Whether the outcome may be continuous, which requires ``quantizer=None``."""
        return self.quantizer is None

    def criterion(self, data: TrainingSet, chosen: list[int]) -> Iterator[Floats]:
        redundancy = np.zeros(data.n_features)
        if self.quantizer is None:
            prefetcher = RowPrefetcher(data.matrix)
            scores = data.f_statistic
            while True:
                yield scores
                redundancy += np.abs(prefetcher.fetch_row(data.correlations, chosen[-1], scores)).round(14)
                scores = divide_safely(data.f_statistic, redundancy / len(chosen))
        labels, levels = self._create_partitions(data)
        relevance = self.gain(labels, levels)
        yield relevance
        while True:
            redundancy += self.gain(extract_feature(levels, chosen[-1]), levels)
            yield (relevance - redundancy / len(chosen)).round(13)

    def _is_expected_infinity(self, scores: Floats) -> Mask | bool:
        # The quotient is infinite for a perfect separator, and for a feature with zero redundancy.
        is_quotient = self.quantizer is None and type(self).criterion is MRMRFilter.criterion
        return is_quotient or super()._is_expected_infinity(scores)

    def _check_parameters(self) -> None:
        if self.quantizer is not None:
            super()._check_parameters()
        elif (self.divergence, self.smoothing) != (MRMRFilter.divergence, MRMRFilter.smoothing):
            raise InputError("divergence and smoothing need a quantizer. Add quantizer=MixtureQuantizer().")
