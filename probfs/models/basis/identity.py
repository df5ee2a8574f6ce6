"""The basis of plain linear regression."""

import attrs
import numpy as np

from probfs.models.basis.base import Basis
from probfs.runtime.types import ArrayLike, Floats


@attrs.frozen
class IdentityBasis(Basis):
    """The features, unchanged.

    Examples
    --------
    >>> IdentityBasis()([[1, 2]])
    array([[1., 2.]])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    def __call__(self, X: ArrayLike) -> Floats:
        return np.asarray(X, np.float64)
