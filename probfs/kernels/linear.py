"""The linear kernel."""

from typing import final

import attrs
import numpy as np

from probfs.kernels.kernel import Kernel
from probfs.runtime.types import ArrayLike, Floats


@final
@attrs.frozen
class LinearKernel(Kernel):
    """The inner product ``x'z``. The removal cost of a feature with weight w is ``½ w²``.

    References
    ----------
    Cortes and Vapnik (1995). Support-vector networks.

    Examples
    --------
    >>> from probfs import LinearKernel
    >>> LinearKernel()([[1, 2]], [[3, 4]]).tolist()
    [[11.0]]
    """

    def __call__(self, A: ArrayLike, B: ArrayLike) -> Floats:
        return np.asarray(A, float) @ np.asarray(B, float).T

    def removal_costs(self, X: Floats, coefs: Floats) -> Floats:
        return ((coefs @ X) ** 2).sum(axis=0) / 2
