"""The exact SVM dual on many samples, solved on small working sets without the full Gram matrix."""

from typing import Protocol

import numpy as np

from probfs.runtime.types import Floats, Ints
from probfs.solvers.svm.dual import ANCHOR, DualProblem, Workspace, solve_dual

#: Up to this number of samples, the full Gram matrix is faster than working sets.
MAX_FULL_GRAM_SAMPLE_COUNT = 400
# The number of samples at a bound that enter in each direction. It grows, so a hard problem is solved in full.
_INITIAL_ENTERING_COUNT = 64
_ENTERING_GROWTH_FACTOR = 1.15
# Above this violation of the optimality conditions, a working set is solved only to a coarse tolerance.
_COARSE_VIOLATION = 0.3


class LazyGram(Protocol):
    """A Gram matrix K whose values are computed on demand."""

    def compute_gram_block(self, rows: Ints) -> Floats:
        """Return ``K[rows][:, rows]``."""

    def multiply_gram(self, rows: Ints, coefs: Floats) -> Floats:
        """Return ``K[:, rows] @ coefs``."""


def solve_working_sets(
    gram: LazyGram, targets: Floats, dual: DualProblem, workspace: Workspace, tol: float, max_steps: int
) -> tuple[int, float]:
    """Repeat `solve_dual` on the free samples and the largest violators, until all samples are within ``tol``."""
    lower, upper, coefs, residuals = dual
    support = np.flatnonzero(coefs)
    residuals[:] = targets - gram.multiply_gram(support, coefs[support])
    step_count = 0
    rounding_error = 0.0
    entering_count = float(_INITIAL_ENTERING_COUNT)
    solved_rows = support[:0]
    while step_count < max_steps:
        increase_slopes = np.where(coefs < upper, residuals, -np.inf)
        decrease_slopes = np.where(coefs > lower, -residuals, -np.inf)
        i = increase_slopes.argmax()
        j = decrease_slopes.argmax()
        violation = increase_slopes[i] + decrease_slopes[j]
        # A violation between two samples that were just solved together is rounding error.
        if violation <= tol + rounding_error or (i in solved_rows and j in solved_rows):
            break
        is_free = (lower < coefs) & (coefs < upper)
        count = int(entering_count + is_free.sum() / 4)
        entering_rows = [
            _find_largest(np.where(is_free, -np.inf, slopes), count)
            for slopes in (increase_slopes, decrease_slopes)
        ]
        rows = np.sort(np.concatenate([np.flatnonzero(is_free), *entering_rows]))
        block = gram.compute_gram_block(rows)
        subproblem = DualProblem(*(vector[rows] for vector in dual))
        block_targets = subproblem.residuals + block @ subproblem.coefs
        is_coarse = violation > max(_COARSE_VIOLATION, 4 * tol)
        block_tol = min(violation, 1) / 4 if is_coarse else tol
        workspace.state[ANCHOR] = -1
        block_step_count, rounding_error = solve_dual(
            block, block_targets, subproblem, workspace, block_tol, max_steps - step_count
        )
        changes = subproblem.coefs - coefs[rows]
        changed = np.flatnonzero(changes)
        residuals -= gram.multiply_gram(rows[changed], changes[changed])
        coefs[rows] = subproblem.coefs
        step_count += max(block_step_count, 1)
        entering_count = min(entering_count * _ENTERING_GROWTH_FACTOR, len(coefs))
        solved_rows = rows[:0] if is_coarse and len(changed) else rows
    return step_count, rounding_error


def _find_largest(values: Floats, count: int) -> Ints:
    """Return the indices of up to ``count`` of the largest ``values``, excluding minus infinity."""
    indices = np.flatnonzero(values > -np.inf)
    return indices if len(indices) <= count else indices[np.argpartition(values[indices], -count)[-count:]]
