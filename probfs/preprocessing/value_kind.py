"""Unsupervised detection of the kind of values in a matrix.

The statistics are medians over samples or over features, so that no single row or column determines the result.
"""

from enum import StrEnum

import attrs
import numpy as np

from probfs.matrix.moments import divide_safely
from probfs.matrix.products import take_columns
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import make_lazy, take_rows
from probfs.preprocessing.statistics import (
    compute_medians,
    compute_order_statistics,
    compute_robust_deviation,
    compute_sample_totals,
    estimate_sample_levels,
    mask_nonpositive,
    subsample_columns,
    subsample_indices,
)
from probfs.runtime.types import Floats, Mask

#: An upper bound on the logarithm of any measurement.
MAX_LOG_VALUE = 100
_MAX_SAMPLE_COUNT = 100
_MAX_FEATURE_COUNT = 2000
# Integers up to this value are genotype codes or scores, unless the matrix also has larger ones.
_MAX_SMALL_COUNT = 10
# Integers with a larger median are rounded intensities.
_MAX_MEDIAN_COUNT = 1e4
# With fewer features, a sample's sum is a library size only if the features are correlated.
_MIN_COUNT_FEATURES = 20
_MIN_DEPTH_FEATURES = 5
_MAX_DEPTH_CELL_COUNT = 2**17
# The minimum standard deviation of log depth: absolute, and relative to the residual standard deviation.
_MIN_DEPTH_DEVIATION = 0.1
_MIN_DEPTH_TO_NOISE = 0.25


class ValueKind(StrEnum):
    """The kind of measurements in a matrix. Each value is the description that is shown to the user."""

    COUNTS = "counts"
    INTENSITIES = "unlogged intensities"
    ABUNDANCES = "relative abundances"
    BETA_VALUES = "beta values or fractions"
    CT_VALUES = "Ct values or log intensities"
    LOGGED = "logarithms or scores"

    @property
    def is_linear(self) -> bool:
        """Whether the values are on a linear scale, where effects are multiplicative."""
        return self in (ValueKind.COUNTS, ValueKind.INTENSITIES, ValueKind.ABUNDANCES)


@attrs.frozen(eq=False)
class _ValueSummary:
    """A dense subsample without its atypical columns, and the statistics that the detection rules share."""

    values: Floats
    typical_maximum: float  #: The median over samples of the 99.9th percentile of the positive values.
    typical_level: float  #: The median over samples of the median positive value.

    @property
    def is_skewed(self) -> bool:
        return self.typical_maximum > 5 * self.typical_level


def detect_value_kind(X: FeatureMatrix) -> ValueKind:
    """Return the kind of values in most samples and most features of ``X``."""
    subsample = take_rows(make_lazy(X), subsample_indices(X.shape[0], _MAX_SAMPLE_COUNT))
    values = take_columns(subsample, subsample_indices(X.shape[1], _MAX_FEATURE_COUNT))
    values = values[(values > 0).any(axis=1)]
    if not values.size:
        return ValueKind.LOGGED
    values = values[:, ~_find_atypical_columns(values)]
    summary = _summarize_values(values)
    if np.median((values < 0).any(axis=1)) > 0.5:
        # Intensities are negative only through noise. Symmetric values are log ratios or scores.
        typical_minimum = float(np.median(np.nanquantile(values, 0.001, axis=1)))
        is_raw = summary.typical_maximum > max(MAX_LOG_VALUE, -2 * typical_minimum) and summary.is_skewed
        return ValueKind.INTENSITIES if is_raw else ValueKind.LOGGED
    if _are_counts(summary):
        return ValueKind.COUNTS
    if _are_proportions(compute_sample_totals(subsample), summary):
        return ValueKind.ABUNDANCES
    if summary.typical_maximum <= 1 and np.median((values > 0.5).mean(axis=1)) > 0.05:
        return ValueKind.BETA_VALUES
    if (summary.typical_maximum > MAX_LOG_VALUE and summary.is_skewed) or _has_multiplicative_noise(values):
        return ValueKind.INTENSITIES
    is_ct_range = 18 <= summary.typical_level <= summary.typical_maximum <= 45
    return ValueKind.CT_VALUES if is_ct_range else ValueKind.LOGGED


def estimate_log_depths(X: FeatureMatrix) -> Floats | None:
    """Return each sample's log depth if ``X`` may be counts without small values, and otherwise None."""
    values = subsample_columns(X, _MAX_DEPTH_CELL_COUNT, (_MIN_COUNT_FEATURES, _MAX_FEATURE_COUNT))
    if values.shape[1] < _MIN_COUNT_FEATURES or not (values >= 0).all():
        return None
    is_unlogged = np.median(values.max(axis=1)) > MAX_LOG_VALUE
    return _estimate_depths(values) if is_unlogged else None


