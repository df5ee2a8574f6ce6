"""Detection of samples whose values are on a different scale from the rest of the matrix."""

import numpy as np

from probfs.matrix.protocol import FeatureMatrix
from probfs.preprocessing.statistics import (
    compute_robust_deviation,
    compute_sample_totals,
    estimate_sample_levels,
    mask_nonpositive,
    subsample_columns,
)
from probfs.preprocessing.value_kind import MAX_LOG_VALUE, ValueKind
from probfs.runtime.types import Floats, Mask

# With fewer features, a sample's overall level cannot be distinguished from marker effects.
_MIN_FEATURE_COUNT = 6
# With fewer features than this, markers can shift the level, so the minimum shift is multiplied by a factor.
_MIN_WIDE_FEATURE_COUNT = 20
_NARROW_LINEAR_FACTOR = 1.5
_NARROW_LOG_FACTOR = 10
_MIN_SAMPLE_COUNT = 5
_MAX_FEATURE_COUNT = 500
_MAX_CELL_COUNT = 2**18
# A level is anomalous beyond this many robust standard deviations of the samples' levels, if it also exceeds a
# biologically plausible fold change (linear values) or number of residual standard deviations (logarithms).
_MAX_Z_SCORE = 8
_MAX_FOLD_CHANGE = 8
_MAX_LOG_SHIFT = 2
# Detects fractions among percentages. The ratio is large, because filtering may remove much of a sample's total.
_MAX_TOTAL_DEFICIT_RATIO = 50


def find_off_scale_samples(X: FeatureMatrix, kind: ValueKind) -> Mask:
    """Return a mask of the samples that are empty, in other units, or logged unlike the others."""
    sample_count, feature_count = X.shape
    if feature_count < _MIN_FEATURE_COUNT or sample_count < _MIN_SAMPLE_COUNT:
        return np.zeros(sample_count, bool)
    values = subsample_columns(X, _MAX_CELL_COUNT, (_MIN_WIDE_FEATURE_COUNT, _MAX_FEATURE_COUNT))
    if not kind.is_linear and np.mean(values == 0) > 0.5:
        return np.zeros(sample_count, bool)  # An all-zero sample is valid among genotypes or mutations.
    totals = compute_sample_totals(X)
    is_wide = feature_count >= _MIN_WIDE_FEATURE_COUNT
    is_empty = is_wide & (totals == 0) & ~(np.abs(values) > 0).any(axis=1)
    if kind is ValueKind.COUNTS:
        return is_empty | _find_logged_counts(values)
    if kind is ValueKind.ABUNDANCES:
        is_too_low = totals < np.median(totals) / _MAX_TOTAL_DEFICIT_RATIO
        return is_empty | is_too_low | (totals > _MAX_FOLD_CHANGE * np.median(totals))
    levels, noise = estimate_sample_levels(np.log(mask_nonpositive(values)) if kind.is_linear else values)
    min_shift = np.log(_MAX_FOLD_CHANGE) if kind.is_linear else _MAX_LOG_SHIFT * noise
    if not is_wide:
        min_shift *= _NARROW_LINEAR_FACTOR if kind.is_linear else _NARROW_LOG_FACTOR
    if min_shift == 0:
        return is_empty
    threshold = max(_MAX_Z_SCORE * compute_robust_deviation(levels), min_shift)
    is_off_scale = is_empty | (np.abs(levels - np.median(levels)) > threshold)
    return is_off_scale | _find_minority_cluster(levels) if kind.is_linear and is_wide else is_off_scale


def _find_logged_counts(values: Floats) -> Mask:
    """Return a mask of the samples with small fractional values. Low depth alone is not a different scale."""
    maxima = np.fmax.reduce(values, axis=1)
    is_fractional = np.abs(values - values.round()) > 0
    has_fractions = 2 * is_fractional.sum(axis=1) > np.count_nonzero(values > 0, axis=1)
    return has_fractions & (maxima < min(MAX_LOG_VALUE / 3, np.nanmedian(maxima) / 30))


def _find_minority_cluster(log_levels: Floats) -> Mask:
    """Return a mask of the smaller of two separated clusters. Z-scores miss them if their sizes are similar."""
    ordered = np.sort(log_levels)
    differences = np.diff(ordered)
    if differences.max() < np.log(_MAX_FOLD_CHANGE):
        return np.zeros(len(log_levels), bool)
    is_upper: Mask = log_levels > ordered[differences.argmax()]
    return is_upper if is_upper.mean() <= 0.5 else ~is_upper
