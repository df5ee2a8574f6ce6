"""`Loss`: all that a solver knows about the outcome."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from probfs.runtime.errors import InputError
from probfs.runtime.jit import jit
from probfs.runtime.types import ArrayLike, Floats


class LossEvaluation(NamedTuple):
    """The value of a `Loss` and its derivatives with respect to the linear predictor.

    Parameters
    ----------
    value : float
        The loss, summed over the samples.
    gradient : ndarray of shape (n_outputs, n_samples)
        The first derivatives.
    curvature : array-like broadcastable to (n_outputs, n_samples)
        The second derivatives, which are positive. If the loss does not separate by sample, give the diagonal
        of its Hessian or an upper bound: the solvers then need more iterations to reach the same optimum.
    coupling : ndarray of shape (n_outputs, n_samples), optional
        With it, a sample's second derivative in outputs k and m is ``curvature[k] * (δ_km - coupling[m])``.
    """

    value: float
    gradient: Floats
    curvature: Floats
    coupling: Floats = np.empty((0, 0))


class Loss(ABC):
    """A smooth convex function of the linear predictor ``η = coefs @ X.T + intercepts``.

    A subclass implements `evaluate`, and `fit_path` then minimises it under an elastic-net penalty.

    Parameters
    ----------
    y : array-like of shape (n_samples, ...)
        The encoded outcome, which is stored as float64.
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each sample in the sum; by default 1.

    Examples
    --------
    >>> class PoissonLoss(Loss):
    ...     def evaluate(self, linear_predictor):
    ...         mean = np.exp(linear_predictor)
    ...         value = np.sum(self.sample_weight * (mean - self.y * linear_predictor))
    ...         return LossEvaluation(value, self.sample_weight * (mean - self.y), self.sample_weight * mean)
    >>> PoissonLoss([0, 3]).evaluate(np.zeros((1, 2))).gradient
    array([[ 1., -2.]])

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models via coordinate
    descent.
    """

    #: Whether there is one output and its curvature is constant, so that a solver can reuse its Hessian.
    is_quadratic: ClassVar[bool] = False

    def __init__(self, y: ArrayLike, sample_weight: ArrayLike = None) -> None:
        self.y: Floats = np.array(y, float)
        self.sample_weight: Floats = (
            np.ones(len(y)) if sample_weight is None else np.array(sample_weight, float)
        )

    @property
    def n_outputs(self) -> int:
        """The number of linear predictors of a sample.

        Several outputs are class scores: adding one constant to all of them must not change the loss.
        """
        return 1

    @abstractmethod
    def evaluate(self, linear_predictor: Floats) -> LossEvaluation:
        """Compute the value, gradient and curvature.

        Parameters
        ----------
        linear_predictor : ndarray of shape (n_outputs, n_samples)
            The point η.

        Returns
        -------
        LossEvaluation
        """

    def _check_kernel_arguments(self, linear_predictor: Floats) -> tuple[Floats, Floats, Floats]:
        """Return η, ``y`` and ``sample_weight`` for a compiled loop, which checks no bounds."""
        predictor = np.ascontiguousarray(linear_predictor, float)
        if predictor.shape != (self.n_outputs, *self.y.shape) or self.sample_weight.shape != self.y.shape:
            raise InputError(
                f"y has shape {self.y.shape}, sample_weight {self.sample_weight.shape} and linear_predictor "
                f"{predictor.shape}. Pass (n_samples,), (n_samples,) and ({self.n_outputs}, n_samples)."
            )
        return predictor, self.y, self.sample_weight


@jit
def fill_hessian_entries(evaluation: LossEvaluation, first: int, second: int, entries: Floats) -> None:
    """Write each sample's second derivative in the outputs ``first`` and ``second`` to ``entries``."""
    _, _, curvature, coupling = evaluation
    delta = 1.0 if first == second else 0.0
    for sample in range(len(entries)):
        factor = delta - coupling[second, sample] if len(coupling) else delta
        entries[sample] = curvature[first, sample] * factor


@jit
def multiply_hessian(evaluation: LossEvaluation, direction: Floats) -> Floats:
    """Return the product of the Hessian in η with a ``direction`` of shape (n_outputs, n_samples)."""
    _, _, curvature, coupling = evaluation
    coupled_sums = np.zeros(direction.shape[1])
    for output in range(len(coupling)):
        for sample in range(len(coupled_sums)):
            coupled_sums[sample] += coupling[output, sample] * direction[output, sample]
    product = np.empty(direction.shape)
    for output in range(len(direction)):
        for sample in range(len(coupled_sums)):
            product[output, sample] = curvature[output, sample] * (
                direction[output, sample] - coupled_sums[sample]
            )
    return product
