"""The ridge penalty."""

import attrs

from probfs.solvers.penalties.lq import LqPenalty


@attrs.frozen
class RidgePenalty(LqPenalty):
    """``(λ / 2) w²``.

    Parameters
    ----------
    strength : float
        λ, which is the alpha of scikit-learn's Ridge.

    Examples
    --------
    >>> import numpy as np
    >>> RidgePenalty(strength=2)(np.array([-2.0, 3.0]))
    array([4., 9.])

    References
    ----------
    Hoerl and Kennard (1970). Ridge regression: biased estimation for nonorthogonal problems.
    """

    laws = ("convex",)

    q: float = attrs.field(default=2, init=False, repr=False)
