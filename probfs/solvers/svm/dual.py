"""The exact solver of the SVM dual: maximise ``t'c - ½ c'Kc`` within bounds, with ``Σ c = 0``, where ``c = a t``.

Sequential minimal optimisation (SMO) identifies the coefficients at their bounds, and Newton steps solve for the
free ones. SMO alone converges slowly when K is ill-conditioned, as it is for unscaled features.

One free sample, the anchor, keeps the sum at zero, so the Newton system is ``(xᵢ - anchor)'(xⱼ - anchor)``. Its
Cholesky factor is updated in quadratic time when a sample enters or leaves; refactoring would take cubic time.
"""

from typing import NamedTuple, Self

import numpy as np

from probfs.matrix.linalg import add_scaled, compute_dot, extend_cholesky, solve_cholesky, solve_lower
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints, Mask

# The approximate number of multiplications per sample in an SMO step.
_SMO_STEP_COST = 8
# A curvature below this fraction of a kernel value is rounding error.
_MIN_CURVATURE_RATIO = 1e-13
# Further free coefficients are updated by SMO only. A power of two would map all rows to one cache set.
_MAX_FACTOR_SIZE = 1000
# The relative error in a step's curvature at which the factor is recomputed.
_MAX_FACTOR_ERROR = 1e-4
#: Indices into `Workspace.state`.
SIZE = 0
ANCHOR = 1


class DualProblem(NamedTuple):
    """The bounds, the coefficients c and the residuals ``t - Kc`` of one SVM, each of shape (n_samples,)."""

    lower: Floats
    upper: Floats
    coefs: Floats
    residuals: Floats


class Workspace(NamedTuple):
    """The Cholesky ``factor`` of the samples at ``indices``, and the buffers of a Newton step.

    ``in_factor`` is the mask of those samples. ``state`` holds their count and the anchor's index. An anchor
    of -1 invalidates the factor.
    """

    factor: Floats
    indices: Ints
    in_factor: Mask
    state: Ints
    direction: Floats
    scratch: Floats

    @classmethod
    def allocate(cls, n: int) -> Self:
        """Allocate a workspace for ``n`` samples."""
        size = min(n, _MAX_FACTOR_SIZE)
        factor = np.empty((size, size))
        indices = np.empty(size + 1, np.intp)
        return cls(factor, indices, np.empty(n, bool), np.array([0, -1]), np.empty(size + 1), np.empty(n))


