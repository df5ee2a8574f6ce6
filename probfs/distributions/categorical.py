"""The categorical distribution."""

from typing import Any

import attrs
import numpy as np

from probfs.distributions.distribution import Distribution, convert_to_floats
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats, Ints, Seed


@attrs.frozen(eq=False)
class Categorical(Distribution):
    """A distribution over the outcomes 0, 1, ..., n_outcomes - 1. Any other value has probability zero.

    ``numpy.asarray`` returns ``probs``, so a `Divergence` accepts an instance directly.

    Parameters
    ----------
    probs : array-like of shape (..., n_outcomes)
        Non-negative values that sum to one along the last axis. The leading axes are batch axes.

    References
    ----------
    Bishop (2006), Pattern Recognition and Machine Learning.

    Examples
    --------
    >>> Categorical([0.25, 0.75]).pdf([0, 1, 2]).round(2).tolist()
    [0.25, 0.75, 0.0]
    """

    probs: Floats = attrs.field(converter=convert_to_floats)

    def __attrs_post_init__(self) -> None:
        if not (self.probs.ndim and (self.probs >= 0).all() and (abs(self.probs.sum(-1) - 1) < 1e-6).all()):
            raise InputError("Probabilities must be non-negative and sum to one along their last axis.")

    def logpdf(self, x: ArrayLike) -> Floats:
        one_hot = np.asarray(x)[..., None] == np.arange(self.probs.shape[-1])
        with np.errstate(divide="ignore"):
            return np.log((one_hot * self.probs).sum(axis=-1))

    def sample(self, n: int, random_state: Seed = None) -> Ints:
        uniform = np.random.default_rng(random_state).random((n, *self.probs.shape[:-1], 1))
        cdf = self.probs.cumsum(axis=-1)
        return (uniform * cdf[..., -1:] >= cdf[..., :-1]).sum(axis=-1)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.probs, dtype, copy=copy)
