"""Newton's method with a line search, for any `Loss` under a ridge penalty."""

from typing import NamedTuple, Self

import numpy as np

from probfs.matrix.blocks import MAX_DENSE_SIZE, STREAM_BLOCK_SIZE
from probfs.matrix.view import is_sparse
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, StoredMatrix
from probfs.solvers.losses.base import Loss
from probfs.solvers.losses.compiled import LossData, evaluate_builtin, evaluate_loss, run_solver_loop
from probfs.solvers.ridge.dense import build_centered_design, compute_dense_step
from probfs.solvers.ridge.matrix_free import ImplicitDesign

# With more features, factorising the Hessian costs more than the iterations that it saves.
_MAX_DENSE_FEATURE_COUNT = 300
# The fraction of the predicted decrease that a step must achieve (the Armijo condition).
_MIN_DECREASE_RATIO = 1e-4
# On a quadratic, a full step decreases the objective by half the decrement. Above this ratio it is too short.
_MAX_DECREASE_RATIO = 0.56
_MIN_STEP_LENGTH = 1e-9


class LinearFit(NamedTuple):
    """The result of a solver: ``coefs`` (n_outputs, n_features) and ``intercepts`` (n_outputs,)."""

    coefs: Floats
    intercepts: Floats
    n_iter: int
    is_converged: bool

    @classmethod
    def from_centered(cls, coefs: Floats, means: Floats, n_iter: int, is_converged: bool) -> Self:
        """Convert the coefficients of a constant term followed by the features minus their ``means``."""
        return cls(coefs[:, 1:], coefs[:, 0] - coefs[:, 1:] @ means, n_iter, is_converged)


def fit_ridge(X: StoredMatrix, loss: Loss, strength: float, tol: float, max_iter: int) -> LinearFit:
    """Minimise ``loss + (strength / 2) ‖coefs‖²``, until the decrement is at most ``tol`` times the objective."""
    max_size = STREAM_BLOCK_SIZE if is_sparse(X) else MAX_DENSE_SIZE
    is_dense = X.shape[1] <= _MAX_DENSE_FEATURE_COUNT and X.shape[0] * X.shape[1] <= max_size
    implicit = None if is_dense else ImplicitDesign(X)
    design, means = build_centered_design(X) if implicit is None else (None, implicit.moments.mean)
    l2 = np.full(1 + len(means), strength, np.float64)
    l2[0] = 0
    arguments = implicit, design, l2, np.zeros((loss.n_outputs, len(l2))), tol, max_iter
    coefs, n_iter, is_converged = run_solver_loop(_run_newton, loss, *arguments, can_compile=is_dense)
    return LinearFit.from_centered(coefs, means, n_iter, is_converged)


@jit
def _run_newton(
    loss: Loss | None,
    loss_data: LossData,
    implicit: ImplicitDesign | None,
    design: Floats,
    l2: Floats,
    coefs: Floats,
    tol: float,
    max_iter: int,
) -> tuple[Floats, int, bool]:
    """Return the coefficients, the iteration count, and whether it converged.

    The compiled mode reads ``loss_data`` and ``design``, which ``loss`` and ``implicit`` replace if given.
    """
    step: Floats = np.zeros(coefs.shape)
    objective = np.inf
    decrement = 0.0
    for n_iter in range(max_iter + 1):
        # Halve the step until the objective decreases, or double it while that helps. The first step is zero.
        start = coefs
        length = 1.0
        while True:
            candidate, penalty = _take_step(start, length, step, l2)
            if implicit is None:
                predictor: Floats = np.dot(candidate, design.T, np.empty((len(coefs), len(design))))
            else:
                predictor = implicit.multiply(candidate)
            trial = evaluate_builtin(loss_data, predictor) if loss is None else evaluate_loss(loss, predictor)
            value = trial.value + penalty
            decrease = objective - value
            if decrease > (0.0 if length > 1 else _MIN_DECREASE_RATIO * length * decrement):
                coefs = candidate
                evaluation = trial
                objective = value
                if n_iter == 0 or length < 1 or decrease <= _MAX_DECREASE_RATIO * decrement / length:
                    break
                length *= 2
            elif length > 1:
                break
            elif length < _MIN_STEP_LENGTH:
                return coefs, n_iter, decrement <= 1e-9 * abs(objective)  # Rounding error is not a failure.
            else:
                length /= 2
        if n_iter < max_iter:
            if implicit is None:
                step, decrement = compute_dense_step(design, l2, coefs, evaluation)
            else:
                step, decrement = implicit.compute_step(l2, coefs, evaluation)
            if decrement <= tol * abs(objective):
                return _take_step(coefs, 1.0, step, l2)[0], n_iter + 1, True
    return coefs, max_iter, False


@jit
def _take_step(start: Floats, length: float, step: Floats, l2: Floats) -> tuple[Floats, float]:
    """Return ``start - length * step`` and its penalty. Array expressions would compile much more slowly."""
    coefs = np.empty(start.shape)
    penalty = 0.0
    for output in range(len(coefs)):
        for term in range(len(l2)):
            coefs[output, term] = start[output, term] - length * step[output, term]
            penalty += l2[term] * coefs[output, term] ** 2 / 2
    return coefs, penalty
