"""The Jensen-Shannon divergence."""

import attrs

from probfs.distributions.distribution import convert_to_floats
from probfs.divergences.divergence import Divergence
from probfs.divergences.kl import KLDivergence
from probfs.runtime.types import ArrayLike, Floats


@attrs.frozen
class JensenShannonDivergence(Divergence):
    """``½ KL(p ‖ m) + ½ KL(q ‖ m)`` with ``m = (p + q) / 2``, in bits. It is symmetric and at most 1.

    References
    ----------
    Lin (1991), Divergence measures based on the Shannon entropy.

    Examples
    --------
    >>> print(JensenShannonDivergence()([1, 0], [0, 1]).round(6))
    1.0
    """

    laws = ("symmetric", "bounded", "monotone")

    def __call__(self, p: ArrayLike, q: ArrayLike) -> Floats:
        p, q = convert_to_floats(p), convert_to_floats(q)
        # (p + q) / 2 could underflow to zero, so this uses KL(p ‖ m) = KL(2 p ‖ 2 m) / 2.
        return (KLDivergence()(2 * p, p + q) + KLDivergence()(2 * q, p + q)) / 4
