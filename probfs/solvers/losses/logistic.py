"""The loss of binary logistic regression."""

import numpy as np

from probfs.runtime.errors import InputError, format_list
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats
from probfs.solvers.losses.base import Loss, LossEvaluation


class LogisticLoss(Loss):
    """``Σ sample_weight (log(1 + exp η) - y η)``, where η is the log odds of class 1.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        Class codes, 0 or 1.
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each sample; by default 1.

    Examples
    --------
    >>> LogisticLoss([0, 1]).evaluate(np.zeros((1, 2))).gradient
    array([[ 0.5, -0.5]])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, section 4.3.2.
    """

    def evaluate(self, linear_predictor: Floats) -> LossEvaluation:
        if (self.y * (1 - self.y)).any():
            raise InputError(f"y must hold the class codes 0 and 1, not {format_list(np.unique(self.y))}.")
        return evaluate_logistic(*self._check_kernel_arguments(linear_predictor))


@jit
def evaluate_logistic(log_odds: Floats, y: Floats, weights: Floats) -> LossEvaluation:
    """Evaluate `LogisticLoss`, at full relative precision for any ``log_odds``."""
    total = 0.0
    gradient = np.empty(log_odds.shape)
    curvature = np.empty(log_odds.shape)
    for sample in range(len(y)):
        sign = 1.0 if y[sample] else -1.0
        margin = sign * log_odds[0, sample]
        odds = np.exp(-abs(margin))
        total += weights[sample] * (np.log1p(odds) - min(margin, 0.0))
        gradient[0, sample] = -sign * weights[sample] * (odds if margin > 0 else 1.0) / (1 + odds)
        # The constant keeps a Newton step finite where the probability saturates.
        curvature[0, sample] = weights[sample] * (odds / (1 + odds) ** 2 + 1e-16)
    return LossEvaluation(total, gradient, curvature, np.empty((0, 0)))
