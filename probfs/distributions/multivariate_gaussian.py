"""The multivariate Gaussian distribution."""

from typing import Literal, Self, TypeAlias

import attrs
import numpy as np

from probfs.distributions.covariance import Covariance, convert_to_covariance
from probfs.distributions.distribution import Distribution, convert_to_floats
from probfs.matrix.blocks import to_dense
from probfs.matrix.validation import check_matrix
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats, Seed
from probfs.runtime.validation import check_number

Shrinkage: TypeAlias = float | Literal["auto"]


def check_shrinkage(shrinkage: Shrinkage) -> float | None:
    """Return ``shrinkage`` as a number from 0 to 1, or None for "auto"."""
    return None if shrinkage == "auto" else check_number("shrinkage, unless 'auto',", shrinkage, 0, 1)


@attrs.frozen(eq=False)
class MultivariateGaussian(Distribution):
    """The Gaussian distribution ``N(mean, covariance)``. Samples have shape (n_samples, ..., d).

    Parameters
    ----------
    mean : array-like of shape (..., d)
        The mean. The leading axes are batch axes, such as one for candidate panels.
    covariance : array-like of shape (..., d, d)
        A symmetric positive definite matrix.

    References
    ----------
    Schäfer and Strimmer (2005), A shrinkage approach to large-scale covariance matrix estimation and
    implications for functional genomics.

    Examples
    --------
    >>> gaussian = MultivariateGaussian([0, 0], [[4, 0], [0, 1]])
    >>> gaussian.squared_distance([[2, 0], [0, 2]]).round(6).tolist()
    [1.0, 4.0]
    """

    mean: Floats = attrs.field(converter=convert_to_floats)
    covariance: Covariance = attrs.field(converter=convert_to_covariance)

    def __attrs_post_init__(self) -> None:
        if self.mean.shape[-1:] != self.covariance.scales.shape[-1:] or not np.isfinite(self.mean).all():
            raise InputError("mean must have one finite value for each row of covariance.")

    @classmethod
    def fit(cls, X: ArrayLike, shrinkage: Shrinkage = "auto") -> Self:
        """Estimate the mean and the covariance, with correlations shrunk toward zero.

        Parameters
        ----------
        X : array-like of shape (n_samples, d)
            The samples. No feature may be constant.
        shrinkage : float or "auto"
            The correlations are multiplied by ``1 - shrinkage``. 0 gives the maximum-likelihood estimate, and
            "auto" estimates the value from ``X``.

        Returns
        -------
        MultivariateGaussian
        """
        X = to_dense(check_matrix(X))
        is_constant = np.ptp(X, axis=0) == 0
        if is_constant.any():
            raise InputError(f"Feature {is_constant.argmax()} is constant and has no density. Drop it.")
        mean = X.mean(axis=0)
        return cls(mean, Covariance.estimate(X - mean, X.var(axis=0), check_shrinkage(shrinkage)))

    def squared_distance(self, x: ArrayLike) -> Floats:
        """Compute the squared Mahalanobis distance from the mean.

        Parameters
        ----------
        x : array-like of shape (n_samples, ..., d)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, ...)
        """
        offsets = to_dense(x) - self.mean
        if offsets.ndim == self.mean.ndim:
            return self.squared_distance(convert_to_floats(x)[None])[0]
        return np.moveaxis(self.covariance.compute_squared_distances(np.moveaxis(offsets, 0, -2)), -1, 0)

    def logpdf(self, x: ArrayLike) -> Floats:
        d = self.mean.shape[-1]
        log_determinant = self.covariance.compute_log_determinant()
        return -(self.squared_distance(x) + log_determinant + d * np.log(2 * np.pi)) / 2

    def sample(self, n: int, random_state: Seed = None) -> Floats:
        *batch_shape, d = np.broadcast_shapes(self.mean.shape, self.covariance.scales.shape)
        white_noise = np.random.default_rng(random_state).standard_normal((*batch_shape, n, d))
        correlated_noise = self.covariance.multiply_by_power(white_noise, 0.5)
        return self.mean + self.covariance.scales * np.moveaxis(correlated_noise, -2, 0)
