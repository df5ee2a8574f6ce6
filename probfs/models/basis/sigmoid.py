"""The logistic sigmoid basis."""

from scipy.special import expit

from probfs.models.basis.local import LocalBasis
from probfs.runtime.types import Floats


class SigmoidBasis(LocalBasis):
    """``1 / (1 + exp(-(x - μ_j) / s))`` for each feature and centre.

    Parameters
    ----------
    centers : int, or array-like of shape (n_centers,) or (n_features, n_centers)
        The centres μ_j, or how many `fit` spaces evenly over the range of each feature.
    width : float or array-like of shape (n_features,), optional
        The scale s. By default `fit` uses the mean spacing of the centres.

    Examples
    --------
    >>> SigmoidBasis(centers=[0, 1], width=1)([[0]]).round(3)
    array([[0.5  , 0.269]])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    __slots__ = ()

    def profile(self, z: Floats) -> Floats:
        return expit(z)
