"""A path solver that optimises a few screened features, and verifies that the others stay at zero."""

import sys
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from probfs.matrix.blocks import BLOCK_SIZE
from probfs.matrix.protocol import FeatureMatrix
from probfs.runtime.types import Floats, Ints
from probfs.solvers.elastic_net.design import TermWeights
from probfs.solvers.elastic_net.proximal_newton import PathSettings
from probfs.solvers.elastic_net.subproblem import Solution, Subproblem
from probfs.solvers.gram import multiply_centered
from probfs.solvers.losses.base import Loss

DEFAULT_TOL = 1e-6
DEFAULT_MAX_ITER = 100
# The number of alphas solved between two passes over X, which would otherwise dominate the time.
_BATCH_SIZE = 13
# Bounds on the number of screened features beyond twice the support. A tall matrix gets fewer.
_MIN_EXTRA_FEATURE_COUNT = 8
_MAX_EXTRA_FEATURE_COUNT = 100
# The minimum ratio of consecutive alphas, which keeps each warm start close to its solution.
_MIN_ALPHA_RATIO = 0.7


class PathSolver:
    """Minimises ``loss + alpha Σ (l1 |β| + l2 β² / 2)`` along descending alphas.

    ``weights`` has one entry for each feature, ``means`` are those of ``X``, and ``tol`` and ``max_iter`` are
    as in `lasso_path`.
    """

    def __init__(
        self, X: FeatureMatrix, means: Floats, loss: Loss, weights: TermWeights, tol: float, max_iter: int
    ) -> None:
        initial_norm = np.abs(loss.evaluate(np.zeros((loss.n_outputs, X.shape[0]))).gradient).sum()
        self.weights = weights
        self._X = X
        reuses_factor = loss.is_quadratic and not weights.l2.any()
        self._settings = PathSettings(
            tol, 1e-5 * float(initial_norm), max_iter, loss.is_quadratic, reuses_factor
        )
        self._is_varying = weights.scales > 0
        self._inverse_l1 = self._is_varying / np.maximum(weights.l1, 1e-100)
        self._unpenalized = np.flatnonzero((weights.l1 == 0) & (weights.l2 == 0) & self._is_varying)
        self._create_subproblem = partial(Subproblem, X, means, loss, weights)
        self._subproblem = self._create_subproblem(self._unpenalized)
        self._null_solution = self._subproblem.solve(None, np.zeros(1), self._settings)[0]
        self._null_gradients = self.compute_abs_gradients(self._null_solution)

    def compute_max_alpha(self, l1: Floats) -> float:
        """Return the smallest alpha at which every feature with a positive weight in ``l1`` is zero."""
        return float(np.max(self._null_gradients[l1 > 0] / l1[l1 > 0], initial=0))

    def compute_abs_gradients(self, solution: Solution) -> Floats:
        """Return each feature's largest absolute gradient over the outputs."""
        return np.abs(multiply_centered(self._X, solution.loss_gradient)).max(axis=0) * self._is_varying

    def solve_supports(self, start: Solution, alphas: Floats, features: Ints) -> list[Ints]:
        """Return the support at each alpha, among ``features`` and the most recently screened features."""
        if not np.isin(features, self._subproblem.features).all():
            self._subproblem = self._create_subproblem(np.union1d(features, self._subproblem.features))
        settings = self._settings._replace(keeps_gradients=False)
        return [solution.support for solution in self._subproblem.solve(start, alphas, settings)]

    def solve(self, alphas: Floats, max_support_size: int = sys.maxsize) -> Iterator[Solution]:
        """Yield the solution at each of the descending ``alphas``.

        A batch ends at ``max_support_size`` non-zero features, so that a caller who stops there wastes no work.
        """
        max_alpha = self.compute_max_alpha(self.weights.l1)
        gap_starts = np.minimum(np.append(max_alpha, alphas[:-1]), max_alpha)
        gap_ends = np.maximum(alphas, 1e-6 * gap_starts)
        # Intermediate alphas are inserted into large gaps, and their solutions are not yielded.
        all_alphas = alphas
        for index in np.flatnonzero(gap_ends < _MIN_ALPHA_RATIO * gap_starts):
            exponents = np.arange(1, np.log(gap_ends[index] / gap_starts[index]) / np.log(_MIN_ALPHA_RATIO))
            all_alphas = np.append(all_alphas, gap_starts[index] * _MIN_ALPHA_RATIO**exponents)
        order = np.argsort(-all_alphas, kind="stable")
        settings = self._settings._replace(max_support_size=int(max_support_size))
        solutions = self._solve_batches(all_alphas[order], max_alpha, settings)
        for index, solution in zip(order, solutions, strict=True):
            if index < len(alphas):
                if solution.n_iter > settings.max_iter:
                    message = f"The solver did not reach tol={settings.tol:g} at alpha={solution.alpha:.3g}."
                    warnings.warn(
                        f"{message} Increase max_iter, tol or the penalty.", ConvergenceWarning, stacklevel=3
                    )
                yield solution

    def _solve_batches(self, alphas: Floats, max_alpha: float, settings: PathSettings) -> Iterator[Solution]:
        start = self._null_solution._replace(alpha=max_alpha)
        required = self._unpenalized
        start_gradients = end_gradients = self._null_gradients
        while len(alphas):
            features = self._screen_features(end_gradients, np.append(start.support, required))
            self._subproblem = self._create_subproblem(features)
            batch = self._subproblem.solve(start, alphas[:_BATCH_SIZE], settings)
            end_gradients = self.compute_abs_gradients(batch[-1])
            valid_count, violators = self._verify_batch(start, start_gradients, batch, end_gradients)
            yield from batch[:valid_count]
            # The screened set only grows until an alpha is solved, so the loop terminates.
            required = np.append(self._unpenalized if valid_count else features, violators[: len(features)])
            if valid_count:
                start = batch[valid_count - 1]
                start_gradients = end_gradients if start is batch[-1] else self.compute_abs_gradients(start)
                alphas = alphas[valid_count:]

    def _screen_features(self, abs_gradients: Floats, required: Ints) -> Ints:
        """Return the ``required`` features and those closest to becoming non-zero."""
        sample_count, feature_count = self._X.shape
        extra_count = max(_MIN_EXTRA_FEATURE_COUNT, feature_count // 32, BLOCK_SIZE // sample_count)
        count = min(2 * len(required) + min(extra_count, _MAX_EXTRA_FEATURE_COUNT), feature_count)
        is_screened = np.zeros(feature_count, bool)
        is_screened[required] = True
        is_screened[np.argpartition(abs_gradients * self._inverse_l1, -count)[-count:]] = True
        return np.flatnonzero(is_screened & self._is_varying)

    def _verify_batch(
        self, start: Solution, start_gradients: Floats, batch: list[Solution], end_gradients: Floats
    ) -> tuple[int, Ints]:
        """Return how many solutions are optimal over all features, and the next one's violators, worst first.

        The loss gradients lie near the line from the start's to the last one's. Along that line a feature's
        violation is convex, and off it the violation changes by at most the feature's norm times the distance.
        """
        X = self._X
        l1, _, scales = self.weights
        end = batch[-1]
        alphas = np.array([solution.alpha for solution in batch])
        loss_gradients = np.array([solution.loss_gradient for solution in batch])
        fractions = np.interp(alphas, [end.alpha, max(start.alpha, end.alpha)], [1, 0])
        deviations = np.multiply.outer(fractions, end.loss_gradient - start.loss_gradient)
        deviations += start.loss_gradient
        deviations -= loss_gradients
        bounds = np.maximum(start_gradients - start.alpha * l1, end_gradients - end.alpha * l1)
        bounds += np.sqrt(X.shape[0] * np.vecdot(deviations, deviations).max()) * scales
        del deviations  # With many samples it is large.
        bounds[end.features] = 0
        candidates = np.flatnonzero(bounds > 0)
        if not len(candidates):
            return len(batch), candidates
        rows = loss_gradients.reshape(-1, X.shape[0])
        if 8 * len(candidates) < len(l1):
            gradients = multiply_centered(X[:, candidates], rows)
        else:
            gradients = multiply_centered(X, rows)[:, candidates]
        gradients = np.abs(gradients).reshape(len(batch), -1, len(candidates)).max(axis=1)
        tolerances = np.outer([solution.tolerance for solution in batch], scales[candidates])
        is_violated = gradients > alphas[:, None] * l1[candidates] + tolerances
        if not is_violated.any():
            return len(batch), candidates[:0]
        valid_count = int(is_violated.any(axis=1).argmax())
        violators = candidates[is_violated[valid_count]]
        scores = gradients[valid_count, is_violated[valid_count]] * self._inverse_l1[violators]
        return valid_count, violators[np.argsort(-scores)]
