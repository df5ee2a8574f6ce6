"""`KernelPath`: the L1 path of a kernel between features, solved on a working set and verified on all features."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.exceptions import ConvergenceWarning

from probfs.data.ranking import TieBreaker, rank_scores
from probfs.data.training_set import TrainingSet
from probfs.embedded.entry import Entries, PathPoint, trace_entries
from probfs.embedded.feature_kernel import FeatureKernel
from probfs.runtime.threads import use_serial_blas
from probfs.runtime.types import Floats, Ints
from probfs.solvers.quadratic import QuadraticProblem, minimize_quadratic, rebuild_active_set

# Each feature that enters needs a full row of the kernel in memory.
_MAX_ENTRY_COUNT = 500
# One pass over the features verifies at most this many alphas, and computes about this many new kernel rows.
_MAX_BATCH_ALPHAS = 32
_MAX_BATCH_ROWS = 32
# The number of features that join the working set at a time.
_WORKING_SET_INCREMENT = 64
# The tolerance of the optimality conditions, relative to the largest alpha.
_TOLERANCE = 1e-7
# The minimum ridge, relative to the kernel's magnitude. It keeps a singular problem bounded.
_MIN_RIDGE = 1e-10


class KernelPath:
    """The minimisers of ``½ β'Kβ - r'β + alpha ‖β‖₁``, over ``β ≥ 0`` if ``is_nonnegative``.

    The problem is solved exactly on a working set, which grows until no other feature violates its optimality
    condition. A full row of K is computed only for a feature that has been non-zero, and a batch of alphas ends
    once ``entry_count`` features are active.

    If K is indefinite, a ridge is added for the features that join the working set. They were zero in all earlier
    solutions, so those stay optimal and the path is that of one convex problem.

    Attributes
    ----------
    working_set : ndarray of int
        The features in the working set.
    ridge : ndarray of the same shape
        The value added to the diagonal of K for each.
    """

    def __init__(
        self,
        kernel: FeatureKernel,
        data: TrainingSet,
        entry_count: int,
        *tie_breakers: TieBreaker,
        is_nonnegative: bool,
    ) -> None:
        self._kernel = kernel
        self._data = data
        self._entry_count = min(entry_count, _MAX_ENTRY_COUNT)
        self._tie_breakers = (*tie_breakers, data.get_tie_keys)
        self._is_nonnegative = is_nonnegative
        self._relevance = np.where(data.constant, 0.0, kernel.compute_relevance())
        self.working_set: Ints = np.empty(0, np.intp)
        self.ridge: Floats = np.empty(0)
        self._problem = QuadraticProblem.allocate(0)
        self._active_count = 0
        # The Cholesky factor of K + diag(ridge) on the working set.
        self._factor: Floats = np.empty((0, 0))
        # The cached rows of K, and their positions in the working set.
        self._rows: Floats = np.empty((0, data.n_features))
        self._row_positions: Ints = np.empty(0, np.intp)
        self.max_alpha = float(self._compute_gradients(np.empty((1, 0))).max())
        # A non-negative path converges to a sparse solution, so it is traced to the kernel's precision.
        self.min_alpha_ratio = 1e-5 if is_nonnegative else 1e-3

    def find_entries(self) -> Entries:
        """Trace the path until ``entry_count`` features have entered."""
        return trace_entries(self, np.ones(self._data.n_features), self._entry_count)

    def solve_alphas(self, alphas: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Yield for each alpha the coefficients of the working set, and the gradients of all features."""
        if not len(self.working_set):
            self._extend_working_set(self._compute_gradients(np.empty((1, 0)))[0])
        while len(alphas):
            coefs = self._solve_batch(alphas[:_MAX_BATCH_ALPHAS])
            batch = alphas[: len(coefs)]
            gradients = self._compute_gradients(coefs)
            excluded_gradients = gradients.copy()
            excluded_gradients[:, self.working_set] = -np.inf
            is_violated = excluded_gradients.max(axis=1) > batch + _TOLERANCE * self.max_alpha
            solved_count = int(is_violated.argmax()) if is_violated.any() else len(coefs)
            yield from zip(coefs[:solved_count], gradients, strict=False)
            if is_violated.any():
                ratios = excluded_gradients[is_violated] / batch[is_violated, None]
                self._extend_working_set(ratios.max(axis=0))
            alphas = alphas[solved_count:]

    def trace_points(self, alphas: Floats) -> Iterator[PathPoint]:
        """Yield for each alpha the non-zero features, and a function that returns all gradients."""
        for coefs, gradients in self.solve_alphas(alphas):
            yield self.working_set[coefs != 0], gradients.copy

    def retrace_supports(self, alphas: Floats) -> Iterator[Ints]:
        """Yield for each alpha the non-zero features, without extending the working set."""
        return (self.working_set[self._solve_working_set(alpha) != 0] for alpha in alphas)

    def _solve_batch(self, alphas: Floats) -> Floats:
        coefs = []
        for alpha in alphas:
            coefs.append(self._solve_working_set(alpha))
            new_row_count = self._active_count - np.count_nonzero(coefs[-1][self._row_positions])
            if new_row_count >= _MAX_BATCH_ROWS or self._active_count >= self._entry_count:
                break
        return np.array(coefs)

    def _solve_working_set(self, alpha: float) -> Floats:
        problem = self._problem
        problem.l1[:] = alpha
        size = len(self.working_set)
        self._active_count, is_optimal = minimize_quadratic(
            problem, size, self._active_count, self._is_nonnegative
        )
        if not is_optimal:
            warnings.warn(
                f"The solver did not converge at alpha={alpha:.3g}, so later ranks are approximate. "
                "Reduce n_features, or remove near-duplicate features first.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return problem.point.copy()

    def _compute_gradients(self, coefs: Floats) -> Floats:
        """Return ``r - Kβ`` for each row of ``coefs``: in absolute value, unless β is non-negative."""
        missing = np.setdiff1d(np.flatnonzero(coefs.any(axis=0)), self._row_positions)
        if len(missing):
            rows = self._kernel.compute_rows(self.working_set[missing])
            rows[:, self._data.constant] = 0
            self._rows = np.vstack([self._rows, rows])
            self._row_positions = np.append(self._row_positions, missing)
        gradients = self._relevance - coefs[:, self._row_positions] @ self._rows
        return gradients if self._is_nonnegative else np.abs(gradients)

    def _extend_working_set(self, priorities: Floats) -> None:
        """Add features by decreasing priority, since the solver breaks a tie by position."""
        candidates = np.setdiff1d(np.flatnonzero(~self._data.constant), self.working_set, assume_unique=True)
        added = rank_scores(priorities, *self._tie_breakers, subset=candidates)[:_WORKING_SET_INCREMENT]
        old_size = len(self.working_set)
        self.working_set = np.append(self.working_set, added)
        rows = self._kernel.compute_rows(added, self.working_set)
        self._extend_ridge(rows[:, :old_size], rows[:, old_size:])
        problem = QuadraticProblem.allocate(len(self.working_set))
        problem.hessian[:old_size, :old_size] = self._problem.hessian
        problem.hessian[old_size:] = rows
        problem.hessian[:, old_size:] = rows.T
        problem.point[:old_size] = self._problem.point
        problem.ridge[:] = self.ridge
        problem.tolerances[:] = _TOLERANCE * self.max_alpha
        problem.gradient[:] = problem.hessian @ problem.point + self.ridge * problem.point
        problem.gradient[:] -= self._relevance[self.working_set]
        self._problem = problem
        self._active_count = rebuild_active_set(problem, len(self.working_set))

    def _extend_ridge(self, cross_block: Floats, added_block: Floats) -> None:
        """Give the added features twice the ridge that keeps K positive definite on the working set."""
        with use_serial_blas():
            cross_factor = solve_triangular(self._factor, cross_block.T, lower=True).T
            schur = added_block - cross_factor @ cross_factor.T
            magnitude = max(np.abs(added_block).max(), self.max_alpha)
            ridge = np.full(len(schur), max(-2 * np.linalg.eigvalsh(schur)[0], _MIN_RIDGE * magnitude))
            added_factor = np.linalg.cholesky(schur + np.diag(ridge))
        self._factor = np.block([[self._factor, np.zeros_like(cross_factor.T)], [cross_factor, added_factor]])
        self.ridge = np.append(self.ridge, ridge)
