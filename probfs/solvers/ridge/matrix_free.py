"""Newton steps that only multiply by the matrix, and so accept any size and storage."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from probfs.matrix.blocks import MAX_DENSE_SIZE
from probfs.matrix.moments import Moments
from probfs.matrix.products import multiply_rows
from probfs.runtime.types import Floats, StoredMatrix
from probfs.solvers.gram import MAX_GRAM_ORDER
from probfs.solvers.losses.base import LossEvaluation, multiply_hessian
from probfs.solvers.ridge.dense import build_centered_design, compute_dense_step

_CG_TOLERANCE = 0.1
_MIN_CG_ITERATIONS = 75
_MAX_CG_ITERATIONS = 1000
# With a larger ratio between curvatures, small steps in one feature would look like convergence in all.
_MAX_CURVATURE_RATIO = 30
# A truncated Hessian omits the samples whose curvature is below this fraction of the mean.
_MIN_RELATIVE_CURVATURE = 0.1
# Later steps use all samples, since the omitted ones may be what delays convergence.
_MAX_TRUNCATED_STEP_COUNT = 12


class ImplicitDesign:
    """A constant term followed by the centred features of ``X``, for the steps of one fit."""

    def __init__(self, X: StoredMatrix) -> None:
        self._X = X
        self.moments = Moments.from_matrix(X)
        self._can_copy = X.shape[1] <= MAX_GRAM_ORDER and X.shape[0] * X.shape[1] <= MAX_DENSE_SIZE
        self._dense_design: Floats | None = None
        self._step_count = 0

    def multiply(self, coefs: Floats) -> Floats:
        """Return the linear predictor of ``coefs``, which has shape (n_outputs, n_terms)."""
        return self._multiply_samples(self._X, coefs)

    def compute_step(self, l2: Floats, coefs: Floats, evaluation: LossEvaluation) -> tuple[Floats, float]:
        """Return the Newton step and decrement, by conjugate gradients with a diagonal preconditioner.

        If that converges slowly and ``X`` is small enough to copy, this and all later steps are dense.
        """
        if self._dense_design is not None:
            return compute_dense_step(self._dense_design, l2, coefs, evaluation)
        self._step_count += 1
        curvatures = evaluation.curvature
        if len(evaluation.coupling):
            curvatures = curvatures * (1 - evaluation.coupling)
        scales = self._estimate_diagonal(l2, float(curvatures.mean())) ** -0.5
        gradient = (scales * (self._multiply_transposed(self._X, evaluation.gradient) + l2 * coefs)).ravel()
        samples, sample_evaluation = self._truncate_hessian(evaluation, curvatures.sum(axis=0))

        def multiply_scaled_hessian(vector: Floats) -> Floats:
            direction = scales * vector.reshape(coefs.shape)
            gradient_change = multiply_hessian(sample_evaluation, self._multiply_samples(samples, direction))
            return scales * (self._multiply_transposed(samples, gradient_change) + l2 * direction)

        hessian = LinearOperator((coefs.size, coefs.size), multiply_scaled_hessian, dtype=np.float64)
        # A dense step costs about one iteration for every four terms.
        max_iter = max(_MIN_CG_ITERATIONS, len(l2) // 4) if self._can_copy else _MAX_CG_ITERATIONS
        step, status = cg(hessian, gradient, rtol=_CG_TOLERANCE, maxiter=max_iter)
        if status and self._can_copy:
            self._dense_design, _ = build_centered_design(self._X)
            return self.compute_step(l2, coefs, evaluation)
        return scales * step.reshape(coefs.shape), float(gradient @ step)

    def _multiply_samples(self, samples: StoredMatrix, coefs: Floats) -> Floats:
        intercepts = coefs[:, :1] - coefs[:, 1:] @ self.moments.mean[:, None]
        return np.add(multiply_rows(samples.T, coefs[:, 1:]), intercepts, order="C")

    def _multiply_transposed(self, samples: StoredMatrix, loss_gradient: Floats) -> Floats:
        """Return the gradient in the coefficients, given the gradient in the linear predictor of ``samples``."""
        sums = loss_gradient.sum(axis=1, keepdims=True)
        feature_gradient = multiply_rows(samples, loss_gradient) - sums * self.moments.mean
        return np.hstack([sums, feature_gradient * (self.moments.total > 0)])

    def _estimate_diagonal(self, l2: Floats, mean_curvature: float) -> Floats:
        diagonal: Floats = mean_curvature * np.append(self._X.shape[0], self.moments.total) + l2
        if self._X.shape[0] > self._X.shape[1]:
            return diagonal
        # Unequal scales move the iterates out of the span of the samples, so only outliers are rescaled.
        medians = np.full_like(diagonal, np.median(diagonal))
        return np.clip(medians, diagonal / _MAX_CURVATURE_RATIO, diagonal * _MAX_CURVATURE_RATIO)

    def _truncate_hessian(
        self, evaluation: LossEvaluation, curvatures: Floats
    ) -> tuple[StoredMatrix, LossEvaluation]:
        """Return the samples that dominate the Hessian and their derivatives, or all if that saves little.

        Omitting samples can only increase the decrement, so the stopping test stays valid.
        """
        sample_count, feature_count = self._X.shape
        rows = np.flatnonzero(curvatures > _MIN_RELATIVE_CURVATURE * curvatures.mean())
        is_allowed = self._can_copy and self._step_count <= _MAX_TRUNCATED_STEP_COUNT
        if not (is_allowed and 2 * feature_count <= len(rows) <= sample_count // 3):
            return self._X, evaluation
        derivatives = (values.take(rows, axis=1) if len(values) else values for values in evaluation[1:])
        return self._X[rows], LossEvaluation(evaluation.value, *derivatives)
