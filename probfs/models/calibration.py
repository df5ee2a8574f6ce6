"""Calibration of a classifier's scores to log odds by a single factor."""

import math

import numpy as np
from scipy.optimize import brentq

from probfs.runtime.types import Floats, Ints


def fit_slope(scores: Floats, y: Ints, class_weights: Floats, min_slope: float, max_slope: float) -> float:
    """Return the bounded factor on ``scores`` (n_samples, n_classes) that minimises the weighted log loss.

    Platt's smoothed targets, ``(n + 1) / (n + 2)`` for a class of n samples, keep it finite on separable data.
    """
    # A reduction over few classes is much faster along the first axis.
    shifted = np.array(scores.T, order="C")
    shifted -= shifted.max(axis=0)
    true_scores = shifted[y, np.arange(len(y))]
    smoothing = 1 / (np.bincount(y)[y] + 2)
    weights = class_weights[y]
    smoothed_terms = smoothing * (shifted.sum(axis=0) - true_scores) / (len(shifted) - 1)
    target = weights @ ((1 - smoothing) * true_scores + smoothed_terms)

    def compute_gradient(log_slope: float) -> float:
        odds = np.exp(np.maximum(math.exp(log_slope) * shifted, -500))  # Underflow is slow.
        return float(weights @ ((odds * shifted).sum(axis=0) / odds.sum(axis=0)) - target)

    if compute_gradient(math.log(min_slope)) >= 0:
        return min_slope
    if compute_gradient(math.log(max_slope)) <= 0:
        return max_slope
    return math.exp(brentq(compute_gradient, math.log(min_slope), math.log(max_slope), xtol=1e-9))
