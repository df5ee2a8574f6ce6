"""The polynomial basis."""

import attrs
import numpy as np

from probfs.models.basis.base import Basis, check_expansion
from probfs.runtime.types import ArrayLike, Floats
from probfs.runtime.validation import check_count


@attrs.frozen
class PolynomialBasis(Basis):
    """``x, x², ..., x^degree`` of each feature, without products of different features.

    Parameters
    ----------
    degree : int
        The highest power.

    Examples
    --------
    >>> PolynomialBasis(3)([[2]])
    array([[2., 4., 8.]])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    degree: int = 3

    def __attrs_post_init__(self) -> None:
        check_count("degree", self.degree)

    def __call__(self, X: ArrayLike) -> Floats:
        matrix = check_expansion(X, self.degree)
        return (matrix[..., None] ** np.arange(1, self.degree + 1)).reshape(len(matrix), -1)
