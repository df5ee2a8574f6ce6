"""The polynomial kernel."""

from typing import final

import attrs
import numpy as np

from probfs.kernels.kernel import Kernel, compute_additive_removal_costs
from probfs.runtime.types import ArrayLike, Floats
from probfs.runtime.validation import check_count, check_number


@final
@attrs.frozen
class PolynomialKernel(Kernel):
    """``(x'z + offset) ** degree``.

    Parameters
    ----------
    degree : int
        The maximum degree of the monomials.
    offset : float
        At zero, only the monomials of exactly ``degree`` contribute.

    References
    ----------
    Boser, Guyon and Vapnik (1992).

    Examples
    --------
    >>> from probfs import PolynomialKernel
    >>> PolynomialKernel(degree=2)([[1, 2]], [[3, 4]]).tolist()
    [[144.0]]
    """

    degree: int = 2
    offset: float = 1.0

    def __attrs_post_init__(self) -> None:
        check_count("degree", self.degree)
        check_number("offset", self.offset)

    def __call__(self, A: ArrayLike, B: ArrayLike) -> Floats:
        return (np.asarray(A, float) @ np.asarray(B, float).T + self.offset) ** self.degree

    def removal_costs(self, X: Floats, coefs: Floats) -> Floats:
        return compute_additive_removal_costs(
            X, coefs, np.multiply, lambda s: (s + self.offset) ** self.degree
        )
