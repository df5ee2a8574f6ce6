"""The proximal Newton method along a path of penalties, on a working set of coordinates."""

from typing import NamedTuple

import numpy as np

from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints, Mask
from probfs.solvers.elastic_net.coordinate_descent import minimize_by_coordinates
from probfs.solvers.elastic_net.design import (
    Design,
    TermWeights,
    add_term,
    compute_predictor,
    compute_term_dot,
    compute_term_gradient,
)
from probfs.solvers.losses.base import Loss, LossEvaluation, fill_hessian_entries
from probfs.solvers.losses.compiled import LossData, evaluate_builtin, evaluate_loss
from probfs.solvers.quadratic import QuadraticProblem, minimize_quadratic, rebuild_active_set

_MAX_STEP_HALVINGS = 30


class PathSettings(NamedTuple):
    """The settings of `solve_alphas`."""

    tol: float
    min_gradient_norm: float  #: Added to the norm that scales ``tol``, so that an exact fit converges.
    max_iter: int
    is_quadratic: bool  #: Whether the Hessian is constant.
    reuses_factor: bool  #: Whether the penalised Hessian is constant too, because there is no ridge term.
    max_support_size: int = np.iinfo(np.intp).max  #: The path stops at this number of non-zero features.
    keeps_gradients: bool = True  #: If False, each returned gradient is empty, to save memory.


@jit
def solve_alphas(
    loss: Loss | None,
    loss_data: LossData,
    design: Design,
    weights: TermWeights,
    model: QuadraticProblem,
    coefs: Floats,
    alphas: Floats,
    settings: PathSettings,
) -> list[tuple[float, Floats, Floats, float, int]]:
    """Solve at each alpha, starting from ``coefs`` and then from the previous solution.

    Return the fields of each `Solution` from ``alpha`` on. ``model`` is the workspace of the exact steps.
    A working set that exceeds its capacity takes coordinate descent, which needs the interpreted mode.
    """
    solutions: list[tuple[float, Floats, Floats, float, int]] = []
    working_set = np.empty((2, coefs.size), np.intp)
    is_working = np.empty(coefs.shape, np.bool_)
    zero = int(np.intp(0))  # A literal zero would compile each callee twice.
    size = hessian_size = active_count = n_iter = alpha_index = zero
    alpha = alphas[0]
    start = coefs
    max_objective = np.inf
    while True:
        for _ in range(_MAX_STEP_HALVINGS):
            predictor, penalty = compute_predictor(design, weights, coefs)
            evaluation = (
                evaluate_builtin(loss_data, predictor) if loss is None else evaluate_loss(loss, predictor)
            )
            if settings.is_quadratic or evaluation.value + alpha * penalty <= max_objective:
                break
            _halve_step(start, coefs)
        gradient, gradient_norm = compute_term_gradient(design, evaluation.gradient)
        tolerance = settings.tol * (gradient_norm + settings.min_gradient_norm)

        # Record each alpha at which the iterate is already optimal.
        while True:
            if not settings.is_quadratic:
                size = hessian_size = zero
            size, is_optimal = _extend_working_set(
                working_set, is_working, size, weights, coefs, gradient, alpha, tolerance
            )
            n_iter += not is_optimal
            if not is_optimal and n_iter <= settings.max_iter:
                break
            loss_gradient = evaluation.gradient if settings.keeps_gradients else np.empty((0, 0))
            solutions.append((alpha, coefs, loss_gradient, tolerance, n_iter))
            alpha_index += 1
            if alpha_index == len(alphas) or _count_features(coefs) >= settings.max_support_size:
                return solutions
            alpha = alphas[alpha_index]
            n_iter = zero

        start = coefs
        coefs = start.copy()
        max_objective = evaluation.value + alpha * penalty
        max_objective += 1e-13 * abs(max_objective)
        if loss is not None and size > len(model.point):
            minimize_by_coordinates(design, weights, evaluation, coefs, is_working, alpha, tolerance)
            continue
        _extend_hessian(model.hessian, working_set, hessian_size, size, design, evaluation)
        for index in range(size):
            output = working_set[0, index]
            term = working_set[1, index]
            model.point[index] = coefs[output, term]
            model.l1[index] = alpha * weights.l1[term]
            model.ridge[index] = alpha * weights.l2[term]
            model.tolerances[index] = tolerance * weights.scales[term] / 2
            model.gradient[index] = gradient[output, term] + model.ridge[index] * model.point[index]
        if not settings.reuses_factor or hessian_size == 0:
            active_count = rebuild_active_set(model, size)
        active_count, _ = minimize_quadratic(model, size, active_count, False)
        hessian_size = size
        for index in range(size):
            coefs[working_set[0, index], working_set[1, index]] = model.point[index]


@jit
def _halve_step(start: Floats, coefs: Floats) -> None:
    """Move ``coefs`` halfway to ``start``. An array expression would compile much more slowly."""
    for output in range(len(coefs)):
        for term in range(coefs.shape[1]):
            coefs[output, term] = (start[output, term] + coefs[output, term]) / 2


@jit
def _extend_working_set(
    working_set: Ints,
    is_working: Mask,
    size: int,
    weights: TermWeights,
    coefs: Floats,
    gradient: Floats,
    alpha: float,
    tolerance: float,
) -> tuple[int, bool]:
    """Keep ``size`` coordinates, and append those that are non-zero or violate their optimality condition.

    ``working_set`` has a row of outputs and a row of terms. Return its size, and whether ``coefs`` is optimal.
    """
    if size == 0:
        is_working.fill(False)
    is_optimal = True
    for output, term in np.ndindex(coefs.shape):
        coef = coefs[output, term]
        l1 = alpha * weights.l1[term]
        derivative = gradient[output, term] + alpha * weights.l2[term] * coef
        violation = abs(derivative) - l1 if coef == 0 else abs(derivative + np.copysign(l1, coef))
        is_violated = violation > tolerance * weights.scales[term]
        is_optimal &= not is_violated
        if (is_violated or coef != 0) and not is_working[output, term]:
            is_working[output, term] = True
            working_set[0, size] = output
            working_set[1, size] = term
            size += 1
    return size, is_optimal


@jit
def _extend_hessian(
    hessian: Floats, working_set: Ints, start: int, stop: int, design: Design, evaluation: LossEvaluation
) -> None:
    """Fill the rows and columns ``start:stop`` of the Hessian of the loss on the working set."""
    outputs = working_set[0]
    terms = working_set[1]
    curvatures = np.empty(design.indptr[1])
    weighted_term = np.empty(design.indptr[1])
    # Coordinates enter in order of output, so that an output's rows are adjacent and follow those of lower ones.
    for output in range(len(evaluation.gradient)):
        for row in range(start, stop):
            if outputs[row] < output:
                continue
            if row == start or outputs[row] != outputs[row - 1]:
                fill_hessian_entries(evaluation, outputs[row], output, curvatures)
            for sample in range(len(weighted_term)):
                weighted_term[sample] = 0.0
            add_term(weighted_term, 1.0, curvatures, design, terms[row])
            for column in range(row + 1):
                if outputs[column] == output:
                    hessian[row, column] = compute_term_dot(design, terms[column], weighted_term)
                    hessian[column, row] = hessian[row, column]


@jit
def _count_features(coefs: Floats) -> int:
    """Count the terms, other than the constant, with a non-zero coefficient in any output."""
    count = 0
    for term in range(1, coefs.shape[1]):
        for output in range(len(coefs)):
            if coefs[output, term] != 0:
                count += 1
                break
    return count
