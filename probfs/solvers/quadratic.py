"""An exact active-set method for a quadratic with an L1 penalty.

The lasso is one such problem, and logistic regression a sequence of them. In the Feature Vector Machine the
Hessian is a kernel between features.
"""

from typing import NamedTuple, Self

import numpy as np

from probfs.matrix.linalg import extend_cholesky, solve_cholesky
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints

# A coordinate whose pivot is below this fraction of its curvature depends linearly on the active ones.
_MIN_PIVOT_RATIO = 1e-13


class QuadraticProblem(NamedTuple):
    """A quadratic with Hessian ``hessian + diag(ridge)`` and ``gradient`` at ``point``, plus ``Σ l1 |point|``.

    Each function reads only the first ``size`` coordinates, so a working set can grow in place. ``factor`` is
    the Cholesky factor for the ``active`` coordinates, and persists between calls.
    """

    hessian: Floats
    factor: Floats
    ridge: Floats
    gradient: Floats
    point: Floats
    l1: Floats
    tolerances: Floats  #: The allowed violation of each coordinate's optimality condition.
    signs: Floats
    step: Floats
    active: Ints

    @classmethod
    def allocate(cls, capacity: int) -> Self:
        """Allocate a problem of ``capacity`` coordinates, all at zero."""
        return cls._make(
            [*np.empty((2, capacity, capacity)), *np.zeros((7, capacity)), np.zeros(capacity, np.intp)]
        )


@jit
def rebuild_active_set(problem: QuadraticProblem, size: int) -> int:
    """Rebuild the active set and its factor after the Hessian or the ridge changed. Return its size."""
    active_count = int(np.intp(0))  # A literal zero would compile the callee twice.
    for coordinate in range(size):
        problem.signs[coordinate] = 0.0
        if problem.point[coordinate] != 0:
            _activate_coordinate(problem, active_count, coordinate, problem.point[coordinate])
            active_count += 1
    return active_count


@jit
def minimize_quadratic(
    problem: QuadraticProblem, size: int, active_count: int, positive: bool
) -> tuple[int, bool]:
    """Move ``point`` to the minimum, over non-negative points if ``positive``.

    Return the number of active coordinates, and whether the optimality conditions hold.
    """
    gradient = problem.gradient
    for _ in range(20 * size + 20):
        blocking_position = _take_step(problem, size, active_count)
        if blocking_position >= 0:
            _deactivate_coordinate(problem, active_count, blocking_position)
            active_count -= 1
            continue
        max_decrease = 0.0
        entering = size
        for index in range(size):
            violation = (-gradient[index] if positive else abs(gradient[index])) - problem.l1[index]
            if problem.signs[index] == 0 and violation > problem.tolerances[index]:
                decrease = violation * violation / (problem.hessian[index, index] + problem.ridge[index])
                if decrease > max_decrease:
                    max_decrease = decrease
                    entering = index
        if entering == size:
            return active_count, True
        _activate_coordinate(problem, active_count, entering, -gradient[entering])
        active_count += 1
    return active_count, False


@jit
def _take_step(problem: QuadraticProblem, size: int, active_count: int) -> int:
    """Step toward the minimum for the current signs. Return the active position that reached zero, or -1.

    For a linearly dependent coordinate the floored pivot gives a huge step, which ends when another one leaves.
    """
    hessian, factor, ridge, gradient, point, l1, _, signs, step, active = problem
    for position in range(active_count):
        index = active[position]
        step[position] = -gradient[index] - l1[index] * signs[index]
    solve_cholesky(factor, step, active_count)
    length = 1.0
    blocking_position = -1
    for position in range(active_count):
        index = active[position]
        if l1[index] > 0 and (point[index] + length * step[position]) * signs[index] < 0:
            length = -point[index] / step[position]
            blocking_position = position
    for position in range(active_count):
        index = active[position]
        change = -point[index] if position == blocking_position else length * step[position]
        point[index] += change
        gradient[index] += change * ridge[index]
        for other in range(size):
            gradient[other] += change * hessian[index, other]
    return blocking_position


@jit
def _activate_coordinate(problem: QuadraticProblem, active_count: int, coordinate: int, sign: float) -> None:
    problem.active[active_count] = coordinate
    problem.signs[coordinate] = 1.0 if sign > 0 else -1.0
    for position in range(active_count + 1):
        problem.factor[active_count, position] = problem.hessian[coordinate, problem.active[position]]
    problem.factor[active_count, active_count] += problem.ridge[coordinate]
    extend_cholesky(problem.factor, active_count, _MIN_PIVOT_RATIO)


@jit
def _deactivate_coordinate(problem: QuadraticProblem, active_count: int, position: int) -> None:
    """Delete a row of the factor, and restore its triangular form by Givens rotations."""
    factor = problem.factor
    problem.signs[problem.active[position]] = 0.0
    for row in range(position, active_count - 1):
        problem.active[row] = problem.active[row + 1]
        for column in range(row + 2):
            factor[row, column] = factor[row + 1, column]
    for column in range(position, active_count - 1):
        norm = np.sqrt(factor[column, column] ** 2 + factor[column, column + 1] ** 2)
        cosine = factor[column, column] / norm
        sine = factor[column, column + 1] / norm
        for row in range(column, active_count - 1):
            left = factor[row, column]
            factor[row, column] = cosine * left + sine * factor[row, column + 1]
            factor[row, column + 1] = cosine * factor[row, column + 1] - sine * left
