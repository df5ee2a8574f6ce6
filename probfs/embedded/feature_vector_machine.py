"""`FeatureVectorMachine`: the lasso with a kernel between features."""

import warnings

import numpy as np

from probfs.base.estimator import estimator
from probfs.base.selector import Selector
from probfs.data.outcome import OutcomeKind
from probfs.data.training_set import TrainingSet
from probfs.embedded.entry import Entries
from probfs.embedded.feature_kernel import FeatureKernel
from probfs.embedded.information_kernel import InformationKernel
from probfs.embedded.kernel_path import KernelPath
from probfs.embedded.vector_kernel import VectorKernel
from probfs.kernels.kernel import Kernel
from probfs.quantizers.quantizer import Quantizer
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints, Mask
from probfs.runtime.validation import check_instance


@estimator
class FeatureVectorMachine(Selector):
    """The lasso with a kernel between features instead of their correlation.

    With ``K = k(feature, feature)`` and ``r = k(feature, outcome)``, features rank by their order of entry on
    the path of ``½ β'Kβ - r'β + alpha ‖β‖₁``. The path stops after ``n_features`` entries, and at most 500. Only
    features that entered are selected; in ``order_`` the rest follow by their final gradient. An indefinite
    kernel gets a ridge that makes it positive definite on the solver's working set.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    kernel : Kernel, optional
        By default mutual information, which detects any form of dependence; its ties are ordered by explained
        variance. A `Kernel` receives the standardised features and outcome as its rows, with each feature signed
        to correlate positively with the outcome. ``LinearKernel()`` gives the lasso. Classes are then fitted
        one-versus-rest, and a feature's earliest entry counts. A `Kernel` needs dense values, so very large
        sparse input is rejected.
    quantizer : Quantizer, optional
        Quantizes the features for mutual information. The default uses ``n_samples^⅓`` quantile bins, from 2 to
        16. A continuous outcome always uses those bins.
    outcome : {"auto", "classes", "continuous"}, default="auto"
        How to parse ``y``. "auto" treats integers as classes, so pass "continuous" for integer doses.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The alpha at which each feature entered, or 0 if it did not.

    References
    ----------
    Li, Yang and Xing (2005).

    Examples
    --------
    >>> import numpy as np
    >>> import probfs
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> probfs.FeatureVectorMachine(n_features=1).fit(X, X[:, 3] ** 2).selected_.tolist()
    [3]
    """

    supports_continuous = True

    kernel: Kernel | None = None
    quantizer: Quantizer | None = None
    outcome: OutcomeKind = "auto"

    def rank_features(self, data: TrainingSet) -> Ints:
        def score_ties() -> Floats | None:
            # Mutual information between a few bins takes few distinct values.
            return data.explained.round(14) if self.kernel is None else None

        entries_by_kernel = [
            KernelPath(kernel, data, self.n_features, score_ties, is_nonnegative=False).find_entries()
            for kernel in self._create_kernels(data)
        ]
        entries = Entries(*np.max(entries_by_kernel, axis=0))  # Each feature's earliest entry into any path.
        self.scores_ = entries.alphas
        if self.kernel is not None and not self.scores_.any() and not data.constant.all():
            warnings.warn(
                f"{type(self.kernel).__name__} is zero between the outcome and every feature, so no feature is "
                "selected. Increase the bandwidth, for example with a larger sigma or sigma=None.",
                stacklevel=4,
            )
        return data.rank(self.scores_, lambda: entries.screening_scores, score_ties)

    def _create_kernels(self, data: TrainingSet) -> list[FeatureKernel]:
        if self.kernel is None:
            return [InformationKernel(data, self.quantizer)]
        responses = [data.target.response] if data.classes is None else data.y == np.unique(data.y)[:, None]
        return [VectorKernel(data, self.kernel, response) for response in responses]

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        return self.scores_ > 0

    def _check_parameters(self) -> None:
        if self.kernel is not None:
            check_instance("kernel", self.kernel, Kernel)
        if self.quantizer is not None:
            check_instance("quantizer", self.quantizer, Quantizer)
            if self.kernel is not None:
                raise InputError("quantizer applies to mutual information only. Set it or kernel to None.")
