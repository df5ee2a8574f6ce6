"""A path problem restricted to a few screened features."""

from typing import NamedTuple

import numpy as np

from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import is_sparse
from probfs.runtime.types import Floats, Ints
from probfs.solvers.elastic_net.design import TermWeights, build_design
from probfs.solvers.elastic_net.proximal_newton import PathSettings, solve_alphas
from probfs.solvers.losses.base import Loss
from probfs.solvers.losses.compiled import run_solver_loop
from probfs.solvers.quadratic import QuadraticProblem

# The largest working sets that are solved exactly, with and without a factor that is reused along the path.
_MAX_REUSED_FACTOR_ORDER = 3000
_MAX_FACTOR_ORDER = 400


class Solution(NamedTuple):
    """The optimum at one alpha, where all coefficients outside ``features`` are zero."""

    features: Ints
    offsets: Floats  #: What was subtracted from each of the features.
    alpha: float
    coefs: Floats  #: Shape (n_outputs, 1 + len(features)): the constant term, then the offset features.
    loss_gradient: Floats  #: The gradient in the linear predictor, of shape (n_outputs, n_samples).
    tolerance: float  #: The allowed optimality violation, per standard deviation of a feature.
    n_iter: int  #: One more than ``max_iter`` if the solver did not converge.

    @property
    def intercepts(self) -> Floats:
        """The intercept of each output, for the original features."""
        return self.coefs[:, 0] - self.coefs[:, 1:] @ self.offsets

    @property
    def support(self) -> Ints:
        """The features with a non-zero coefficient."""
        return self.features[self.coefs[:, 1:].any(axis=0)]


class Subproblem:
    """The problem on the sorted ``features`` of ``X``. ``means`` and ``weights`` describe all features."""

    def __init__(
        self, X: FeatureMatrix, means: Floats, loss: Loss, weights: TermWeights, features: Ints
    ) -> None:
        self.features = features
        self._loss = loss
        self._offsets = means[features] * (not is_sparse(X))
        self._design = build_design(X, features, self._offsets)
        # The constant term is unpenalised, with a scale of one.
        pairs = zip((0.0, 0.0, 1.0), weights, strict=True)
        self._weights = TermWeights._make(
            np.concatenate([[first], values[features]]) for first, values in pairs
        )

    def solve(self, start: Solution | None, alphas: Floats, settings: PathSettings) -> list[Solution]:
        """Return the solution at each alpha, from a ``start`` whose support is among the features."""
        coefs = np.zeros((self._loss.n_outputs, 1 + len(self.features)))
        if start is not None:
            nonzero = np.flatnonzero(start.coefs[:, 1:].any(axis=0))
            coefs[:, 0] = start.coefs[:, 0]
            coefs[:, 1 + np.searchsorted(self.features, start.features[nonzero])] = start.coefs[
                :, 1 + nonzero
            ]
        capacity = min(coefs.size, _MAX_REUSED_FACTOR_ORDER if settings.reuses_factor else _MAX_FACTOR_ORDER)
        arguments = self._design, self._weights, QuadraticProblem.allocate(capacity), coefs, alphas, settings
        results = run_solver_loop(solve_alphas, self._loss, *arguments, can_compile=capacity == coefs.size)
        return [Solution(self.features, self._offsets, *result) for result in results]
