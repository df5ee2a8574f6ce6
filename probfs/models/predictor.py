"""`Predictor`: the fitted values of a classifier, and the array functions that its subclasses share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import attrs
import numpy as np

from probfs.matrix.blocks import split_range, to_dense
from probfs.matrix.products import multiply_rows
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Floats, Ints, StoredMatrix


class Predictor(ABC):
    """An immutable map from samples to class probabilities, as ``export_predictor()`` returns it.

    It contains only fitted values, so it can be serialised as data. It does not validate its input.

    Examples
    --------
    >>> import numpy as np
    >>> import probfs
    >>> classifier = probfs.GaussianClassifier().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> classifier.export_predictor().decide(np.array([[0.5], [4.5]])).tolist()
    [0, 1]
    """

    __slots__ = ()

    #: Whether `scores` accepts sparse and float32 input. If not, it receives dense float64 values.
    reads_stored: ClassVar[bool] = False

    @abstractmethod
    def scores(self, X: Floats) -> Floats:
        """Compute the log probability of each class, up to an additive constant for each sample.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """

    def log_probabilities(self, X: Floats) -> Floats:
        """Compute ``log P(class | x)``.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return log_softmax(self.scores(X))

    def decide(self, X: Floats) -> Ints:
        """Predict the code of the most probable class.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of int of shape (n_samples,)
        """
        return self.scores(X).argmax(axis=-1)

    def _drop_training_state(self) -> "Predictor":
        """Return a Predictor with only the values that prediction needs."""
        return self


@attrs.frozen(eq=False)
class LinearPredictor(Predictor):
    """The scores ``X @ coefs.T + intercepts``. A single row of ``coefs`` gives the log odds of the second class."""

    reads_stored = True

    coefs: Floats
    intercepts: Floats
    n_iter: int = 0

    def scores(self, X: StoredMatrix) -> Floats:
        scores = compute_inner_products(X, self.coefs) + self.intercepts
        return scores * [0, 1] if len(self.coefs) == 1 else scores


def compute_inner_products(X: StoredMatrix, vectors: Floats) -> Floats:
    """Return ``X @ vectors.T`` in float64, for ``X`` in any storage format or for a batch of matrices."""
    return X @ vectors.mT if X.ndim > 2 else multiply_rows(X.T, vectors).T


def is_read_only_memmap(X: StoredMatrix) -> bool:
    """Return whether ``X`` is a read-only memory map, which a Predictor references instead of copying."""
    base = getattr(X, "base", None)
    return isinstance(base, np.memmap) and base.mode == "r"


def map_row_blocks(function: Callable[[Floats], Floats], X: StoredMatrix, row_count: int) -> Floats:
    """Apply ``function`` to dense blocks of ``row_count`` rows, and concatenate the results.

    Each block of a batch has those rows of all its matrices.
    """
    row_slices = split_range(X.shape[-2], row_count)
    if X.ndim > 2:
        return np.concatenate([function(X[..., rows, :]) for rows in row_slices], axis=-2)
    return np.concatenate(map_threads(lambda rows: function(to_dense(X[rows])), row_slices))


def log_softmax(scores: Floats) -> Floats:
    """Normalise log scores along the last axis. For few classes, this is several times faster than scipy."""
    shifted = scores.T.copy()  # A reduction over few classes is much faster along the first axis.
    shifted -= shifted.max(axis=0)
    is_max = shifted == 0
    # Excluding the maximum's term of 1 from the sum preserves the precision of a probability near 1.
    shifted -= np.log1p((np.exp(shifted) - is_max).sum(axis=0) + (is_max.sum(axis=0) - 1))
    return shifted.T
