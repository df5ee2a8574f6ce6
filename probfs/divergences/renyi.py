"""The Rényi divergence."""

import attrs
import numpy as np
from scipy.special import logsumexp

from probfs.distributions.distribution import convert_to_floats
from probfs.divergences.divergence import Divergence
from probfs.divergences.kl import KLDivergence
from probfs.runtime.types import ArrayLike, Floats
from probfs.runtime.validation import check_number


@attrs.frozen
class RenyiDivergence(Divergence):
    """The Rényi divergence ``log₂(Σ p^α q^(1 - α)) / (α - 1)``, in bits. At α = 1 it is `KLDivergence`.

    Parameters
    ----------
    alpha : float
        The order α, which must be positive. A higher order emphasises the outcomes with a large ``p / q``.

    References
    ----------
    Rényi (1961), On measures of entropy and information.

    Examples
    --------
    >>> print(RenyiDivergence(alpha=2)([1, 0], [0.25, 0.75]).round(6))
    2.0
    """

    laws = ("monotone",)

    alpha: float = 0.5

    def __attrs_post_init__(self) -> None:
        check_number("alpha", self.alpha, exclude_low=True)

    @np.errstate(divide="ignore", invalid="ignore")
    def __call__(self, p: ArrayLike, q: ArrayLike) -> Floats:
        if self.alpha == 1:
            return KLDivergence()(p, q)
        p, q = convert_to_floats(p), convert_to_floats(q)
        log_terms = np.where(p > 0, self.alpha * np.log(p) + (1 - self.alpha) * np.log(q), -np.inf)
        bits = logsumexp(log_terms, axis=-1) / ((self.alpha - 1) * np.log(2))
        # Rounding errors must not make the result negative, or non-zero at p = q.
        return np.maximum(bits, 0) * (p != q).any(axis=-1)
