"""`LinearDualSolver`: exact linear SVMs on a shrinking set of features, through their Gram matrix."""

import numpy as np

from probfs.matrix.blocks import STREAM_BLOCK_SIZE, split_range
from probfs.matrix.products import multiply_rows
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Floats, Ints
from probfs.solvers.gram import compute_blocked_gram
from probfs.solvers.svm.design import Design
from probfs.solvers.svm.one_vs_one import OneVsOneProblem

# The Gram matrix is recomputed when subtraction reduces its trace to this fraction, to limit cancellation.
_MIN_TRACE_FRACTION = 1e-3


class LinearDualSolver:
    """Maintains the Gram matrix of the selected features, without a copy of the feature matrix.

    Attributes
    ----------
    gram : ndarray of shape (n_samples, n_samples)
        The inner products of the samples over the features in the mask ``is_selected``.
    min_trace : float
        The trace below which ``gram`` must be recomputed.
    """

    is_exact = True

    gram: Floats

    def __init__(self, design: Design) -> None:
        self.design = design
        self.is_selected = np.zeros(len(design.mean), bool)
        self.min_trace = np.inf

    def select_features(self, features: Ints) -> None:
        """Restrict the fit to ``features``, which must be a subset of any previous selection."""
        was_selected = self.is_selected
        self.is_selected = np.zeros_like(was_selected)
        self.is_selected[features] = True
        if was_selected.any():
            self.gram -= self._compute_gram(np.flatnonzero(was_selected & ~self.is_selected))
        if not was_selected.any() or self.gram.trace() < self.min_trace:
            self.gram = self._compute_gram(np.flatnonzero(self.is_selected))
            self.min_trace = _MIN_TRACE_FRACTION * self.gram.trace()

    def solve(self, problem: OneVsOneProblem) -> int:
        """Solve ``problem`` in place, and return the maximum step count."""
        return problem.solve(self.gram)

    def compute_weights(self, problem: OneVsOneProblem, features: Ints) -> Floats:
        """Return the weights of the selected ``features``, of shape (n_machines, len(features))."""
        n_samples, n_features = self.design.X.shape
        if 16 * len(features) > n_features:  # Reading all columns is faster than gathering many.
            return multiply_rows(self.design.X, problem.coefs)[:, features] * self.design.scales[features]
        columns = np.flatnonzero(self.is_selected)  # Gathering in storage order is twice as fast.
        slices = split_range(len(columns), 1 + STREAM_BLOCK_SIZE // 8 // n_samples)
        blocks = map_threads(lambda span: problem.coefs @ self.design.read_columns(columns[span]), slices)
        return np.hstack(blocks)[:, np.searchsorted(columns, features)]

    def _compute_gram(self, features: Ints) -> Floats:
        n_samples = self.design.X.shape[0]
        return compute_blocked_gram(
            lambda span: self.design.read_columns(features[span]), n_samples, len(features)
        )
