"""The squared Hellinger distance."""

import attrs
import numpy as np

from probfs.distributions.distribution import convert_to_floats, sum_last_axis
from probfs.divergences.divergence import Divergence
from probfs.runtime.types import ArrayLike, Floats


@attrs.frozen
class HellingerDivergence(Divergence):
    """The squared Hellinger distance ``½ Σ (√p - √q)²``. It is symmetric and at most 1.

    References
    ----------
    Gibbs and Su (2002), On choosing and bounding probability metrics.

    Examples
    --------
    >>> print(HellingerDivergence()([1, 0], [0.25, 0.75]).round(6))
    0.5
    """

    laws = ("symmetric", "bounded", "monotone")

    def __call__(self, p: ArrayLike, q: ArrayLike) -> Floats:
        return sum_last_axis((np.sqrt(convert_to_floats(p)) - np.sqrt(convert_to_floats(q))) ** 2) / 2
