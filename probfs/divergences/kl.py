"""The Kullback-Leibler divergence."""

import attrs
import numpy as np

from probfs.distributions.distribution import convert_to_floats, sum_last_axis
from probfs.divergences.divergence import Divergence
from probfs.runtime.types import ArrayLike, Floats

_LN_2 = np.log(2)
# The lower bound on p / q - 1. It keeps the logarithm finite where p is zero, so that 0 log 0 = 0.
_MIN_RELATIVE_DIFFERENCE = np.nextafter(-1, 0)


@attrs.frozen
class KLDivergence(Divergence):
    """The Kullback-Leibler divergence ``Σ p log₂(p / q)``, in bits. It is infinite if ``q = 0 < p`` anywhere.

    References
    ----------
    Kullback and Leibler (1951), On information and sufficiency.

    Examples
    --------
    >>> print(KLDivergence()([1, 0], [0.5, 0.5]).round(6))
    1.0
    """

    laws = ("monotone",)

    @np.errstate(all="ignore")
    def __call__(self, p: ArrayLike, q: ArrayLike) -> Floats:
        p, q = convert_to_floats(p), convert_to_floats(q)
        difference = p - q
        log_ratio = np.log1p(np.fmax(difference / q, _MIN_RELATIVE_DIFFERENCE))
        # Subtracting p - q, which sums to zero, makes every term non-negative and avoids cancellation.
        return sum_last_axis(np.maximum(p * log_ratio - difference, 0.0)) / _LN_2
