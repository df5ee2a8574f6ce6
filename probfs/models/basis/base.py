"""`Basis`: the map from features to the terms of a linear model."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np

from probfs.matrix.blocks import MAX_DENSE_SIZE
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats


class Basis(ABC):
    """A map from features to terms ``φ_j(x)``. It omits the constant term, which is the model's intercept.

    A subclass implements ``__call__``. The fields of an ``attrs.frozen`` subclass become nested parameters, as
    in ``basis__degree``. The built-in bases expand each feature separately, into adjacent columns.

    Examples
    --------
    >>> class AbsoluteBasis(Basis):
    ...     def __call__(self, X):
    ...         return np.hstack([X, abs(X)])
    >>> AbsoluteBasis()(np.array([[-2.0]]))
    array([[-2.,  2.]])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    __slots__ = ()

    #: The optional laws that `probfs.testing.suite` checks: "scale-invariant".
    laws: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def __call__(self, X: Floats) -> Floats:
        """Compute the terms of each sample, from that sample alone.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_terms)
        """

    def fit(self, X: Floats) -> Self:
        """Learn the parameters that depend on the training samples.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The training samples.

        Returns
        -------
        Basis
            A copy with the learned parameters, or this basis if it has none.
        """
        return self


def check_expansion(X: ArrayLike, terms_per_feature: int) -> Floats:
    """Return ``X`` as a float64 matrix, or raise an InputError if its terms would not fit in memory."""
    matrix = np.asarray(X, np.float64)
    if matrix.ndim != 2:
        raise InputError(
            f"X must be samples x features, not {matrix.shape}. For one feature pass x[:, None]."
        )
    if matrix.size * terms_per_feature > MAX_DENSE_SIZE:
        raise InputError(
            f"{terms_per_feature:,} terms for each of {matrix.size:,} values exceed the limit of "
            f"{MAX_DENSE_SIZE:,}. Select features first, or use fewer terms."
        )
    return matrix
