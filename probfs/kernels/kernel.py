"""The abstract `Kernel`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats

# The default `Kernel.removal_costs` evaluates the kernel once for each feature, so it takes quadratic time.
_MAX_FEATURE_COUNT = 5000


class Kernel(ABC):
    """A similarity between vectors that is an inner product in some space.

    A subclass implements ``__call__``, and is then accepted by every ``kernel`` parameter. If it is declared with
    ``attrs.frozen``, its fields are nested parameters, such as ``kernel__sigma``.

    Examples
    --------
    >>> import numpy as np
    >>> import probfs
    >>> class IntersectionKernel(probfs.Kernel):
    ...     def __call__(self, A, B):
    ...         return np.minimum(A[:, None], B).sum(axis=2)
    >>> classifier = probfs.SupportVectorClassifier(kernel=IntersectionKernel())
    >>> classifier.fit([[1], [2], [5], [6]], [0, 0, 1, 1]).predict([[7]]).tolist()
    [1]
    """

    __slots__ = ()

    #: The optional laws that `probfs.testing.suite` checks: "bounded", "shift-invariant".
    laws: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def __call__(self, A: Floats, B: Floats) -> Floats:
        """Evaluate the symmetric function ``k(a, b)`` for all pairs of rows.

        Parameters
        ----------
        A : ndarray of shape (n_a, n_features)
            The first vectors.
        B : ndarray of shape (n_b, n_features)
            The second vectors.

        Returns
        -------
        ndarray of shape (n_a, n_b)
        """

    def removal_costs(self, X: Floats, coefs: Floats) -> Floats:
        """Compute Guyon's criterion ``½ (c'Kc - c'K₋ᵢc)``, where K₋ᵢ is the Gram matrix without feature i.

        The default accepts up to 5,000 features. Override it if the kernel has a faster formula.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The support vectors.
        coefs : ndarray of shape (n_machines, n_samples)
            The signed dual coefficients c of each SVM.

        Returns
        -------
        ndarray of shape (n_features,)
            The sum over the machines.
        """
        if X.shape[1] > _MAX_FEATURE_COUNT:
            raise InputError(
                f"{type(self).__name__} would be evaluated without each of {X.shape[1]:,} features, and the "
                f"limit is {_MAX_FEATURE_COUNT:,}. Filter the features first, or override its removal_costs."
            )
        gram = self(X, X)
        pair_weights = coefs.T @ coefs / 2
        submatrices = (np.delete(X, feature, axis=1) for feature in range(X.shape[1]))
        return np.array([np.vdot(pair_weights, gram - self(A, A)) for A in submatrices])


def compute_additive_removal_costs(
    X: Floats, coefs: Floats, term: Callable[[Floats, Floats], Floats], link: Callable[[Floats], Floats]
) -> Floats:
    """Compute `Kernel.removal_costs` for ``k(x, z) = link(Σᵢ term(xᵢ, zᵢ))``, in time linear in the features."""
    pair_weights = coefs.T @ coefs
    # The lower triangle counts each off-diagonal pair for both orders.
    pair_weights[np.diag_indices(len(X))] /= 2
    costs = np.zeros(X.shape[1])
    for row, x in enumerate(X):
        terms = term(x, X[: row + 1])
        sums = terms.sum(axis=1, keepdims=True)
        costs += pair_weights[row, : row + 1] @ (link(sums) - link(sums - terms))
    return costs
