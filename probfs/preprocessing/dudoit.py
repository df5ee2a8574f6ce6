"""`DudoitPreprocessor`: the standard preprocessing of the Golub leukemia study."""

import warnings

import attrs
import numpy as np

from probfs.base.estimator import estimator
from probfs.matrix.blocks import map_dense_blocks, to_dense
from probfs.matrix.moments import divide_safely
from probfs.matrix.protocol import FeatureMatrix
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.common_steps import ClipStep, LogStep, SelectStep
from probfs.preprocessing.pipeline import FixedLearner, Learner
from probfs.preprocessing.step import Step
from probfs.runtime.types import StoredMatrix
from probfs.runtime.validation import check_number


@estimator
class DudoitPreprocessor(Preprocessor):
    """Clip Affymetrix intensities, remove low-variation genes, take log10 and standardise each sample.

    The last step reads all retained genes, so a panel requires all of them as inputs.

    Parameters
    ----------
    floor : float, default=100.0
        The lower clipping bound.
    ceiling : float, default=16000.0
        The upper clipping bound.
    min_fold : float, default=5.0
        A retained gene has ``max / min`` above this in the training samples.
    min_range : float, default=500.0
        A retained gene has ``max - min`` above this in the training samples.

    References
    ----------
    Dudoit, Fridlyand and Speed (2002). Comparison of discrimination methods for the classification of tumors
    using gene expression data.

    Examples
    --------
    >>> from probfs import DudoitPreprocessor
    >>> DudoitPreprocessor().fit_transform([[20, 9000, 300], [8000, 50, 310]]).round(2).tolist()
    [[-0.71, 0.71], [0.71, -0.71]]
    """

    floor: float = 100.0
    ceiling: float = 16000.0
    min_fold: float = 5.0
    min_range: float = 500.0

    def learners(self) -> list[Learner]:
        floor = check_number("floor", self.floor, exclude_low=True)
        ceiling = check_number("ceiling", self.ceiling, floor, exclude_low=True)
        trailing_steps = (LogStep(10.0), StandardizeSamplesStep())
        return [FixedLearner(ClipStep(floor, ceiling)), self._fit_filter, *map(FixedLearner, trailing_steps)]

    def _fit_filter(self, X: FeatureMatrix) -> SelectStep:
        min_fold = check_number("min_fold", self.min_fold)
        min_range = check_number("min_range", self.min_range)
        extremes = map_dense_blocks(lambda block: [np.fmin.reduce(block), np.fmax.reduce(block)], X)
        minimums, maximums = np.hstack(extremes)
        is_retained = (maximums / minimums > min_fold) & (maximums - minimums > min_range)
        if not is_retained.any():
            warnings.warn(
                "No gene passes Dudoit's filter, so all are retained. It requires raw intensities.",
                stacklevel=2,
            )
        return SelectStep(np.flatnonzero(is_retained | ~is_retained.any()))


@attrs.frozen
class StandardizeSamplesStep(Step):
    """Scale each sample to mean 0 and standard deviation 1 over its features."""

    reads_whole_sample = True

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        X = to_dense(X)
        centered = X - np.nanmean(X, axis=1, keepdims=True)
        variances = np.nansum(centered**2, axis=1, keepdims=True) / max(X.shape[1] - 1, 1)
        return divide_safely(centered, np.sqrt(variances))
