"""`ThreeStageFilter`: the chain of Xing, Jordan and Karp."""

from probfs.base.estimator import estimator
from probfs.base.selector import Selector
from probfs.filters.base import INVARIANCE_LAWS
from probfs.filters.information_filter import InformationFilter
from probfs.filters.information_gain import InformationGainFilter
from probfs.filters.markov_blanket import MarkovBlanketFilter
from probfs.filters.mixture_overlap import MixtureOverlapFilter
from probfs.filters.staged_filter import StagedFilter
from probfs.runtime.validation import check_count


@estimator
class ThreeStageFilter(InformationFilter, StagedFilter):
    """Quantize with a mixture, keep the features with the highest gain, then remove the redundant ones.

    It has the fitted attributes of `FilterChain`.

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
    n_overlap : int, optional
        First keep only this many features with the lowest mixture overlap. By default this stage is skipped,
        since the lowest overlaps are mostly caused by outliers.
    n_gain : int, default=360
        The number of features that the gain filter passes to the blanket filter; at least ``n_features``.
    blanket_size : int, default=2
        The number of neighbours in `MarkovBlanketFilter`.

    References
    ----------
    Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.ThreeStageFilter(n_features=1, n_gain=2).fit(X, y).selected_.tolist()
    [1]
    """

    laws = INVARIANCE_LAWS

    n_overlap: int | None = None
    n_gain: int = 360
    blanket_size: int = 2

    def _get_stages(self) -> list[Selector]:
        params = {name: getattr(self, name) for name in ("quantizer", "divergence", "smoothing")}
        stages: list[Selector] = [
            InformationGainFilter(n_features=check_count("n_gain", self.n_gain), **params),
            MarkovBlanketFilter(n_features=self.n_features, blanket_size=self.blanket_size, **params),
        ]
        if self.n_overlap is not None:
            stages.insert(0, MixtureOverlapFilter(n_features=check_count("n_overlap", self.n_overlap)))
        return stages
