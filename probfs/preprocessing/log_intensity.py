"""`LogIntensity`: a logarithm with a floor."""

from probfs.base.estimator import estimator
from probfs.matrix.protocol import FeatureMatrix
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.common_steps import ClipStep, LogStep
from probfs.preprocessing.pipeline import FixedLearner, Learner
from probfs.preprocessing.statistics import subsample_values
from probfs.runtime.errors import InputError
from probfs.runtime.validation import check_number


@estimator
class LogIntensity(Preprocessor):
    """Compute ``log2(max(x, floor) + offset)``, for microarray or mass-spectrometry intensities.

    Parameters
    ----------
    floor : float, optional
        The noise level. By default, a quantile of the positive training values.
    floor_quantile : float, default=0.2
        The quantile that is used if ``floor`` is None.
    offset : float, default=0.0
        The pseudocount. With ``floor=0`` and ``offset=1``, as for TPM or RPKM, sparse input stays sparse.

    References
    ----------
    Dudoit, Fridlyand and Speed (2002). Comparison of discrimination methods for the classification of tumors
    using gene expression data.

    Examples
    --------
    >>> from probfs import LogIntensity
    >>> LogIntensity(floor=2).fit_transform([[0.0, 4.0, 16.0]]).round(6).tolist()
    [[1.0, 2.0, 4.0]]
    """

    floor: float | None = None
    floor_quantile: float = 0.2
    offset: float = 0.0

    def learners(self) -> list[Learner]:
        offset = check_number("offset", self.offset)
        if offset == 0 and self.floor == 0:
            raise InputError("With floor=0 and offset=0, the log of zero is infinite. Set either above zero.")
        log_learner = FixedLearner(LogStep(2.0, offset))
        if self.floor is None:
            return [self._fit_floor, log_learner]
        return [FixedLearner(ClipStep(check_number("floor", self.floor))), log_learner]

    def _fit_floor(self, X: FeatureMatrix) -> ClipStep:
        values = subsample_values(X)
        positives = values[values > 0]
        if not positives.size:
            raise InputError("LogIntensity needs positive values, but X has none. Omit it for logged data.")
        index = int(check_number("floor_quantile", self.floor_quantile, 0, 1) * (positives.size - 1))
        positives.partition(index)
        return ClipStep(float(positives[index]))
