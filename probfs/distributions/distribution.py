"""The abstract `Distribution`, and array functions that its implementations share."""

from abc import ABC, abstractmethod
from functools import lru_cache

import numpy as np

from probfs.runtime.types import Array, ArrayLike, Floats, Seed

_get_cached_ones = lru_cache(np.ones)


class Distribution(ABC):
    """A probability distribution, or a batch with one distribution for each feature.

    A subclass implements `logpdf` and `sample`. The first axis indexes the samples.
    """

    __slots__ = ()

    @abstractmethod
    def logpdf(self, x: ArrayLike) -> Floats:
        """Compute the natural logarithm of the density or probability mass.

        Parameters
        ----------
        x : array-like of shape (n_samples, ...)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, ...)
            One value for each sample and each distribution in the batch.
        """

    @abstractmethod
    def sample(self, n: int, random_state: Seed = None) -> Array:
        """Draw random samples.

        Parameters
        ----------
        n : int
            The number of samples.
        random_state : int or numpy.random.Generator, optional
            The seed.

        Returns
        -------
        ndarray of shape (n, ...)
            Samples in the shape that `logpdf` accepts.
        """

    def pdf(self, x: ArrayLike) -> Floats:
        """Compute the density or probability mass.

        Parameters
        ----------
        x : array-like of shape (n_samples, ...)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, ...)
            The exponential of `logpdf`.
        """
        return np.exp(self.logpdf(x))


def convert_to_floats(values: ArrayLike) -> Floats:
    """Return ``values`` as a float64 array."""
    return np.asarray(values, np.float64)


def sum_last_axis(terms: Floats) -> Floats:
    """Sum over the last axis. On a short axis, a matrix product is several times faster than ``sum``."""
    return terms @ _get_cached_ones(terms.shape[-1])
