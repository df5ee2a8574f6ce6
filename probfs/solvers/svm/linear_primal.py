"""`LinearPrimalSolver`: linear SVMs on many samples, without a Gram matrix.

It selects between two algorithms. Coordinate descent scales to any number of features, but converges slowly on
overlapping classes or unscaled features. The augmented Lagrangian method does not, but is cubic in the features.
"""

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.matrix.moments import divide_safely
from probfs.matrix.products import count_where
from probfs.matrix.view import materialize
from probfs.runtime.threads import map_threads, use_serial_blas
from probfs.runtime.types import Floats, Ints
from probfs.solvers.svm.augmented_lagrangian import find_best_intercept, minimize_lagrangian
from probfs.solvers.svm.coordinate_descent import DesignRows, run_coordinate_descent
from probfs.solvers.svm.design import Design
from probfs.solvers.svm.dual import DualProblem
from probfs.solvers.svm.one_vs_one import OneVsOneProblem, warn_not_converged

# The tolerance on decision values.
_TOL = 0.02
# The feature limit of the augmented Lagrangian method, whose Hessian is features x features.
_MAX_HESSIAN_FEATURE_COUNT = 1000
# Coordinate descent is skipped if its budget is below the minimum number of passes over the samples.
_MIN_PASS_COUNT = 20
_MAX_PASS_COUNT = 1000
# The selected features are copied to a narrower matrix when they are at most this fraction of its columns.
_COMPACTION_FRACTION = 0.75


def supports_hessian(n_features: int) -> bool:
    """Return whether ``n_features`` is within the limit of the augmented Lagrangian method."""
    return n_features <= _MAX_HESSIAN_FEATURE_COUNT


class LinearPrimalSolver:
    """Maintains the weights of the selected features, and a row-major matrix that includes those features.

    If ``is_exact``, the approximate solution warm-starts the exact dual solver on working sets.
    """

    def __init__(self, design: Design, *, is_exact: bool) -> None:
        self.is_exact = is_exact
        self.design = self._selected_design = design
        self._columns = np.arange(len(design.mean))  # The feature index of each column of `_selected_design`.
        self._weights: Floats = np.empty((0, len(design.mean)))

    def select_features(self, features: Ints) -> None:
        """Restrict the fit to ``features``, which must be a subset of any previous selection."""
        X = self._selected_design.X
        is_selected = np.isin(self._columns, features)
        enables_hessian = supports_hessian(len(features)) and not supports_hessian(len(self._columns))
        if is_selected.mean() <= _COMPACTION_FRACTION or enables_hessian:
            positions = np.flatnonzero(is_selected)
            X = X.take(positions, axis=1) if isinstance(X, np.ndarray) else X[:, positions]
            self._columns = self._columns[positions]
            self._weights = self._weights[:, positions]
            is_selected = is_selected[positions]
        stored = materialize(X)
        self._weights *= is_selected
        self._selected_design = Design(
            stored.tocsr() if issparse(stored) else np.ascontiguousarray(stored),
            self.design.mean[self._columns],
            self.design.scales[self._columns] * is_selected,
            self.design.deviations[self._columns] * is_selected,
        )

    def solve(self, problem: OneVsOneProblem) -> int:
        """Solve ``problem`` in place, and return the maximum step count, or 1 for an approximate solution."""
        design = self._selected_design
        if not len(self._weights):
            self._weights = np.zeros((len(problem.coefs), len(self._columns)))
        converged = _solve_machines(design, problem, self._weights)
        if self.is_exact:
            problem.set_initial_coefs(problem.coefs)
            step_count = problem.solve(design)
            self._weights[:] = [design.combine_rows(np.flatnonzero(c), c[c != 0]) for c in problem.coefs]
            return step_count
        # Zero is a candidate because a solver only approaches it, and the remainder would be ranked as weights.
        candidates = [np.zeros_like(self._weights), self._weights]
        if not converged:
            warn_not_converged()
            candidates.append(_solve_standardized(design, problem))
        residuals = [problem.targets, *(problem.targets - design.multiply_weights(w) for w in candidates[1:])]
        for machine, targets in enumerate(problem.targets):
            costs = problem.upper[machine] - problem.lower[machine]
            intercepts = [find_best_intercept(r[machine], targets, costs) for r in residuals]
            objectives = [
                w[machine] @ w[machine] / 2 + costs @ np.maximum(targets * (r[machine] - b), 0)
                for w, r, b in zip(candidates, residuals, intercepts, strict=True)
            ]
            best = np.argmin(objectives)
            self._weights[machine] = candidates[best][machine]
            problem.residuals[machine] = residuals[best][machine]
            problem.intercepts[machine] = intercepts[best]
        return 1

    def compute_weights(self, problem: OneVsOneProblem, features: Ints) -> Floats:
        """Return the last solution's weights of the selected ``features``, of shape (n_machines, len(features))."""
        return self._weights[:, np.searchsorted(self._columns, features)]


