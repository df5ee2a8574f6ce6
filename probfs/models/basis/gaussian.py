"""The Gaussian radial basis."""

import numpy as np

from probfs.models.basis.local import LocalBasis
from probfs.runtime.types import Floats


class GaussianBasis(LocalBasis):
    """``exp(-(x - μ_j)² / 2s²)`` for each feature and centre.

    Parameters
    ----------
    centers : int, or array-like of shape (n_centers,) or (n_features, n_centers)
        The centres μ_j, or how many `fit` spaces evenly over the range of each feature.
    width : float or array-like of shape (n_features,), optional
        The scale s. By default `fit` uses the mean spacing of the centres.

    Examples
    --------
    >>> GaussianBasis(centers=[0, 1], width=1)([[0]]).round(3)
    array([[1.   , 0.607]])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    __slots__ = ()

    def profile(self, z: Floats) -> Floats:
        return np.exp(-(z**2) / 2)
