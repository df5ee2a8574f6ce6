"""The reduction of a wide ridge problem to the span of its samples."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular

from probfs.matrix.blocks import MAX_DENSE_SIZE, to_dense
from probfs.matrix.moments import Moments
from probfs.runtime.types import StoredMatrix
from probfs.solvers.gram import MAX_GRAM_ORDER, factorize_sample_gram, multiply_centered
from probfs.solvers.ridge.newton import LinearFit

# Changing to the span of the samples pays off if it removes more than this number of dimensions.
_MIN_DIMENSION_REDUCTION = 32


def solve_in_sample_span(solve: Callable[[StoredMatrix], LinearFit], X: StoredMatrix) -> LinearFit:
    """Return ``solve(X)`` for a ridge solver. A wide ``X`` is reduced to its row space, where the optimum is."""
    sample_count, feature_count = X.shape
    if feature_count <= sample_count + _MIN_DIMENSION_REDUCTION or sample_count > MAX_GRAM_ORDER:
        return solve(X)
    means = Moments.from_matrix(X).mean
    factor = factorize_sample_gram(X, means)
    if factor is not None:
        fit = solve(factor - factor.mean(axis=0))
        coefs = multiply_centered(X, solve_triangular(factor, fit.coefs.T, trans="T", lower=True).T)
    elif sample_count * feature_count <= MAX_DENSE_SIZE:
        # QR is slower, but does not square the condition number.
        basis, triangle = np.linalg.qr((to_dense(X) - means).T)
        fit = solve(triangle.T)
        coefs = fit.coefs @ basis.T
    else:
        return solve(X)
    return fit._replace(coefs=coefs, intercepts=fit.intercepts - coefs @ means)
