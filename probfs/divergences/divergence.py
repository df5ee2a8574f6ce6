"""The abstract `Divergence`."""

from abc import ABC, abstractmethod
from typing import ClassVar

from probfs.runtime.types import ArrayLike, Floats


class Divergence(ABC):
    """A non-negative measure of the difference between two categorical distributions.

    A subclass implements ``__call__``, and is then accepted by every filter with a ``divergence`` parameter.
    The fields of an ``attrs.frozen`` subclass become nested parameters, such as ``divergence__alpha``.
    """

    __slots__ = ()

    #: The optional laws that `probfs.testing.suite` checks: "symmetric", "bounded", "monotone".
    laws: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def __call__(self, p: ArrayLike, q: ArrayLike) -> Floats:
        """Compute ``D(p ‖ q)`` along the last axis.

        Parameters
        ----------
        p, q : array-like of shape (..., n_outcomes)
            Probability vectors, which may contain zeros. A filter passes a ``q`` that is zero only where ``p`` is.

        Returns
        -------
        ndarray of shape (...)
            Non-negative values, which are zero where ``p`` equals ``q``.
        """
