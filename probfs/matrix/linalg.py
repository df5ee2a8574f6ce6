"""Small dense linear algebra for use inside kernels, where a library call would cost more than the work."""

import numpy as np

from probfs.runtime.jit import jit
from probfs.runtime.types import Floats


@jit
def compute_dot(a: Floats, b: Floats, length: int) -> float:
    """Return the inner product of the first ``length`` entries."""
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@jit
def add_scaled(target: Floats, scale: float, source: Floats, length: int) -> None:
    """Add ``scale * source`` to ``target`` in the first ``length`` entries."""
    for i in range(length):
        target[i] += scale * source[i]


@jit
def solve_lower(lower: Floats, x: Floats, size: int) -> None:
    """Replace ``x`` by ``L⁻¹ x``, for the leading ``size`` rows of the lower triangular matrix L."""
    for i in range(size):
        total = 0.0  # A row slice for `compute_dot` would update reference counts, which costs more than a short sum.
        for j in range(i):
            total += lower[i, j] * x[j]
        x[i] = (x[i] - total) / lower[i, i]


@jit
def solve_cholesky(lower: Floats, x: Floats, size: int) -> None:
    """Replace ``x`` by ``(L L')⁻¹ x``."""
    solve_lower(lower, x, size)
    for i in range(size - 1, -1, -1):
        x[i] /= lower[i, i]
        solved = x[i]
        for j in range(i):
            x[j] -= solved * lower[i, j]


@jit
def extend_cholesky(lower: Floats, row: int, min_pivot_ratio: float) -> bool:
    """Replace the matrix row ``lower[row]`` by its Cholesky factor's row, given the factor's preceding rows.

    A pivot below ``min_pivot_ratio`` times the diagonal entry is clipped to that bound, and False is returned.
    """
    entries = lower[row]
    solve_lower(lower, entries, row)
    min_pivot = min_pivot_ratio * entries[row] + 1e-300
    pivot = entries[row] - compute_dot(entries, entries, row)
    entries[row] = np.sqrt(pivot if pivot > min_pivot else min_pivot)
    return pivot > min_pivot
