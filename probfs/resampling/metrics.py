"""Statistics that every kind of outcome shares."""

import numpy as np

from probfs.runtime.types import Floats, Ints


def compute_standard_error(values: Floats, weights: Floats, groups: Ints | None) -> float:
    """Return the cluster-robust standard error of the weighted mean of one value for each sample."""
    residuals = weights * (values - weights @ values)
    sums = residuals if groups is None else np.bincount(np.unique(groups, return_inverse=True)[1], residuals)
    return float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)))


def compute_frequencies(panels: list[Ints], feature_count: int) -> Floats:
    """Return the fraction of the ``panels`` that contain each feature."""
    return np.bincount(np.concatenate(panels), minlength=feature_count) / len(panels)


def compute_stability(frequencies: Floats, panel_count: int) -> float:
    """Return Nogueira's index, ``1 - (M / (M - 1)) mean(p (1 - p)) / ((k / d)(1 - k / d))``.

    It is 1 if all features, or none, are selected.
    """
    mean = frequencies.mean()
    if mean in (0, 1):
        return 1.0
    variance = panel_count / (panel_count - 1) * np.mean(frequencies * (1 - frequencies))
    return float(1 - variance / (mean * (1 - mean)))


def compute_p_value(loss: float, permuted_losses: Floats) -> float | None:
    """Return the fraction of permutations, the identity included, whose loss is at most ``loss``."""
    if not len(permuted_losses):
        return None
    return float(1 + (permuted_losses <= loss * (1 + 1e-9)).sum()) / (1 + len(permuted_losses))
