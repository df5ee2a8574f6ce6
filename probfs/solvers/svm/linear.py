"""The choice of solver for a linear SVM."""

from typing import TypeAlias

from probfs.solvers.svm.design import Design
from probfs.solvers.svm.linear_dual import LinearDualSolver
from probfs.solvers.svm.linear_primal import LinearPrimalSolver, supports_hessian
from probfs.solvers.svm.working_set import MAX_FULL_GRAM_SAMPLE_COUNT

LinearSolver: TypeAlias = LinearDualSolver | LinearPrimalSolver

# With more samples, a linear SVM is solved only approximately.
_MAX_EXACT_SAMPLE_COUNT = 5000
# The maximum ratios of samples to features at which a Gram matrix is faster than working sets. An existing
# matrix is kept for longer, because subtracting the removed features from it is cheap.
_MAX_NEW_GRAM_RATIO = 2
_MAX_EXISTING_GRAM_RATIO = 4


def create_linear_solver(design: Design) -> LinearSolver:
    """Create the faster solver for the shape of ``design``.

    Both solvers have one interface: `select_features`, then `solve`, then `compute_weights`. Repeating these with
    a subset of the features warm-starts the next fit.
    """
    n_samples, n_features = design.X.shape
    is_exact = n_samples <= _MAX_EXACT_SAMPLE_COUNT
    if is_exact and not _prefers_working_sets(n_samples, n_features, _MAX_NEW_GRAM_RATIO):
        return LinearDualSolver(design)
    return LinearPrimalSolver(design, is_exact=is_exact)


def update_linear_solver(solver: LinearSolver, n_features: int) -> LinearSolver:
    """Return the solver for the next fit, on ``n_features`` remaining features: ``solver`` or its replacement."""
    is_tall = _prefers_working_sets(solver.design.X.shape[0], n_features, _MAX_EXISTING_GRAM_RATIO)
    if is_tall and isinstance(solver, LinearDualSolver):
        return LinearPrimalSolver(solver.design, is_exact=True)
    return solver


def _prefers_working_sets(n_samples: int, n_features: int, max_ratio: int) -> bool:
    return n_samples > max(MAX_FULL_GRAM_SAMPLE_COUNT, max_ratio * n_features) and supports_hessian(
        n_features
    )
