"""The rules that choose a panel size from inner held-out losses.

The constants of "auto" are for the Brier score of two balanced classes, which is 0.25 at chance.
"""

import numpy as np

from probfs.resampling.metrics import compute_standard_error
from probfs.runtime.types import Floats, Ints

CHANCE_LOSS = 0.25
# The bandwidth, in doublings of the size, of the kernel that smooths the loss curve.
_BANDWIDTH = 1.0
# The prior expects the loss to fall as 1 / sqrt(size), by this many of its standard errors.
_PRIOR_STRENGTH = 3.0
_MIN_PRIOR_UNIT_COUNT = 80
_COST_PER_FEATURE = 8e-4
# A panel of at most this size overrides the prior if it lowers the loss by this fraction and a standard error.
_MAX_SPARSE_SIZE = 6
_MIN_SPARSE_GAIN = 0.2
# Another model replaces the first if it lowers the loss by this many standard errors.
_MIN_MODEL_GAIN = 0.3


def choose_auto_size(losses: Floats, sizes: Ints, weights: Floats, groups: Ints | None) -> int:
    """Return the index of the size that minimises expected loss plus cost, from ``losses`` (sizes, samples).

    On weak data the curve is mostly noise, and its minimum is unstable. A prior on its shape then decides.
    """
    means = losses @ weights
    log_sizes = np.log2(sizes)
    kernel = np.exp(-0.5 * ((log_sizes[:, None] - log_sizes) / _BANDWIDTH) ** 2)
    smoothed = kernel @ means / kernel.sum(axis=1)
    # In a small study the standard error is large, but so is the fraction of noise features in a large panel.
    loss_error = np.sqrt(means.min() / max(_count_units(groups, weights), _MIN_PRIOR_UNIT_COUNT))
    prior = _PRIOR_STRENGTH * loss_error / np.sqrt(sizes)
    costs = _COST_PER_FEATURE * sizes
    dense_index = int(np.argmin(smoothed + prior + costs))

    totals = means + costs
    is_sparse = (sizes <= _MAX_SPARSE_SIZE) & (sizes <= sizes[dense_index])
    sparse_index = int(np.argmin(np.where(is_sparse, totals, np.inf)))
    gain_error = compute_standard_error(losses[dense_index] - losses[sparse_index], weights, groups)
    gain = totals[dense_index] - totals[sparse_index]
    return sparse_index if gain > gain_error + _MIN_SPARSE_GAIN * means[dense_index] else dense_index


def choose_penalty(losses: Floats, weights: Floats, groups: Ints | None) -> int:
    """Return the index of the model that minimises ``losses`` (models, samples). A near tie gives the first."""
    means = losses @ weights
    means[0] -= _MIN_MODEL_GAIN * np.sqrt(means.min() / _count_units(groups, weights))
    return int(means.argmin())


def choose_smallest_size(
    losses: Floats, weights: Floats, groups: Ints | None, *, allows_one_se: bool
) -> tuple[int, int]:
    """Return the indices of the smallest size whose loss matches the minimum, and of its best model.

    ``losses`` has shape (sizes, models, samples).
    """
    means = losses @ weights
    best_index = np.unravel_index(means.argmin(), means.shape)
    margin = 1e-12 * means[best_index]
    if allows_one_se:
        margin += compute_standard_error(losses[best_index], weights, groups)
    size_index = int((means.min(axis=1) <= means[best_index] + margin).argmax())
    return size_index, int(means[size_index].argmin())


def _count_units(groups: Ints | None, weights: Floats) -> int:
    return len(weights) if groups is None else len(np.unique(groups))
