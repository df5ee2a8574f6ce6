"""The penalty on any power of the weights."""

import warnings

import attrs
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from probfs.matrix.blocks import MAX_DENSE_SIZE
from probfs.matrix.view import is_sparse
from probfs.runtime.types import Floats, StoredMatrix
from probfs.runtime.validation import check_number
from probfs.solvers.gram import MAX_GRAM_ORDER, solve_gram_ridge
from probfs.solvers.least_squares import solve_least_squares, solve_ridge
from probfs.solvers.losses.squared import SquaredLoss
from probfs.solvers.paths import lasso_path
from probfs.solvers.penalties.base import Penalty
from probfs.solvers.ridge.newton import fit_ridge


@attrs.frozen
class LqPenalty(Penalty):
    """``(λ / 2) |w|^q``.

    Parameters
    ----------
    strength : float
        λ. Its effect depends on the scale of the terms, so standardise the features.
    q : float
        A positive exponent. Up to 1 the solution is sparse; below 1 it is only a local optimum.

    Examples
    --------
    >>> LqPenalty(strength=2, q=0.5)(np.array([-4.0, 9.0]))
    array([2., 3.])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    strength: float = 1.0
    q: float = 0.5

    def __attrs_post_init__(self) -> None:
        check_number("strength", self.strength)
        check_number("q", self.q, exclude_low=True)

    def __call__(self, weights: Floats) -> Floats:
        return self.strength / 2 * np.abs(weights) ** self.q

    def solve(self, design: Floats, target: Floats) -> Floats:
        if self.strength == 0:
            return solve_least_squares(design, target)
        if self.q == 2:
            return solve_ridge(design, target, self.strength)
        return self._solve_lasso(design, target, None) if self.q == 1 else super().solve(design, target)

    def solve_stored(
        self, design: StoredMatrix, target: Floats, sample_weight: Floats | None = None
    ) -> Floats | None:
        if type(self).solve is not LqPenalty.solve:  # A subclass's solver must not be bypassed.
            return None
        if self.q == 2 or self.strength == 0:
            return self._solve_stored_ridge(design, target, sample_weight)
        return self._solve_lasso(design, target, sample_weight) if self.q == 1 else None

    def _solve_lasso(self, design: StoredMatrix, target: Floats, sample_weight: Floats | None) -> Floats:
        total_weight = len(target) if sample_weight is None else sample_weight.sum()
        return lasso_path(
            design, target, [self.strength / (2 * total_weight)], sample_weight=sample_weight
        ).coefs[0]

    def _solve_stored_ridge(
        self, design: StoredMatrix, target: Floats, sample_weight: Floats | None
    ) -> Floats | None:
        can_copy = design.shape[0] * design.shape[1] <= MAX_DENSE_SIZE
        can_use_gram = min(design.shape) <= MAX_GRAM_ORDER and sample_weight is None
        prefers_direct = (can_copy and can_use_gram) if is_sparse(design) else (can_copy or can_use_gram)
        if prefers_direct or self.strength == 0:
            return solve_gram_ridge(design, target, self.strength) if can_use_gram else None
        fit = fit_ridge(design, SquaredLoss(target, sample_weight), self.strength, tol=1e-15, max_iter=30)
        if not fit.is_converged:
            message = f"The solver did not converge for {self!r}. Increase its strength."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)
        return fit.coefs[0]
