"""Dual coordinate descent for a linear SVM (Hsieh et al. 2008), in time and memory linear in the stored values.

Samples are centred and scaled as they are read. The intercept is not penalised: it is the multiplier of
``Σ c = 0`` in an augmented Lagrangian with penalty σ, and is updated after each pass.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import issparse

from probfs.matrix.blocks import make_read_only
from probfs.matrix.moments import divide_safely
from probfs.matrix.view import materialize
from probfs.runtime.jit import jit
from probfs.runtime.types import Array, Floats, Ints
from probfs.solvers.svm.design import Design
from probfs.solvers.svm.dual import DualProblem


class DesignRows(NamedTuple):
    """A row-major `Design` for compiled loops. Sample i is ``data[indptr[i]:indptr[i + 1]]``, as in CSR.

    Dense samples have no ``indices``, and are centred explicitly. Sparse samples are centred implicitly, through
    ``mean_products``, ``x'(scales² mean)``, and ``mean_square``, ``‖scales × mean‖²``; both are zero if dense.
    """

    data: Array
    indices: Ints
    indptr: Ints
    is_sparse: bool
    mean: Floats
    squared_scales: Floats
    mean_square: float
    sigma: float
    mean_products: Floats
    squared_norms: Floats

    @classmethod
    def from_design(cls, design: Design) -> Self:
        """Wrap the samples without a copy, and compute their statistics."""
        X = materialize(design.X)
        n_samples, n_features = X.shape
        is_sparse = issparse(X)
        data = make_read_only(X.data if is_sparse else X.reshape(-1))
        indices = make_read_only(X.indices if is_sparse else np.empty(0, np.int32))
        indptr = X.indptr.astype(np.intp) if is_sparse else n_features * np.arange(n_samples + 1)
        mean_square = is_sparse * float(design.scales**2 @ design.mean**2)
        constants = design.mean, design.scales**2, mean_square, design.mean_variance
        rows = cls(data, indices, indptr, is_sparse, *constants, np.empty(n_samples), np.empty(n_samples))
        _fill_statistics(rows)
        return rows


def run_coordinate_descent(
    rows: DesignRows, targets: Floats, dual: DualProblem, weights: Floats, tol: float, max_passes: int
) -> bool:
    """Optimise ``dual.coefs`` in place, write their ``weights``, and return whether they reached ``tol``.

    It stops after as many coordinate updates as ``max_passes`` passes over all samples would make.
    """
    order = np.flatnonzero(dual.lower < dual.upper)
    sums = np.zeros_like(weights)
    converged = _run_passes(rows, targets, dual, order, sums, tol, max_passes, np.random.default_rng(0))
    scales = np.sqrt(rows.squared_scales)
    weights[:] = divide_safely(sums, scales) - rows.is_sparse * dual.coefs.sum() * rows.mean * scales
    return converged


@jit
def _run_passes(
    rows: DesignRows,
    targets: Floats,
    dual: DualProblem,
    order: Ints,
    sums: Floats,
    tol: float,
    max_passes: int,
    rng: np.random.Generator,
) -> bool:
    """Update the samples in ``order`` in random passes. ``sums`` starts at zero, and tracks ``scales² Σ c x``."""
    lower, upper, coefs, _ = dual
    coef_sum = mean_product_sum = intercept = 0.0
    for i in order:
        if coefs[i]:
            _add_row(rows, i, coefs[i], sums)
            coef_sum += coefs[i]
            mean_product_sum += coefs[i] * rows.mean_products[i]
    active_count = len(order)
    update_budget = max_passes * len(order)
    shrinking_threshold = np.inf
    while update_budget > 0:
        is_full_pass = active_count == len(order)
        update_budget -= active_count + 1
        position = 0
        violation = 0.0
        while position < active_count:
            drawn = position + int(rng.random() * (active_count - position))
            order[position], order[drawn] = order[drawn], order[position]
            i = order[position]
            centering = coef_sum * (rows.mean_square - rows.mean_products[i]) - mean_product_sum
            slope = targets[i] - (_dot_row(rows, i, sums) + centering) - intercept - rows.sigma * coef_sum
            if coefs[i] != (upper[i] if slope > 0 else lower[i]):
                step = slope / (rows.squared_norms[i] + rows.sigma)
                new_coef = min(max(coefs[i] + step, lower[i]), upper[i])
                change = new_coef - coefs[i]
                coefs[i] = new_coef
                _add_row(rows, i, change, sums)
                coef_sum += change
                mean_product_sum += change * rows.mean_products[i]
                violation = max(violation, abs(slope))
            elif abs(slope) > shrinking_threshold:
                # Shrinking: a sample at a bound and far from the margin is inactive until the others converge.
                active_count -= 1
                order[position], order[active_count] = order[active_count], order[position]
                continue
            position += 1
        intercept += rows.sigma * coef_sum
        shrinking_threshold = max(violation, tol)
        if max(violation, abs(rows.sigma * coef_sum)) <= tol:
            if is_full_pass:
                return True
            active_count = len(order)
    return False


@jit
def _fill_statistics(rows: DesignRows) -> None:
    """Compute ``mean_products`` and ``squared_norms``, ``‖z‖²``, in place."""
    for i in range(len(rows.squared_norms)):
        x = rows.data[rows.indptr[i] : rows.indptr[i + 1]]
        square_sum = mean_product = 0.0
        if rows.is_sparse:
            indices = rows.indices[rows.indptr[i] : rows.indptr[i + 1]]
            for k in range(len(x)):
                j = np.uintp(indices[k])
                square_sum += rows.squared_scales[j] * x[k] * x[k]
                mean_product += rows.squared_scales[j] * x[k] * rows.mean[j]
        else:
            for k in range(len(x)):
                square_sum += rows.squared_scales[k] * (x[k] - rows.mean[k]) ** 2
        rows.squared_norms[i] = max(square_sum + (rows.mean_square - 2 * mean_product), 0.0)
        rows.mean_products[i] = mean_product


@jit
def _dot_row(rows: DesignRows, i: int, vector: Floats) -> float:
    """Return ``x'vector`` for sample i, which is centred only if it is dense."""
    x = rows.data[rows.indptr[i] : rows.indptr[i + 1]]
    total = 0.0
    if rows.is_sparse:
        indices = rows.indices[rows.indptr[i] : rows.indptr[i + 1]]
        for k in range(len(x)):
            total += x[k] * vector[np.uintp(indices[k])]
    else:
        for k in range(len(x)):
            total += (x[k] - rows.mean[k]) * vector[k]
    return total


@jit
def _add_row(rows: DesignRows, i: int, coef: float, vector: Floats) -> None:
    """Add ``coef × scales² × x`` to ``vector`` for sample i, which is centred only if it is dense."""
    x = rows.data[rows.indptr[i] : rows.indptr[i + 1]]
    if rows.is_sparse:
        indices = rows.indices[rows.indptr[i] : rows.indptr[i + 1]]
        for k in range(len(x)):
            j = np.uintp(indices[k])
            vector[j] += coef * x[k] * rows.squared_scales[j]
    else:
        for k in range(len(x)):
            vector[k] += coef * (x[k] - rows.mean[k]) * rows.squared_scales[k]