def _solve_machines(design: Design, problem: OneVsOneProblem, weights: Floats) -> bool:
    """Optimise ``weights`` (n_machines, n_features) in place. Return whether every machine converged."""
    pass_count = _compute_pass_budget(design, problem)
    design_rows = DesignRows.from_design(design) if pass_count >= _MIN_PASS_COUNT else None

    def solve_machine(machine: int) -> bool:
        targets = problem.targets[machine]
        dual = problem.get_dual(machine)
        if design_rows is not None:
            converged = run_coordinate_descent(design_rows, targets, dual, weights[machine], _TOL, pass_count)
            if converged or not supports_hessian(len(design.mean)):
                return converged
        rows = np.flatnonzero(dual.lower < dual.upper)
        if 2 * len(rows) > len(targets):
            return minimize_lagrangian(design, targets, dual, weights[machine], _TOL)
        # Most samples belong to other classes, so it is faster to copy those of this machine.
        row_design = attrs.evolve(design, X=design.X[rows])
        row_dual = DualProblem(*(vector[rows] for vector in dual))
        converged = minimize_lagrangian(row_design, targets[rows], row_dual, weights[machine], _TOL)
        dual.coefs[rows] = row_dual.coefs
        return converged

    # Steps alternate between the BLAS of numpy and of scipy, whose idle threads would spin.
    with use_serial_blas():
        return all(map_threads(solve_machine, range(len(weights))))


def _compute_pass_budget(design: Design, problem: OneVsOneProblem) -> int:
    """Return the number of coordinate descent passes that cost as much as the augmented Lagrangian method."""
    n_samples, n_features = design.X.shape
    if not supports_hessian(n_features):
        return _MAX_PASS_COUNT
    samples_per_machine = np.count_nonzero(problem.targets) / len(problem.targets)
    # Count non-zero values, not stored ones: the storage format must not select the algorithm and so the result.
    nonzeros_per_sample = count_where(lambda values: values != 0, design.X).sum() / n_samples
    # A sparse read costs about three dense reads.
    pass_cost = samples_per_machine * min(n_features, 3 * nonzeros_per_sample)
    return min(_MAX_PASS_COUNT, int(n_features**3 / (pass_cost + 1)))


def _solve_standardized(design: Design, problem: OneVsOneProblem) -> Floats:
    """Return fallback weights from a well-conditioned problem: standardised features and a mean C of 0.01."""
    factors = divide_safely(design.deviations > 0, design.deviations)
    standardized = Design(design.X, design.mean, design.scales * factors, design.deviations * factors)
    ratio = 0.01 / (problem.upper - problem.lower).mean()
    regularized = problem._replace(
        lower=ratio * problem.lower, upper=ratio * problem.upper, coefs=0 * problem.coefs
    )
    weights = np.zeros((len(problem.coefs), len(factors)))
    _solve_machines(standardized, regularized, weights)
    return weights * factors
