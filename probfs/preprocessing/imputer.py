"""`Imputer`: imputation with one statistic of each feature."""

from typing import Literal

import numpy as np

from probfs.base.estimator import estimator
from probfs.matrix.blocks import map_dense_blocks
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.common_steps import FillStep
from probfs.preprocessing.pipeline import Learner
from probfs.preprocessing.statistics import compute_order_statistics, count_observed
from probfs.runtime.types import Floats
from probfs.runtime.validation import check_choice


@estimator
class Imputer(Preprocessor):
    """Replace NaN with a statistic of the feature's training values, or with 0 if it has none.

    Parameters
    ----------
    strategy : {"median", "mean", "minimum"}, default="median"
        The statistic. "minimum" suits values that are missing because they are below a detection limit.

    References
    ----------
    Wei et al. (2018). Missing value imputation approach for mass spectrometry-based metabolomics data.

    Examples
    --------
    >>> from probfs import Imputer
    >>> Imputer().fit_transform([[1.0], [float("nan")], [3.0]]).tolist()
    [[1.0], [2.0], [3.0]]
    """

    strategy: Literal["median", "mean", "minimum"] = "median"

    def learners(self) -> list[Learner]:
        check_choice("strategy", self.strategy, ("median", "mean", "minimum"))
        return [lambda X: FillStep(np.concatenate(map_dense_blocks(self._compute_fill_values, X)))]

    def _compute_fill_values(self, block: Floats) -> Floats:
        if self.strategy == "mean":
            return np.nansum(block, axis=0) / np.maximum(count_observed(block), 1)
        minimums, medians, _ = compute_order_statistics(block)
        return medians if self.strategy == "median" else minimums
