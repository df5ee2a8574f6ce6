"""The total variation distance."""

import attrs

from probfs.distributions.distribution import convert_to_floats, sum_last_axis
from probfs.divergences.divergence import Divergence
from probfs.runtime.types import ArrayLike, Floats


@attrs.frozen
class TotalVariation(Divergence):
    """The total variation distance ``½ Σ |p - q|``. It is symmetric and at most 1.

    References
    ----------
    Gibbs and Su (2002), On choosing and bounding probability metrics.

    Examples
    --------
    >>> print(TotalVariation()([1, 0], [0.25, 0.75]))
    0.75
    """

    laws = ("symmetric", "bounded", "monotone")

    def __call__(self, p: ArrayLike, q: ArrayLike) -> Floats:
        return sum_last_axis(abs(convert_to_floats(p) - convert_to_floats(q))) / 2
