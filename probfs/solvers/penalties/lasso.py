"""The lasso penalty."""

import attrs

from probfs.solvers.penalties.lq import LqPenalty


@attrs.frozen
class LassoPenalty(LqPenalty):
    """``(λ / 2) |w|``.

    Parameters
    ----------
    strength : float
        λ, which is ``2 × n_samples`` times the alpha of scikit-learn's Lasso.

    Examples
    --------
    >>> import numpy as np
    >>> LassoPenalty(strength=2)(np.array([-2.0, 3.0]))
    array([2., 3.])

    References
    ----------
    Tibshirani (1996).
    """

    laws = ("convex",)

    q: float = attrs.field(default=1, init=False, repr=False)
