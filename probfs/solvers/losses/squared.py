"""The loss of least-squares regression."""

import numpy as np

from probfs.runtime.jit import jit
from probfs.runtime.types import Floats
from probfs.solvers.losses.base import Loss, LossEvaluation


class SquaredLoss(Loss):
    """``½ Σ sample_weight (η - y)²``.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The continuous outcome.
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each sample; by default 1.

    Examples
    --------
    >>> SquaredLoss([1.0, 3.0]).evaluate(np.zeros((1, 2))).value
    5.0

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    is_quadratic = True

    def evaluate(self, linear_predictor: Floats) -> LossEvaluation:
        return evaluate_squared(*self._check_kernel_arguments(linear_predictor))


@jit
def evaluate_squared(predictor: Floats, y: Floats, weights: Floats) -> LossEvaluation:
    """Evaluate `SquaredLoss`."""
    total = 0.0
    gradient = np.empty(predictor.shape)
    for sample in range(len(y)):
        residual = predictor[0, sample] - y[sample]
        gradient[0, sample] = weights[sample] * residual
        total += gradient[0, sample] * residual / 2
    return LossEvaluation(total, gradient, weights.reshape(predictor.shape), np.empty((0, 0)))
