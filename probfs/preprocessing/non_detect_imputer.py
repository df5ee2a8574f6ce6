"""`NonDetectImputer`: imputation that depends on the missingness mechanism."""

from functools import partial

import numpy as np
from scipy.special import chdtrc
from scipy.stats import rankdata

from probfs.base.estimator import estimator
from probfs.matrix.blocks import map_dense_blocks
from probfs.matrix.moments import Moments, divide_safely, normalize_rows
from probfs.matrix.products import count_where
from probfs.matrix.protocol import FeatureMatrix
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.common_steps import FillStep, SelectStep
from probfs.preprocessing.pipeline import Learner
from probfs.preprocessing.statistics import bin_outcome, compute_order_statistics
from probfs.runtime.types import ArrayLike, Floats, Ints, Mask
from probfs.runtime.validation import check_number

# A feature's missingness depends on the outcome if the chi-squared test gives a smaller p-value.
_MAX_P_VALUE = 0.001
# Missingness depends on abundance if their rank correlation over the features exceeds both thresholds.
_MIN_CENSORING_CORRELATION = 0.2
_MIN_CENSORING_Z_SCORE = 2.5
_MIN_OBSERVED_COUNT = 3
# In standard deviations, so that new detected values beyond the training range still differ from a non-detect.
_FILL_MARGIN = 3


@estimator
class NonDetectImputer(Preprocessor):
    """Distinguish non-detects from values missing at random, and impute each kind accordingly.

    - If a feature's missingness depends on the outcome, its fill value is outside its observed range, so that
      a protein detected in only one class separates the classes.
    - Otherwise, if less abundant features are missing more often, the fill value is the feature's minimum. If
      features with higher values are, as for Ct values, it is the feature's maximum.
    - Otherwise, the fill value is the feature's median.

    Parameters
    ----------
    max_missing : float, default=0.7
        A feature with a larger fraction of missing values is removed, unless its missingness depends on the
        outcome or it is observed in half of some class.

    References
    ----------
    Lazar et al. (2016). Accounting for the multiple natures of missing values in label-free quantitative
    proteomics data sets to compare imputation strategies.

    Examples
    --------
    >>> from numpy import nan
    >>> from probfs import NonDetectImputer
    >>> X = [[nan], [nan], [nan], [5.0], [5.0], [5.0]]
    >>> NonDetectImputer().fit_transform(X, [0, 0, 0, 1, 1, 1]).ravel().tolist()
    [2.0, 2.0, 2.0, 5.0, 5.0, 5.0]
    """

    max_missing: float = 0.7

    def learners(self) -> list[Learner]:
        return self.bind_outcome(None)

    def bind_outcome(self, y: ArrayLike) -> list[Learner]:
        check_number("max_missing", self.max_missing, 0, 1)
        strata = None if y is None else bin_outcome(y)
        return [partial(self._fit_filter, strata), partial(_fit_fill_values, strata)]

    def _fit_filter(self, strata: Ints | None, X: FeatureMatrix) -> SelectStep:
        is_retained = count_where(np.isnan, X) <= self.max_missing * X.shape[0]
        if strata is not None and not is_retained.all():
            is_retained |= np.concatenate(map_dense_blocks(partial(_find_informative_features, strata), X))
        return SelectStep(np.flatnonzero(is_retained))


def _fit_fill_values(strata: Ints | None, X: FeatureMatrix) -> FillStep:
    statistics = np.hstack(map_dense_blocks(partial(_summarize_missingness, strata), X))
    minimums, medians, maximums, deviations, missing_rates, eta_squared, p_values = statistics
    direction = _detect_censoring(medians, missing_rates)
    limits = maximums if direction > 0 else minimums
    fill_values = np.where((missing_rates > 0) & (direction != 0), limits, medians)
    # For a perfect association, a linear decision boundary, midway between the fill value and the median, is
    # then outside the observed range. The margin shrinks with η², as it would otherwise create outliers.
    margins = np.abs(limits - medians) + _FILL_MARGIN * np.where(deviations > 0, deviations, 1)
    extrapolated_values = limits + eta_squared * margins * (direction or -1)
    return FillStep(np.where(p_values < _MAX_P_VALUE, extrapolated_values, fill_values))


def _summarize_missingness(strata: Ints | None, block: Floats) -> Floats:
    """Return rows of minimums, medians, maximums, deviations, missing rates, and their η² and p-values."""
    is_missing = np.isnan(block)
    order_statistics = compute_order_statistics(block)
    residuals = np.where(is_missing, 0, block - order_statistics[1])
    deviations = np.sqrt((residuals**2).sum(axis=0) / np.maximum(len(block) - is_missing.sum(axis=0), 1))
    eta_squared, p_values = _test_association(Moments.from_matrix(is_missing.astype(np.float64), strata))
    return np.vstack([order_statistics, deviations, is_missing.mean(axis=0), eta_squared, p_values])


def _find_informative_features(strata: Ints, block: Floats) -> Mask:
    """Return a mask of the features that are observed in half of a stratum, or depending on the stratum."""
    detection = Moments.from_matrix(1.0 - np.isnan(block), strata)
    observed_counts = (detection.means * detection.counts[:, None]).round()
    is_common = observed_counts >= np.maximum(detection.counts / 2, _MIN_OBSERVED_COUNT)[:, None]
    is_associated = _test_association(detection)[1] < _MAX_P_VALUE
    return is_common.any(axis=0) | (is_associated & (observed_counts.sum(axis=0) >= _MIN_OBSERVED_COUNT))


def _test_association(indicators: Moments) -> tuple[Floats, Floats]:
    """Return the η² of binary variables, and the p-value of Pearson's chi-squared statistic n η²."""
    eta_squared = divide_safely(indicators.between, indicators.total)
    p_values = chdtrc(max(len(indicators.counts) - 1, 1), indicators.counts.sum() * eta_squared)
    # With fewer than 11 samples, even a perfect association would not reach _MAX_P_VALUE.
    p_values[eta_squared > 1 - 1e-9] = 0
    return eta_squared, p_values


def _detect_censoring(medians: Floats, missing_rates: Floats) -> int:
    """Return -1 for left censoring, 1 for right censoring, and 0 if missingness is unrelated to the level."""
    median_ranks, rate_ranks = normalize_rows(rankdata([medians, missing_rates], axis=1))
    correlation = float(median_ranks @ rate_ranks)
    threshold = max(_MIN_CENSORING_CORRELATION, _MIN_CENSORING_Z_SCORE / np.sqrt(len(medians)))
    return int(np.sign(correlation)) if abs(correlation) > threshold else 0
