"""Newton steps on a dense copy of few features, by preconditioned conjugate gradients.

The kernels use plain loops and ``np.dot`` with an output, which numba compiles faster than other array functions.
"""

import numpy as np

from probfs.matrix.blocks import to_dense
from probfs.matrix.linalg import extend_cholesky, solve_cholesky
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, StoredMatrix
from probfs.solvers.losses.base import LossEvaluation, fill_hessian_entries, multiply_hessian

# Conjugate gradients stop at this fraction of the initial squared residual.
_CG_TOLERANCE = 1e-2


def build_centered_design(X: StoredMatrix) -> tuple[Floats, Floats]:
    """Return a column of ones followed by the centred features, and the features' means."""
    values = to_dense(X, 'Select features first, or use solver="newton".')
    means = values.sum(axis=0) / len(values)
    design = np.ones((len(values), 1 + len(means)))
    np.subtract(values, means, out=design[:, 1:])
    return design, means


@jit
def compute_dense_step(
    design: Floats, l2: Floats, coefs: Floats, evaluation: LossEvaluation
) -> tuple[Floats, float]:
    """Return an approximation of ``Hessian⁻¹ gradient``, and the Newton decrement ``gradient · step``.

    The preconditioner is each output's diagonal block of the Hessian, so it is exact for a small binary fit.
    """
    factors = _factorize_blocks(design, l2, evaluation)
    residual = _compute_term_gradient(design, l2, evaluation.gradient, coefs)
    step = np.zeros(coefs.shape)
    direction = residual
    predictor_change = np.empty(evaluation.gradient.shape)
    initial_norm = norm = decrement = 0.0
    for iteration in range(coefs.size + 10):
        previous_direction = direction
        previous_norm = norm
        direction = _apply_preconditioner(factors, residual)
        norm = _compute_inner_product(residual, direction)
        if iteration == 0:
            initial_norm = norm
        else:
            _add_scaled(direction, norm / previous_norm, previous_direction)
        if norm <= _CG_TOLERANCE * initial_norm:
            break
        gradient_change = multiply_hessian(evaluation, np.dot(direction, design.T, predictor_change))
        product = _compute_term_gradient(design, l2, gradient_change, direction)
        length = norm / (_compute_inner_product(direction, product) + 1e-300)
        _add_scaled(step, length, direction)
        _add_scaled(residual, -length, product)
        decrement += length * norm
    return step, decrement


@jit
def _compute_term_gradient(design: Floats, l2: Floats, loss_gradient: Floats, coefs: Floats) -> Floats:
    """Return ``loss_gradient @ design + l2 * coefs``."""
    gradient = np.dot(loss_gradient, design, np.empty(coefs.shape))
    for output in range(len(coefs)):
        for term in range(len(l2)):
            gradient[output, term] += l2[term] * coefs[output, term]
    return gradient


@jit
def _factorize_blocks(design: Floats, l2: Floats, evaluation: LossEvaluation) -> Floats:
    """Return the Cholesky factor of each output's block of the Hessian.

    With many samples a block is estimated by systematic sampling, in proportion to the samples' curvature.
    """
    sample_count, term_count = design.shape
    draw_count = min(sample_count, 300 + 8 * term_count)
    curvatures = np.empty(sample_count)
    rows = np.empty((draw_count + 1, term_count))
    factors = np.empty((len(evaluation.gradient), term_count, term_count))
    for output in range(len(factors)):
        fill_hessian_entries(evaluation, output, output, curvatures)
        spacing = 0.0
        for sample in range(sample_count if draw_count < sample_count else 0):
            spacing += curvatures[sample] / draw_count
        position = spacing / 2
        row_count = 0
        for sample in range(sample_count):
            position += min(curvatures[sample], spacing)
            if position >= spacing and row_count < len(rows):
                position -= spacing
                scale = np.sqrt(max(curvatures[sample], spacing))
                for term in range(term_count):
                    rows[row_count, term] = scale * design[sample, term]
                row_count += 1
        block = np.dot(rows[:row_count].T, rows[:row_count], factors[output])
        for term in range(term_count):
            block[term, term] += l2[term]
            extend_cholesky(block, term, 1e-14)
    return factors


@jit
def _apply_preconditioner(factors: Floats, residual: Floats) -> Floats:
    """Solve each block for its row of ``residual``."""
    solution = residual.copy()
    for output in range(len(factors)):
        solve_cholesky(factors[output], solution[output], solution.shape[1])
    if len(factors) > 1:
        # The loss ignores a shift of all class scores, and the penalty is smallest where they sum to zero.
        for term in range(solution.shape[1]):
            mean = 0.0
            for output in range(len(factors)):
                mean += solution[output, term] / len(factors)
            for output in range(len(factors)):
                solution[output, term] -= mean
    return solution


@jit
def _add_scaled(target: Floats, scale: float, source: Floats) -> None:
    for output in range(len(target)):
        for term in range(target.shape[1]):
            target[output, term] += scale * source[output, term]


@jit
def _compute_inner_product(left: Floats, right: Floats) -> float:
    total = 0.0
    for output in range(len(left)):
        for term in range(left.shape[1]):
            total += left[output, term] * right[output, term]
    return total
