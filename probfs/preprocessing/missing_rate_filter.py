"""`MissingRateFilter`: removal of features with many missing values."""

import numpy as np

from probfs.base.estimator import estimator
from probfs.matrix.products import count_where
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.common_steps import SelectStep
from probfs.preprocessing.pipeline import Learner
from probfs.runtime.validation import check_number


@estimator
class MissingRateFilter(Preprocessor):
    """Remove the features that are missing in too many training samples.

    Parameters
    ----------
    max_missing : float, default=0.5
        The maximum fraction of missing values in a retained feature.

    References
    ----------
    Wei et al. (2018). Missing value imputation approach for mass spectrometry-based metabolomics data.

    Examples
    --------
    >>> from numpy import nan
    >>> from probfs import MissingRateFilter
    >>> MissingRateFilter().fit_transform([[1.0, nan], [2.0, nan], [3.0, 4.0]]).tolist()
    [[1.0], [2.0], [3.0]]
    """

    max_missing: float = 0.5

    def learners(self) -> list[Learner]:
        max_missing = check_number("max_missing", self.max_missing, 0, 1)
        return [lambda X: SelectStep(np.flatnonzero(count_where(np.isnan, X) / X.shape[0] <= max_missing))]