@jit
def solve_dual(
    gram: Floats, targets: Floats, dual: DualProblem, workspace: Workspace, tol: float, max_steps: int
) -> tuple[int, float]:
    """Optimise feasible coefficients in place. Return the step count and the rounding error of a residual."""
    _, _, coefs, residuals = dual
    n = len(gram)
    step_count = 0
    refresh_step = -1
    max_diagonal = rounding_error = 0.0
    for i in range(n):
        max_diagonal = max(max_diagonal, abs(gram[i, i]))
    # The residuals accumulate rounding error, so they are recomputed after a run of more than n steps.
    while refresh_step < 0 or refresh_step + n < step_count < max_steps:
        refresh_step = step_count
        for i in range(n):
            residuals[i] = targets[i]
        for i in range(n):
            if coefs[i]:
                add_scaled(residuals, -coefs[i], gram[i], n)
        smo_step_count = 1
        while smo_step_count and step_count < max_steps:
            rounding_error = 1e-15 * max_diagonal * np.sqrt(compute_dot(coefs, coefs, n))
            newton_cost = 0
            hit_bound = True
            # Newton and SMO steps get about equal operation counts, which bounds the time that either wastes.
            while hit_bound and newton_cost <= _SMO_STEP_COST * n * (n // 8 + step_count):
                hit_bound, step_cost = take_newton_step(gram, dual, workspace, tol + rounding_error)
                newton_cost += step_cost
                step_count += hit_bound
            max_smo_steps = 1 + newton_cost // (_SMO_STEP_COST * n)
            smo_step_count = _take_smo_steps(gram, dual, tol + rounding_error, max_smo_steps)
            step_count += smo_step_count
    return step_count, rounding_error


@jit
def _take_smo_steps(gram: Floats, dual: DualProblem, tol: float, max_steps: int) -> int:
    """Run SMO with the second-order pair selection of Fan, Chen and Lin (2005). Return the step count."""
    lower, upper, coefs, residuals = dual
    for step in range(max_steps):
        i = j = 0
        max_residual = -np.inf
        for k in range(len(gram)):
            if residuals[k] > max_residual and coefs[k] < upper[k]:
                i = k
                max_residual = residuals[k]
        max_gain = length = violation = 0.0
        for k in range(len(gram)):
            slope = max_residual - residuals[k]
            if slope > 0 and coefs[k] > lower[k]:
                violation = max(violation, slope)
                unbounded_length = slope / max(gram[i, i] + gram[k, k] - 2 * gram[i, k], 1e-100)
                if slope * unbounded_length > max_gain:
                    j = k
                    length = unbounded_length
                    max_gain = slope * length
        if violation <= tol:
            return step
        length = min(length, upper[i] - coefs[i], coefs[j] - lower[j])
        coefs[i] = upper[i] if length == upper[i] - coefs[i] else coefs[i] + length
        coefs[j] = lower[j] if length == coefs[j] - lower[j] else coefs[j] - length
        for k in range(len(gram)):
            residuals[k] -= length * (gram[i, k] - gram[j, k])
    return max_steps


@jit
def take_newton_step(gram: Floats, dual: DualProblem, workspace: Workspace, tol: float) -> tuple[bool, int]:
    """Move to the feasible optimum along the Newton direction of the free coefficients.

    Return whether a bound truncated the step, and the approximate number of multiplications.
    """
    factor, indices, in_factor, state, direction, scratch = workspace
    lower, upper, coefs, residuals = dual
    size = state[SIZE]
    anchor = state[ANCHOR]
    cost = 0
    if anchor < 0 or not lower[anchor] < coefs[anchor] < upper[anchor]:
        # Restart with an empty factor, anchored at the coefficient that is farthest from its bounds.
        size = 0
        anchor = -1
        max_distance = 0.0
        for i in range(len(gram)):
            in_factor[i] = False
            distance = min(coefs[i] - lower[i], upper[i] - coefs[i])
            if distance > max_distance:
                anchor = i
                max_distance = distance

    # Remove each sample that reached a bound: delete its row, and apply its column as a rank-one update.
    for k in range(size - 1, -1, -1):
        if not lower[indices[k]] < coefs[indices[k]] < upper[indices[k]]:
            in_factor[indices[k]] = False
            cost += (size - k) ** 2
            size -= 1
            for i in range(k, size):
                indices[i] = indices[i + 1]
                scratch[i] = factor[i + 1, k]
                for j in range(i + 1):
                    factor[i, np.uintp(j)] = factor[i + 1, np.uintp(j + (j >= k))]
            _update_cholesky(factor, scratch, k, size, 1.0)
    for k in range(size):
        direction[k] = residuals[indices[k]] - residuals[anchor]

    # Append each sample that became free.
    is_singular = False
    for i in range(len(gram)):
        if in_factor[i] or i == anchor or size == len(factor) or not lower[i] < coefs[i] < upper[i]:
            continue
        indices[size] = i
        direction[size] = residuals[i] - residuals[anchor]
        cost += size**2 // 2
        row = factor[size]
        offset = gram[anchor, anchor] - gram[anchor, i]
        for k in range(size + 1):
            row[k] = gram[i, indices[k]] - gram[anchor, indices[k]] + offset
        row[size] = max(row[size], _MIN_CURVATURE_RATIO * abs(gram[i, i]), 1e-100)
        if extend_cholesky(factor, size, _MIN_CURVATURE_RATIO):
            in_factor[i] = True
            size += 1
            continue
        # The sample is linearly dependent. It is skipped if its equation is consistent, as a duplicate's is.
        for k in range(size):
            scratch[k] = direction[k]
        solve_lower(factor, scratch, size)
        if abs(direction[size] - compute_dot(row, scratch, size)) > tol / 2:
            # The step has zero curvature, and includes the sample although the factor does not.
            is_singular = True
            break
    state[SIZE] = size
    state[ANCHOR] = anchor
    size += is_singular
    if not size:
        return False, 0

    solve_cholesky(factor, direction, size)
    indices[size] = anchor
    direction[size] = 0.0
    for k in range(size):
        direction[size] -= direction[k]
    hit_bound, unbounded_length = _search_line(gram, dual, workspace, size)
    if not is_singular and abs(unbounded_length - 1) > _MAX_FACTOR_ERROR:
        state[ANCHOR] = -1
    return hit_bound, 0 if is_singular else cost + size * (size + len(gram))


@jit
def downdate_factor(workspace: Workspace, column: Floats) -> None:
    """Update the factor after the outer product of a feature's ``column`` is subtracted from the Gram matrix."""
    factor, indices, _, state, _, scratch = workspace
    if state[ANCHOR] >= 0:
        for k in range(state[SIZE]):
            scratch[k] = column[indices[k]] - column[state[ANCHOR]]
        if not _update_cholesky(factor, scratch, 0, state[SIZE], -1.0):
            state[ANCHOR] = -1


@jit
def _update_cholesky(L: Floats, v: Floats, start: int, size: int, sign: float) -> bool:
    """Replace L by the factor of ``LL' + sign vv'``, where v is zero before ``start``. Return False if singular."""
    for j in range(start, size):
        ratio = v[j] / L[j, j]
        if 1 + sign * ratio**2 < _MAX_FACTOR_ERROR:
            return False
        scale = np.sqrt(1 + sign * ratio**2)
        L[j, j] *= scale
        inverse_scale = 1 / scale
        for i in range(np.uintp(j + 1), np.uintp(size)):
            L[i, np.uintp(j)] = entry = (L[i, np.uintp(j)] + sign * ratio * v[i]) * inverse_scale
            v[i] = scale * v[i] - ratio * entry
    return True


@jit
def _search_line(gram: Floats, dual: DualProblem, workspace: Workspace, size: int) -> tuple[bool, float]:
    """Take the optimal feasible step. Return whether a bound truncated it, and its length without bounds."""
    _, indices, _, _, direction, gram_product = workspace
    lower, upper, coefs, residuals = dual
    for i in range(len(gram)):
        gram_product[i] = 0.0
    for k in range(size + 1):
        add_scaled(gram_product, direction[k], gram[indices[k]], len(gram))
    slope = curvature = 0.0
    for k in range(size):
        slope += direction[k] * (residuals[indices[k]] - residuals[indices[size]])
        curvature += direction[k] * (gram_product[indices[k]] - gram_product[indices[size]])
    if not slope > 0:
        return False, 1.0
    length = unbounded_length = slope / curvature if curvature > 0 else np.inf
    blocking_index = -1
    for k in range(size + 1):
        i = indices[k]
        bound = upper[i] if direction[k] > 0 else lower[i]
        if direction[k] and (bound - coefs[i]) / direction[k] <= length:
            length = (bound - coefs[i]) / direction[k]
            blocking_index = i
    for k in range(size + 1):
        i = indices[k]
        bound = upper[i] if direction[k] > 0 else lower[i]
        clipped = min(max(coefs[i] + length * direction[k], lower[i]), upper[i])
        coefs[i] = bound if i == blocking_index else clipped
    add_scaled(residuals, -length, gram_product, len(gram))
    return blocking_index >= 0, unbounded_length
