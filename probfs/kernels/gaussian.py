"""The Gaussian kernel."""

from typing import final

import attrs
import numpy as np

from probfs.kernels.kernel import Kernel, compute_additive_removal_costs
from probfs.runtime.types import ArrayLike, Floats
from probfs.runtime.validation import check_number


@final
@attrs.frozen
class GaussianKernel(Kernel):
    """``exp(-‖x - z‖² / 2σ²)``. The removal cost of a feature is computed at a fixed σ.

    Parameters
    ----------
    sigma : float, optional
        The bandwidth. By default ``2σ²`` is the number of features, which suits standardised values.

    References
    ----------
    Boser, Guyon and Vapnik (1992).

    Examples
    --------
    >>> from probfs import GaussianKernel
    >>> GaussianKernel(sigma=1)([[0]], [[0], [1]]).round(3).tolist()
    [[1.0, 0.607]]
    """

    laws = ("bounded", "shift-invariant")

    sigma: float | None = None

    def __attrs_post_init__(self) -> None:
        if self.sigma is not None:
            check_number("sigma", self.sigma, exclude_low=True)

    def __call__(self, A: ArrayLike, B: ArrayLike) -> Floats:
        is_symmetric = A is B
        B = np.asarray(B, float)
        origin = B[0] if len(B) else 0  # An origin among the rows prevents cancellation in the squares.
        B = B - origin
        A = B if is_symmetric else np.asarray(A, float) - origin  # BLAS computes B @ B.T in half the time.
        values = A @ B.T
        values -= np.vecdot(A, A)[:, None] / 2
        values -= np.vecdot(B, B) / 2
        values *= 2 * self._compute_gamma(A.shape[1])
        return np.exp(np.minimum(values, 0, out=values), out=values)

    def removal_costs(self, X: Floats, coefs: Floats) -> Floats:
        gamma = self._compute_gamma(X.shape[1])
        return compute_additive_removal_costs(
            X, coefs, lambda x, z: (x - z) ** 2, lambda s: np.exp(-gamma * s)
        )

    def _compute_gamma(self, n_features: int) -> float:
        return 1 / (n_features if self.sigma is None else 2 * self.sigma**2)
