"""Least squares under any penalty, from its values alone, by iteratively reweighted ridge regression."""

import warnings
from collections.abc import Callable
from itertools import chain, repeat

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from probfs.runtime.types import Floats
from probfs.solvers.least_squares import solve_ridge

_MAX_ITER = 5000
# The iteration stops at this relative decrease of the objective.
_TOLERANCE = 1e-13
# Both are relative to the weight at which a term alone has the norm of the target.
_MIN_MAGNITUDE = 1e-9
_PRUNING_THRESHOLD = 1e-4
# Relative to the curvature of the squared error. It keeps the step finite where the penalty is constant.
_MIN_CURVATURE = 1e-12
_FINITE_DIFFERENCE_STEP = 1e-4
# At full strength from the start, a concave penalty would zero the weights that are spread over many terms.
_CONTINUATION_STRENGTHS = np.geomspace(1e-4, 1, 40)[:-1]


def solve_reweighted_ridge(design: Floats, target: Floats, penalty: Callable[[Floats], Floats]) -> Floats:
    """Return a local minimum of ``½ ‖t - Φw‖² + Σ penalty(w)``, for a non-zero target and non-zero terms."""
    norms = np.linalg.norm(design, axis=0)
    weight_scales = np.linalg.norm(target) / norms
    # At zero, the curvature of a non-smooth penalty is infinite.
    min_magnitudes = _MIN_MAGNITUDE * weight_scales

    def compute_objective(weights: Floats, strength: float) -> float:
        costs = penalty(np.maximum(np.abs(weights), min_magnitudes))
        return float(np.sum((target - design @ weights) ** 2) / 2 + strength * costs.sum())

    weights = solve_ridge(design / norms, target, 1e-3) / norms
    for strength in chain(_CONTINUATION_STRENGTHS, repeat(1.0, _MAX_ITER)):
        magnitudes = np.maximum(np.abs(weights), min_magnitudes)
        curvatures, vertex_ratios = _fit_quadratic_surrogates(penalty, magnitudes, _MIN_CURVATURE * norms**2)
        vertices = vertex_ratios * weights
        scales = curvatures**-0.5
        offsets = scales * solve_ridge(design * scales, target - design @ vertices, strength)
        step = vertices + offsets - weights
        previous_objective = compute_objective(weights, strength)
        objective = compute_objective(weights + step, strength)
        while objective > previous_objective and (np.abs(step) > min_magnitudes).any():
            step /= 2
            objective = compute_objective(weights + step, strength)
        weights = weights + step
        min_decrease = _TOLERANCE * max(objective, 1e-4 * float(target @ target))
        if strength == 1 and previous_objective - objective <= min_decrease:
            break
    else:
        message = f"The solver did not converge in {_MAX_ITER:,} iterations. Standardise the features or "
        message += "increase the penalty's strength; for a penalty close to the lasso, use LassoPenalty."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
    # Reweighting only approaches zero, so a small weight is set to zero if that lowers the objective.
    loss_increase = weights * ((target - design @ weights) @ design) + (weights * norms) ** 2 / 2
    is_small = np.abs(weights) < _PRUNING_THRESHOLD * weight_scales
    return np.where(is_small & (loss_increase < penalty(weights) - penalty(0 * weights)), 0.0, weights)


def _fit_quadratic_surrogates(
    penalty: Callable[[Floats], Floats], magnitudes: Floats, min_curvatures: Floats
) -> tuple[Floats, Floats]:
    """Return the curvature of a parabola tangent to the penalty at each magnitude, and its vertex / magnitude.

    A parabola centred on zero majorises a penalty that grows no faster than w². A steeper one gets Newton's.
    """
    steps = _FINITE_DIFFERENCE_STEP * magnitudes
    lower, middle, upper = (penalty(magnitudes + sign * steps) for sign in (-1, 0, 1))
    majorizing_curvatures = (upper - lower) / (2 * steps * magnitudes)
    second_derivatives = (upper - 2 * middle + lower) / steps**2
    curvatures = np.maximum(np.maximum(majorizing_curvatures, second_derivatives), min_curvatures)
    return curvatures, 1 - majorizing_curvatures / curvatures
