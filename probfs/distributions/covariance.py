"""A low-rank representation of a covariance matrix, which stays small when features outnumber samples."""

from typing import Any, Self

import attrs
import numpy as np

from probfs.distributions.distribution import convert_to_floats
from probfs.matrix.blocks import BLOCK_SIZE, split_range
from probfs.matrix.moments import divide_safely
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats

# A smaller eigenvalue of a correlation matrix is treated as zero.
_MIN_EIGENVALUE = 1e-11
# The estimated shrinkage can be zero although the sample correlation matrix is singular.
_MIN_SHRINKAGE = 1e-3


@attrs.frozen(eq=False)
class Covariance:
    """``Σ = diag(scales) R diag(scales)``, where the correlation matrix R is stored as an eigendecomposition.

    The leading axes are batch axes. ``numpy.asarray`` returns the dense matrix.

    Parameters
    ----------
    scales : ndarray of shape (..., d)
        The scale of each feature.
    axes : ndarray of shape (..., d, rank)
        Eigenvectors of R, as orthonormal or zero columns.
    spectrum : ndarray of shape (..., rank)
        The eigenvalues for ``axes``.
    complement_eigenvalue : ndarray of shape (..., 1)
        The eigenvalue of R on the orthogonal complement of ``axes``.
    """

    scales: Floats
    axes: Floats
    spectrum: Floats
    complement_eigenvalue: Floats

    def __attrs_post_init__(self) -> None:
        eigenvalues = self.spectrum, self.complement_eigenvalue
        if not all((values > _MIN_EIGENVALUE).all() for values in eigenvalues):
            raise InputError(
                "The covariance is singular or not positive definite, as when features are duplicated or "
                "outnumber the samples of a class. Estimate it with shrinkage='auto'."
            )

    @classmethod
    def from_variances(cls, variances: Floats) -> Self:
        """Create the diagonal covariance with ``variances`` of shape (..., d)."""
        axes = np.empty((*variances.shape, 0))
        return cls(np.sqrt(variances), axes, variances[..., :0], np.ones_like(variances[..., :1]))

    @classmethod
    def estimate(cls, residuals: Floats, variances: Floats, shrinkage: float | None = None) -> Self:
        """Combine ``variances`` (..., d) with the shrunk correlations of centred ``residuals`` (..., n, d).

        The correlations are multiplied by ``1 - shrinkage``. If ``shrinkage`` is None, it is estimated as the
        sum of their sampling variances divided by their sum of squares (Schäfer and Strimmer 2005).
        """
        if shrinkage == 1:
            return cls.from_variances(variances)
        n, d = residuals.shape[-2:]
        norms = np.sqrt(np.einsum("...nd,...nd->...d", residuals, residuals))
        is_varying = norms > 0
        inverse_norms = divide_safely(is_varying, norms)
        gram, fourth_moment = _compute_normalized_moments(residuals, inverse_norms)
        if d <= n:
            # A constant feature is treated as independent of the others.
            spectrum, axes = np.linalg.eigh(gram + np.eye(d) * ~is_varying[..., None])
        else:
            spectrum, vectors = np.linalg.eigh(gram)
            spectrum = np.where(spectrum > _MIN_EIGENVALUE * d, spectrum, 0)
            axes = residuals.mT @ (vectors * divide_safely(spectrum > 0, np.sqrt(spectrum))[..., None, :])
            axes *= inverse_norms[..., None]
        if shrinkage is None:
            off_diagonal_squares = (spectrum**2).sum(-1) - (d if d <= n else is_varying.sum(-1))
            intensity = _estimate_shrinkage(off_diagonal_squares, fourth_moment, n)[..., None]
        else:
            intensity = np.full((*spectrum.shape[:-1], 1), shrinkage)
        complement_eigenvalue = intensity if d > n else np.ones_like(intensity)
        # A constant feature lies in the orthogonal complement, so its scale must cancel that eigenvalue.
        scales = np.sqrt(divide_safely(variances, np.where(is_varying, 1, complement_eigenvalue)))
        return cls(scales, axes, (1 - intensity) * spectrum + intensity, complement_eigenvalue)

    def multiply_by_power(self, z: Floats, exponent: float) -> Floats:
        """Return ``z R^exponent`` for row vectors ``z`` of shape (..., n, d)."""
        complement_power = self.complement_eigenvalue[..., None, :] ** exponent
        coefficients = z @ self.axes * (self.spectrum[..., None, :] ** exponent - complement_power)
        return complement_power * z + coefficients @ self.axes.mT

    def solve(self, x: Floats) -> Floats:
        """Return ``x Σ⁻¹`` for row vectors ``x`` of shape (..., n, d)."""
        scales = self.scales[..., None, :]
        return self.multiply_by_power(x / scales, -1) / scales

    def compute_squared_distances(self, x: Floats) -> Floats:
        """Return ``x Σ⁻¹ x'``, of shape (..., n), for row vectors ``x`` of shape (..., n, d)."""
        z = x * (1 / self.scales[..., None, :])
        squared_projections = z @ self.axes
        squared_projections *= squared_projections
        corrections = squared_projections @ (1 / self.spectrum - 1 / self.complement_eigenvalue)[..., None]
        return np.einsum("...nd,...nd->...n", z, z) / self.complement_eigenvalue + corrections[..., 0]

    def compute_log_determinant(self) -> Floats:
        """Return ``log |Σ|``, with the shape of the batch."""
        d, rank = self.axes.shape[-2:]
        complement_term = (d - rank) * np.log(self.complement_eigenvalue[..., 0])
        return 2 * np.log(self.scales).sum(-1) + np.log(self.spectrum).sum(-1) + complement_term

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        scales = self.scales[..., None, :]
        return np.asarray(scales.mT * self.multiply_by_power(np.eye(scales.shape[-1]), 1) * scales, dtype)


