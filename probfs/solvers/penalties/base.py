"""`Penalty`: the cost of a linear model's weights."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, StoredMatrix
from probfs.solvers.reweighting import solve_reweighted_ridge


class Penalty(ABC):
    """The cost of each weight, added to half the sum of squared errors. The intercept is never penalised.

    A subclass implements ``__call__``, and may override `solve` with a faster method. The fields of an
    ``attrs.frozen`` subclass become nested parameters, as in ``penalty__strength``.

    Examples
    --------
    >>> class LogPenalty(Penalty):
    ...     def __call__(self, weights):
    ...         return np.log1p(10 * abs(weights))
    >>> LogPenalty().solve(np.array([[-1.0], [1.0]]), np.array([-2.0, 2.0])).round(2)
    array([1.73])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    __slots__ = ()

    #: The optional laws that `probfs.testing.suite` checks: "convex".
    laws: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def __call__(self, weights: Floats) -> Floats:
        """Compute the cost of each weight.

        Parameters
        ----------
        weights : ndarray
            The weights.

        Returns
        -------
        ndarray of the same shape
            Finite and non-negative costs: a continuous, non-decreasing function of ``abs(weights)``.
        """

    def solve(self, design: Floats, target: Floats) -> Floats:
        """Minimise ``½ ‖t - Φw‖² + Σ self(w)``. The minimum is only local unless the penalty is convex.

        Parameters
        ----------
        design : ndarray of shape (n_samples, n_terms)
            Φ, whose columns are centred and non-zero.
        target : ndarray of shape (n_samples,)
            t, which is centred and non-zero.

        Returns
        -------
        ndarray of shape (n_terms,)
            The weights w.
        """
        test_weights = np.geomspace(1e-3, 1e3, design.shape[1] + 6)
        with np.errstate(all="ignore"):
            costs = np.asarray(self(test_weights))
            negated_costs = self(-test_weights)
        if not (
            costs.shape == test_weights.shape and (costs >= 0).all() and np.allclose(costs, negated_costs)
        ):
            raise InputError(
                f"{type(self).__name__} must return a cost of zero or more for each weight, the same for w "
                "and -w. Write it in terms of abs(weights), and do not sum."
            )
        return solve_reweighted_ridge(design, target, self)

    def solve_stored(
        self, design: StoredMatrix, target: Floats, sample_weight: Floats | None = None
    ) -> Floats | None:
        """Solve the problem of `solve` with an intercept, without copying a large design.

        Parameters
        ----------
        design : ndarray or sparse array of shape (n_samples, n_terms)
            Φ, not centred.
        target : ndarray of shape (n_samples,)
            t, which is centred.
        sample_weight : ndarray of shape (n_samples,), optional
            The weight of each squared error. It is passed only for a weighted fit.

        Returns
        -------
        ndarray of shape (n_terms,) or None
            None, the default, makes the model call `solve` on a dense copy.
        """
        return None
