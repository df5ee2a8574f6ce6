"""The order in which features enter an L1 path."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from probfs.matrix.moments import divide_safely
from probfs.runtime.types import Floats, Ints

#: The support of a solution, and a function that computes every feature's absolute gradient there.
PathPoint: TypeAlias = tuple[Ints, Callable[[], Floats]]

_ALPHA_RATIO = 0.9
# Each refinement splits a step in four, so entries are resolved to a relative difference of 1e-5.
_MAX_REFINEMENT_COUNT = 7


class Path(Protocol):
    """The solutions of an L1-penalised problem."""

    #: The smallest alpha at which the solution is zero.
    max_alpha: float
    #: The path ends at this fraction of that alpha.
    min_alpha_ratio: float

    def trace_points(self, alphas: Floats) -> Iterable[PathPoint]:
        """Yield the point at each of the descending ``alphas``."""

    def retrace_supports(self, alphas: Floats) -> Iterable[Ints]:
        """Yield the support at ``alphas`` within the traced range, using only the screened features."""


class Entries(NamedTuple):
    """Each feature's entry into a path."""

    #: The alpha at which it entered, or 0 if it did not.
    alphas: Floats
    #: Its final absolute gradient over its L1 weight: the alpha at which it would enter with all else fixed.
    screening_scores: Floats


def trace_entries(path: Path, l1: Floats, entry_count: int) -> Entries:
    """Trace the path until ``entry_count`` features have entered, or to its end. ``l1`` weights the penalty.

    A feature that enters and leaves within one step of alpha can be missed. Entries within one step are ordered
    only among the first ``entry_count``.
    """
    entry_alphas = np.zeros(len(l1))
    if path.max_alpha <= 0:
        return Entries(entry_alphas, np.zeros(len(l1)))
    ratio = _ALPHA_RATIO
    alphas = path.max_alpha * ratio ** np.arange(1, np.log(path.min_alpha_ratio) / np.log(ratio))
    for alpha, point in zip(alphas, path.trace_points(alphas), strict=False):
        support, compute_abs_gradients = point
        entry_alphas[support] = np.maximum(entry_alphas[support], alpha)
        if np.count_nonzero(entry_alphas) >= entry_count:
            break
    screening_scores = divide_safely(compute_abs_gradients(), l1)
    for _ in range(_MAX_REFINEMENT_COUNT):
        negated_alphas, counts = np.unique(-entry_alphas[entry_alphas > 0], return_counts=True)
        tied_alphas = -negated_alphas[(counts > 1) & (counts.cumsum() - counts < entry_count)]
        if not len(tied_alphas):
            break
        ratio **= 1 / 4
        alphas = (tied_alphas[:, None] / ratio ** np.arange(3, 0, -1)).ravel()
        for alpha, support in zip(alphas, path.retrace_supports(alphas), strict=True):
            entry_alphas[support] = np.maximum(entry_alphas[support], alpha)
    return Entries(entry_alphas, screening_scores)
