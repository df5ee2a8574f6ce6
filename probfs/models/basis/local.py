"""The base class of the bases that translate one function to several centres."""

from abc import abstractmethod
from typing import Self

import attrs
import numpy as np

from probfs.models.basis.base import Basis, check_expansion
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats
from probfs.runtime.validation import check_count, check_number


@attrs.frozen(eq=False)
class LocalBasis(Basis):
    """The term ``profile((x - μ_j) / s)`` for each feature and centre. A subclass implements `profile`.

    Parameters
    ----------
    centers : int, or array-like of shape (n_centers,) or (n_features, n_centers)
        The centres μ_j, or how many `fit` spaces evenly over the range of each feature.
    width : float or array-like of shape (n_features,), optional
        The scale s. By default `fit` uses the mean spacing of the centres.

    Examples
    --------
    >>> class TriangleBasis(LocalBasis):
    ...     def profile(self, z):
    ...         return np.maximum(1 - abs(z), 0)
    >>> TriangleBasis(centers=[0, 1], width=1)([[0.25]])
    array([[0.75, 0.25]])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    centers: ArrayLike = 5
    width: ArrayLike = None

    def __attrs_post_init__(self) -> None:
        centers = np.asarray(self.centers)
        if centers.ndim == 0:
            check_count("centers, unless a list,", self.centers, 2)
        elif not (centers.size and centers.dtype.kind in "fiu" and np.isfinite(centers).all()):
            raise InputError(f"centers must be a count or a list of finite numbers, not {self.centers!r}.")
        if self.width is not None:
            for width in np.unique(self.width).tolist():
                check_number("width", width, exclude_low=True)

    @abstractmethod
    def profile(self, z: Floats) -> Floats:
        """Evaluate the basis function.

        Parameters
        ----------
        z : ndarray
            The signed distances from the centre, in widths.

        Returns
        -------
        ndarray of the same shape
        """

    def fit(self, X: ArrayLike) -> Self:
        centers = self.centers
        if np.ndim(centers) == 0:
            X = check_expansion(X, centers)
            centers = np.linspace(X.min(axis=0), X.max(axis=0), centers, axis=-1)
        if self.width is not None:
            return attrs.evolve(self, centers=centers)
        spacings = np.ptp(centers, axis=-1) / max(np.shape(centers)[-1] - 1, 1)
        # If the spacing is zero, as with one centre, the standard deviation is the only available scale.
        deviations = np.where(np.ptp(X, axis=0) > 0, np.std(X, axis=0), 1)
        # Centres of the wrong shape are reported by __call__.
        width = (
            np.where(spacings > 0, spacings, deviations) if np.size(spacings) in (1, len(deviations)) else 1.0
        )
        return attrs.evolve(self, centers=centers, width=width)

    def __call__(self, X: ArrayLike) -> Floats:
        if np.ndim(self.centers) == 0 or self.width is None:
            raise InputError("The centers or width of this basis are not fitted. Call basis.fit(X)(X).")
        centers = np.asarray(self.centers, np.float64)
        width = np.asarray(self.width, np.float64)
        matrix = check_expansion(X, centers.shape[-1])
        if not {centers.shape[:-1], width.shape} <= {(), matrix.shape[1:]}:
            raise InputError(
                f"X has {matrix.shape[1]} features, but centers has shape {centers.shape} and width "
                f"{width.shape}. Pass a row of centres and a width for each feature, or one for all."
            )
        return self.profile((matrix[..., None] - centers) / width[..., None]).reshape(len(matrix), -1)