def convert_to_covariance(matrix: ArrayLike) -> Covariance:
    """Decompose a symmetric positive definite ``matrix`` of shape (..., d, d), unless it is a `Covariance`."""
    if isinstance(matrix, Covariance):
        return matrix
    matrix = convert_to_floats(matrix)
    is_square = matrix.ndim >= 2 and matrix.shape[-1] == matrix.shape[-2]
    if not (is_square and np.isfinite(matrix).all() and (matrix.diagonal(0, -2, -1) > 0).all()):
        raise InputError("covariance must be a finite square matrix with a positive diagonal.")
    scales = np.sqrt(matrix.diagonal(0, -2, -1))
    correlations = matrix / scales[..., :, None] / scales[..., None, :]
    if not np.allclose(correlations, correlations.mT):
        raise InputError("covariance must be symmetric.")
    spectrum, axes = np.linalg.eigh(correlations)
    return Covariance(scales, axes, spectrum, np.ones_like(scales[..., :1]))


def _estimate_shrinkage(off_diagonal_squares: Floats, fourth_moment: Floats, n_samples: int) -> Floats:
    """Return the shrinkage intensity, given the sum of the squared off-diagonal correlations."""
    sampling_variance = (n_samples * fourth_moment - off_diagonal_squares) / max(n_samples - 1, 1)
    ratio = sampling_variance / np.maximum(off_diagonal_squares, _MIN_EIGENVALUE)
    # With two samples every correlation is ±1, which is uninformative.
    is_estimable = (off_diagonal_squares > _MIN_EIGENVALUE) & (n_samples > 2)
    return np.where(is_estimable, np.clip(ratio, _MIN_SHRINKAGE, 1), 1)


def _compute_normalized_moments(residuals: Floats, inverse_norms: Floats) -> tuple[Floats, Floats]:
    """For ``U = residuals * inverse_norms``, return the smaller of U'U and UU', and ``Σₙ Σ_{i≠j} u²ₙᵢ u²ₙⱼ``."""
    *batch_shape, n, d = residuals.shape
    gram_size = min(n, d)
    gram = np.zeros((*batch_shape, gram_size, gram_size))
    squared_row_norms = np.zeros((*batch_shape, n))
    fourth_power_sum = np.zeros(batch_shape)
    for span in split_range(max(n, d), max(BLOCK_SIZE // gram_size, 2 * gram_size)):
        rows, columns = (span, slice(None)) if d <= n else (slice(None), span)
        block = residuals[..., rows, columns] * inverse_norms[..., None, columns]
        gram += block.mT @ block if d <= n else block @ block.mT
        block *= block
        squared_row_norms[..., rows] += np.einsum("...nd->...n", block)
        fourth_power_sum += np.einsum("...nd,...nd->...", block, block)
    return gram, np.vecdot(squared_row_norms, squared_row_norms) - fourth_power_sum