def _find_atypical_columns(values: Floats) -> Mask:
    """Return a mask of the few columns that are signed among non-negative ones, or far larger than the rest."""
    max_count = max(1, values.shape[1] // 50) if values.shape[1] > 3 else 0
    is_signed = np.count_nonzero(values < 0, axis=0) > 0.1 * len(values)
    is_atypical = is_signed & (np.count_nonzero(is_signed) <= max_count)
    # Both the medians and the maximums are tested, because most medians may be zero.
    for magnitudes in compute_order_statistics(np.abs(values))[1:]:
        max_typical = np.sort(magnitudes)[-1 - max_count]
        # Abundances also have a few dominant features, but their median is far below the maximum.
        if np.median(magnitudes) > max_typical / 10:
            is_atypical |= magnitudes > 3 * max_typical
    return is_atypical


def _summarize_values(values: Floats) -> _ValueSummary:
    ordered = np.sort(mask_nonpositive(values), axis=1)
    last_indices = np.maximum(np.count_nonzero(values > 0, axis=1) - 1, 0)
    rows = np.arange(len(values))
    maxima = np.nan_to_num(ordered[rows, np.ceil(0.999 * last_indices).astype(np.intp)])
    levels = np.nan_to_num(ordered[rows, last_indices // 2])
    return _ValueSummary(values, float(np.median(maxima)), float(np.median(levels)))


def _are_counts(summary: _ValueSummary) -> bool:
    if summary.typical_level > _MAX_MEDIAN_COUNT:
        return False
    values = summary.values
    is_positive = values > 0
    is_integer = is_positive & (values == values.round())
    is_mostly_zero = np.mean(values == 0) > 0.5
    if summary.typical_maximum <= _MAX_SMALL_COUNT:
        # Low-depth single-cell counts exceed the range of genotype codes in only some cells.
        is_low_depth = is_mostly_zero and values.shape[1] >= 200 and np.nanmax(values) > _MAX_SMALL_COUNT
        return bool(is_low_depth and is_integer[is_positive].mean() > 0.9)
    is_small = is_positive & (values <= _MAX_SMALL_COUNT)
    # Salmon and RSEM divide some reads between genes, so only part of their small counts are integers.
    has_small_counts = is_small.sum() > 1e-3 * is_positive.sum() and is_integer[is_small].mean() > 0.25
    if has_small_counts and (summary.is_skewed or is_mostly_zero) and values.shape[1] >= _MIN_COUNT_FEATURES:
        return True
    integer_fractions = divide_safely(is_integer.sum(axis=1), is_positive.sum(axis=1))
    is_count_like = np.median(integer_fractions) > 0.9 or _resembles_fractional_counts(summary)
    return bool(is_count_like and _estimate_depths(values) is not None)


def _resembles_fractional_counts(summary: _ValueSummary) -> bool:
    """Return whether rare features have Poisson noise and, unlike concentrations, abundant ones have no zeros."""
    values = summary.values
    medians = compute_medians(mask_nonpositive(values))
    rare = np.nan_to_num(values[:, (medians > 0) & (medians < 5)])
    if rare.size and np.median(divide_safely(rare.var(axis=0), rare.mean(axis=0))) < 0.3:
        return False
    abundant = values[:, medians > 50]
    has_small_values = np.count_nonzero(values < 5) > 1e-3 * values.size
    has_few_non_detects = np.count_nonzero(~(abundant > 0)) < 0.05 * abundant.size
    return bool(summary.typical_maximum > MAX_LOG_VALUE and has_small_values and has_few_non_detects)


def _estimate_depths(values: Floats) -> Floats | None:
    """Return each sample's log depth, or None unless the well-detected features share a sample effect."""
    detected = values[:, np.mean(values > 0, axis=0) > 0.9]
    if detected.shape[1] < _MIN_DEPTH_FEATURES:
        return None
    depths, noise = estimate_sample_levels(np.log(mask_nonpositive(detected)))
    # The median of a few features has a large sampling error even without a sample effect.
    min_ratio = max(_MIN_DEPTH_TO_NOISE, 2.5 / np.sqrt(detected.shape[1]))
    return depths if compute_robust_deviation(depths) > max(_MIN_DEPTH_DEVIATION, min_ratio * noise) else None


def _are_proportions(totals: Floats, summary: _ValueSummary) -> bool:
    """Return whether most samples sum to 1 or to 100, except for a small unclassified fraction."""
    total = np.median(totals)
    is_normalized = any(0.9 * expected <= total <= 1.01 * expected for expected in (1, 100))
    is_constant = np.median(np.abs(totals - total)) < 0.02 * total
    return bool(is_normalized and is_constant and summary.typical_maximum > 2 * summary.typical_level)


def _has_multiplicative_noise(values: Floats) -> bool:
    """Return whether, in the upper half of the features, the noise is skewed or proportional to the level."""
    positives = mask_nonpositive(values[:, np.count_nonzero(values > 0, axis=0) >= 4])
    if positives.shape[1] < 4 or np.median(positives == positives.round()) == 1:
        return False
    levels = compute_medians(positives)
    is_upper = levels >= np.median(levels)
    residuals = positives[:, is_upper] - levels[is_upper]
    spreads = compute_medians(np.abs(residuals))
    if np.median(spreads / levels[is_upper]) < 0.1:
        return False
    low_level, high_level = np.quantile(levels, [0.05, 0.95])
    if high_level > 10 * low_level and high_level > 2 * np.median(levels):
        is_varying = spreads > 0
        covariance = np.cov(np.log(levels[is_upper][is_varying]), np.log(spreads[is_varying]))
        if covariance[0, 1] > 0.7 * covariance[0, 0]:
            return True
    upper_tail, lower_tail = np.nanquantile(residuals / levels[is_upper], [0.9, 0.1])
    return bool(upper_tail > max(1, -2 * lower_tail))
