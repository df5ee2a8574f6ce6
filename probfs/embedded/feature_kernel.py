"""`FeatureKernel`: a kernel between features, computed a few rows at a time."""

from abc import ABC, abstractmethod

import numpy as np

from probfs.matrix.moments import normalize_rows
from probfs.runtime.types import Floats, Ints


class FeatureKernel(ABC):
    """A similarity between the features of one training set, and between each of them and its outcome."""

    @abstractmethod
    def compute_relevance(self) -> Floats:
        """Return ``k(outcome, feature)``, of shape (n_features,)."""

    @abstractmethod
    def compute_rows(self, features: Ints, others: Ints | None = None) -> Floats:
        """Return the kernel of a few ``features`` with ``others``, which are all features by default."""


def standardize_rows(rows: Floats) -> Floats:
    """Scale each row to mean zero and variance one. A constant row becomes zero."""
    return normalize_rows(rows) * np.sqrt(rows.shape[-1])
