"""The loss of multinomial logistic regression."""

import numpy as np

from probfs.runtime.errors import InputError, format_list
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats
from probfs.solvers.losses.base import Loss, LossEvaluation


class MultinomialLoss(Loss):
    """``Σ sample_weight (log Σ_k exp η_k - η_y)``, with one output for each class.

    Parameters
    ----------
    y : array-like of int of shape (n_samples,)
        Class codes 0, 1, ...
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each sample; by default 1.

    Examples
    --------
    >>> round(MultinomialLoss([0, 1, 2]).evaluate(np.zeros((3, 3))).value, 3)
    3.296

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models via coordinate
    descent.
    """

    @property
    def n_outputs(self) -> int:
        """The number of classes."""
        return int(self.y.max()) + 1

    def evaluate(self, linear_predictor: Floats) -> LossEvaluation:
        if self.n_outputs < 2 or (self.y != np.abs(self.y.round())).any():
            raise InputError(f"y must hold the class codes 0, 1, ..., not {format_list(np.unique(self.y))}.")
        return evaluate_multinomial(*self._check_kernel_arguments(linear_predictor))


@jit
def evaluate_multinomial(scores: Floats, y: Floats, weights: Floats) -> LossEvaluation:
    """Evaluate `MultinomialLoss`. The inner loops run over the samples, so that they vectorise."""
    gradient = np.empty(scores.shape)
    curvature = np.empty(scores.shape)
    probabilities = np.empty(scores.shape)
    max_scores = scores[0].copy()
    # Summing the other classes separately keeps the relative precision of a loss near zero.
    other_odds = np.zeros(len(y))
    for output in range(1, len(scores)):
        for sample in range(len(y)):
            score = scores[output, sample]
            max_scores[sample] = score if score > max_scores[sample] else max_scores[sample]
    for output in range(len(scores)):
        for sample in range(len(y)):
            odds = _compute_exp(scores[output, sample] - max_scores[sample])
            probabilities[output, sample] = odds
            other_odds[sample] += 0.0 if y[sample] == output else odds
    total = 0.0
    total_odds = np.empty(len(y))
    for sample in range(len(y)):
        total_odds[sample] = other_odds[sample] + probabilities[int(y[sample]), sample]
        deficit = max_scores[sample] - scores[int(y[sample]), sample]
        is_small = deficit == 0 and other_odds[sample] < 1e-3  # log is faster, but would round these to zero.
        total += weights[sample] * (
            np.log1p(other_odds[sample]) if is_small else deficit + np.log(total_odds[sample])
        )
    for output in range(len(scores)):
        for sample in range(len(y)):
            odds = probabilities[output, sample]
            inverse = 1 / total_odds[sample]
            gradient[output, sample] = (
                weights[sample] * inverse * (-other_odds[sample] if y[sample] == output else odds)
            )
            probabilities[output, sample] = odds * inverse
            # The constant keeps a Newton step finite where a probability underflows.
            curvature[output, sample] = weights[sample] * (odds * inverse + 1e-16)
    return LossEvaluation(total, gradient, curvature, probabilities)


@jit
def _compute_exp(x: float) -> float:
    """Return exp(x) for x <= 0 by scaling and squaring, which unlike the library function vectorises."""
    t = (x if x > -300.0 else -300.0) / 1024
    result = t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720))))))
    for _ in range(5):  # Squaring in the form of expm1 loses nothing to rounding.
        result *= 2 + result
    result += 1
    for _ in range(5):
        result *= result
    return result
