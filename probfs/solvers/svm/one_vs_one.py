"""`OneVsOneProblem`: a binary SVM, or machine, for each pair of classes."""

import warnings
from typing import NamedTuple, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from probfs.matrix.blocks import MAX_DENSE_SIZE
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints, Mask
from probfs.solvers.svm.dual import ANCHOR, DualProblem, Workspace, solve_dual
from probfs.solvers.svm.working_set import LazyGram, solve_working_sets

#: The rounding error of a decision value at which the solver warns. The margin is at 1.
MAX_ROUNDING_ERROR = 1e-2


def build_class_signs(n_classes: int) -> Floats:
    """Return the target, 1, -1 or 0, of each class in each machine, with the order and signs of ``SVC``.

    The shape is (n_machines, n_classes).
    """
    first, second = np.triu_indices(n_classes, 1)
    signs = np.eye(n_classes)[first] - np.eye(n_classes)[second]
    return signs[:, ::-1] if n_classes == 2 else signs


def warn_not_converged(*, reached_max_iter: bool = False) -> None:
    """Warn that a solver stopped before it reached its tolerance."""
    remedy = "Standardise the features, or lower C" + (" or raise max_iter" if reached_max_iter else "")
    warnings.warn(f"The SVM did not reach its tolerance. {remedy}.", ConvergenceWarning, stacklevel=3)


class OneVsOneProblem(NamedTuple):
    """Soft-margin problems on shared samples, with their current solutions, which solvers update in place.

    ``intercepts`` has shape (n_machines,), and the other arrays (n_machines, n_samples). A sample's target t is
    1 or -1, or 0 in the machines of other classes. Its coefficient is ``a t``, for its multiplier a.
    """

    targets: Floats
    lower: Floats
    upper: Floats
    coefs: Floats
    residuals: Floats
    intercepts: Floats
    workspace: Workspace
    tol: float
    max_iter: int

    @classmethod
    def from_codes(cls, y: Ints, costs: Floats, tol: float, max_iter: int) -> Self:
        """Create the problems for class codes ``y``, where ``costs`` is the C of each sample."""
        n_classes = int(y.max()) + 1
        if len(y) * n_classes * (n_classes - 1) // 2 > MAX_DENSE_SIZE // 8:
            raise InputError(
                f"One SVM for each pair of {n_classes:,} classes takes too much memory with {len(y):,} samples. "
                "Check that y holds classes, and merge them or use LogisticClassifier."
            )
        targets = build_class_signs(n_classes).take(y, axis=1)
        bounds = np.minimum(targets * costs, 0), np.maximum(targets * costs, 0)
        solution = np.zeros_like(targets), targets.copy(), np.zeros(len(targets))
        return cls(targets, *bounds, *solution, Workspace.allocate(len(y)), tol, max_iter)

    @property
    def decision_values(self) -> Floats:
        """The decision values of all samples, including held-out ones, of shape (n_samples, n_machines)."""
        return (self.targets - self.residuals).T + self.intercepts

    def get_dual(self, machine: int) -> DualProblem:
        """Return views of one machine's vectors."""
        vectors = self.lower, self.upper, self.coefs, self.residuals
        return DualProblem(*(vector[machine] for vector in vectors))

    def set_initial_coefs(self, coefs: Floats) -> None:
        """Warm-start from the solution of another problem, which is first made feasible."""
        self.coefs[:] = np.clip(coefs, self.lower, self.upper)
        for row, excess in zip(self.coefs, self.coefs.sum(axis=1), strict=True):
            # Shrink the smallest coefficients with the sign of the excess, so that the others stay at their bounds.
            indices = np.flatnonzero(row * excess > 0)
            indices = indices[np.argsort(np.abs(row[indices]), kind="stable")]
            magnitudes = np.abs(row[indices])
            row[indices] = np.sign(excess) * np.clip(magnitudes.cumsum() - abs(excess), 0, magnitudes)

    def hold_out(self, mask: Mask) -> Self:
        """Return a warm-started copy in which the samples in ``mask`` have zero cost."""
        solution = {name: getattr(self, name).copy() for name in ("coefs", "residuals", "intercepts")}
        problem = self._replace(lower=self.lower * ~mask, upper=self.upper * ~mask, **solution)
        problem.set_initial_coefs(self.coefs)
        return problem

    def solve(self, gram: Floats | LazyGram) -> int:
        """Solve every machine exactly from its current coefficients. Return the maximum step count."""
        results = []
        for machine, targets in enumerate(self.targets):
            self.workspace.state[ANCHOR] = -1
            arguments = targets, self.get_dual(machine), self.workspace, self.tol, self.max_iter
            if isinstance(gram, np.ndarray):
                results.append(solve_dual(gram, *arguments))
            else:
                results.append(solve_working_sets(gram, *arguments))
        step_count, rounding_error = np.max(results, axis=0)
        if not (step_count < self.max_iter and rounding_error < MAX_ROUNDING_ERROR):
            warn_not_converged(reached_max_iter=step_count >= self.max_iter)
        # A coefficient within rounding error of a bound must not count as free.
        tolerances = 1e-12 * np.abs(self.coefs).max(axis=1, keepdims=True)
        for bound in self.lower, self.upper:
            np.copyto(self.coefs, bound, where=np.abs(self.coefs - bound) <= tolerances)
        self.intercepts[:] = self._compute_intercepts()
        return int(step_count)

    def _compute_intercepts(self) -> Floats:
        """Return each machine's mean residual on the margin or, with no free sample, the midpoint of the optima."""
        below_upper = self.coefs < self.upper
        above_lower = self.coefs > self.lower
        min_intercepts = self.residuals.max(axis=1, where=below_upper, initial=-np.inf)
        max_intercepts = self.residuals.min(axis=1, where=above_lower, initial=np.inf)
        is_free = below_upper & above_lower
        means = self.residuals.sum(axis=1, where=is_free) / np.maximum(is_free.sum(axis=1), 1)
        return np.where(is_free.any(axis=1), means, (min_intercepts + max_intercepts) / 2)
