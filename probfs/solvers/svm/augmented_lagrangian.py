"""A linear SVM on many samples and few features, by Newton's method on an augmented Lagrangian.

Around the previous coefficients c⁰, the hinge loss is smoothed so that ``c = clip(c⁰ + σ r)`` for a residual r.
Newton steps solve ``w = Z'c`` and ``Σ c = 0``; then c⁰ is updated and the penalty σ increases. Only the free
samples contribute to the Hessian. It takes a few dozen steps for any class overlap and any feature scales.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from probfs.runtime.types import Floats, Mask
from probfs.solvers.svm.design import Design
from probfs.solvers.svm.dual import DualProblem

_MAX_STEP_COUNT = 500
_MAX_LINE_SEARCH_COUNT = 30
# σ doubles when a step changes no residual by more than this multiple of the maximum violation.
_INNER_TOLERANCE_RATIO = 3
# At a cold start all samples are free, and the Hessian is estimated from this many samples per feature.
_INITIAL_SAMPLES_PER_FEATURE = 4


def minimize_lagrangian(
    design: Design, targets: Floats, dual: DualProblem, weights: Floats, tol: float
) -> bool:
    """Optimise ``weights`` and ``dual.coefs`` in place, and return whether they reached ``tol``."""
    lower, upper, coefs, _ = dual
    is_cold_start = not weights.any()
    residuals = targets - design.multiply_weights(weights)
    if not is_cold_start:
        residuals -= find_best_intercept(residuals, targets, upper - lower)
    sigma = min((upper - lower).max(), 10 / design.mean_variance) / 2
    hessian = _IncrementalHessian(design)
    # Z'c for c = step_coefs. It is updated incrementally, because a step changes few coefficients.
    dual_weights = np.zeros_like(weights)
    step_coefs = np.zeros_like(coefs)
    for step in range(_MAX_STEP_COUNT):
        unclipped = coefs + sigma * residuals
        clipped = _clip_to_bounds(unclipped, dual)
        changes = clipped - step_coefs
        changed_rows = np.flatnonzero(changes)
        dual_weights += design.combine_rows(changed_rows, changes[changed_rows])
        step_coefs = clipped
        is_free = (lower < unclipped) & (unclipped < upper)
        stride = 1
        if is_cold_start and step == 0:
            stride += len(coefs) // (_INITIAL_SAMPLES_PER_FEATURE * len(weights) + 256)
            is_free = np.arange(len(coefs)) % stride == 0
        negative_gradient = np.append(dual_weights - weights, step_coefs.sum())
        direction = hessian.solve(is_free, stride * sigma, negative_gradient)
        weight_step = direction[:-1]
        value_step = design.multiply_weights(weight_step) + direction[-1]
        length = _search_line(weights, weight_step, unclipped, value_step, sigma, dual)
        weights += length * weight_step
        residuals -= length * value_step
        new_coefs = _clip_to_bounds(coefs + sigma * residuals, dual)
        violation = np.abs(new_coefs - coefs).max() / sigma
        if np.abs(value_step).max() < _INNER_TOLERANCE_RATIO * max(violation, tol):
            coefs[:] = new_coefs
            sigma *= 2
            if violation < tol:
                return True
    return False


def find_best_intercept(residuals: Floats, targets: Floats, costs: Floats) -> float:
    """Return the intercept that minimises the hinge loss: a weighted quantile of the residuals ``t - w'z``."""
    rows = np.flatnonzero(costs)
    order = rows[np.argsort(residuals[rows])]
    return float(residuals[order[np.searchsorted(costs[order].cumsum(), costs[targets > 0].sum())]])


class _IncrementalHessian:
    """``Σ (z, 1)(z, 1)'`` over the free samples, few of which change between steps."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._is_included = np.zeros(design.X.shape[0], bool)
        self._sum = np.zeros((len(design.mean) + 1,) * 2)
        self._max_diagonal = np.zeros(len(self._sum))

    def solve(self, is_free: Mask, sigma: float, negative_gradient: Floats) -> Floats:
        """Return the Newton direction of the weights, followed by that of the intercept."""
        if np.count_nonzero(is_free != self._is_included) >= np.count_nonzero(is_free):
            self._is_included[:] = self._sum[:] = self._max_diagonal[:] = 0
        self._accumulate_rows(is_free & ~self._is_included, np.add)
        self._accumulate_rows(self._is_included & ~is_free, np.subtract)
        self._is_included[:] = is_free
        # The ridge prevents singularity from the unpenalised intercept and from the rounding error of subtraction.
        ridge = np.append(np.full(len(self._sum) - 1, 1 / sigma), 1e-3) + 1e-11 * self._max_diagonal
        matrix = self._sum.copy()
        matrix.flat[:: len(matrix) + 1] += ridge
        return dposv(matrix.T, negative_gradient, lower=True, overwrite_a=True)[1] / sigma

    def _accumulate_rows(self, mask: Mask, operation: np.ufunc) -> None:
        rows = np.flatnonzero(mask)
        for span in self._design.split_rows(len(rows)):
            block = np.ones((span.stop - span.start, len(self._sum)))
            block[:, :-1] = self._design.read_rows(rows[span])
            operation(self._sum, block.T @ block, out=self._sum)
        self._max_diagonal = np.maximum(self._max_diagonal, self._sum.diagonal())


def _clip_to_bounds(coefs: Floats, dual: DualProblem) -> Floats:
    return np.minimum(np.maximum(coefs, dual.lower), dual.upper)  # Faster than np.clip with array bounds.


def _search_line(
    w: Floats, w_step: Floats, unclipped: Floats, value_step: Floats, sigma: float, dual: DualProblem
) -> float:
    """Find a step length at which the slope, which is piecewise linear and increasing, has shrunk tenfold."""

    def compute_slope(length: float) -> float:
        coefs = _clip_to_bounds(unclipped - length * sigma * value_step, dual)
        return float(w @ w_step + length * (w_step @ w_step) - value_step @ coefs)

    initial_slope = low_slope = compute_slope(0)
    low = 0.0
    high = high_slope = np.inf
    length = 1.0
    for _ in range(_MAX_LINE_SEARCH_COUNT if initial_slope < 0 else 0):
        slope = compute_slope(length)
        if abs(slope) <= -initial_slope / 10:
            return length
        if slope < 0:
            low, low_slope = length, slope
        else:
            high, high_slope = length, slope
        fraction = min(max(low_slope / (low_slope - high_slope), 0.1), 0.9)
        length = 2 * length if high == np.inf else low + fraction * (high - low)
    return low
