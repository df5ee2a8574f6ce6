"""95% intervals for the final panel's error, from a cross-validated one.

Repeats reuse the same samples, so each sample's loss is first averaged over them. Folds also share training
samples, which correlates their errors, so the variance is inflated. The lower bound is inflated more: the final
panel is fitted to more samples than any fold's, and is more often better than they are than worse.
"""

import numpy as np
from scipy.stats import norm, t

from probfs.resampling.metrics import compute_standard_error
from probfs.runtime.types import Floats, Ints

#: The variance factors of the lower and the upper bound. benchmarks/intervals.py measures their coverage.
ERROR_INFLATION = (3.0, 1.5)
_RMSE_INFLATION = (4.0, 2.5)
# Beyond this many independent samples, the learning curve is assumed to flatten.
_PLATEAU_SAMPLE_COUNT = 200
_Z_SCORE = float(norm.ppf(0.975))
_BOUND_SIGNS = np.array([-1, 1])


def compute_error_interval(
    error_rates: Floats, y: Ints, groups: Ints | None, held_out_fraction: float
) -> tuple[float, float]:
    """Return Wilson's interval for the balanced error, from the fraction of repeats that misclassified each sample.

    The samples of one class in one group count as one, since their errors may be perfectly correlated.
    ``held_out_fraction`` is the fraction of the samples that a fold does not train on.
    """
    class_count = y.max() + 1
    weights = 1 / (class_count * np.bincount(y)[y])
    error = min(float(weights @ error_rates), 1)
    unit_weights = weights if groups is None else np.bincount(groups * class_count + y, weights)
    effective_count = 1 / float(unit_weights @ unit_weights)
    # Errors can also cluster across the classes of a group, or within a small class.
    variance = compute_standard_error(error_rates, weights, groups) ** 2
    if variance > 1e-20:
        effective_count = min(effective_count, error * (1 - error) / variance)
    # The gain from training on the held-out samples too, which is zero at no error and at chance.
    gain = 2 * held_out_fraction * error * max(1 - error / (1 - 1 / class_count), 0)
    gain *= min(1, np.sqrt(_PLATEAU_SAMPLE_COUNT / effective_count))
    errors = np.array([max(error - gain, 0), error])
    scale = _Z_SCORE**2 * np.array(ERROR_INFLATION) / effective_count
    half_widths = np.sqrt(scale * errors * (1 - errors) + scale**2 / 4)
    lower, upper = (errors + scale / 2 + _BOUND_SIGNS * half_widths) / (1 + scale)
    return float(np.clip(lower, 0, error)), float(np.clip(upper, error, 1))


def compute_rmse_interval(squared_errors: Floats, groups: Ints | None) -> tuple[float, float]:
    """Return Student's interval on the log scale for the RMSE, from each sample's mean squared error."""
    mean = squared_errors.mean()
    unit_count = len(squared_errors) if groups is None else groups.max() + 1
    weights = np.full(len(squared_errors), 1 / len(squared_errors))
    relative_error = compute_standard_error(squared_errors, weights, groups) / (mean or 1)
    half_widths = t.ppf(0.975, unit_count - 1) * np.sqrt(_RMSE_INFLATION) * relative_error
    lower, upper = np.sqrt(mean * np.exp(_BOUND_SIGNS * half_widths))
    return float(lower), float(upper)
