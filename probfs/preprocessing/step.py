"""`Step`: the fitted values of one preprocessing operation."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import has_nan
from probfs.matrix.view import defer_step, is_lazy, is_sparse, make_lazy
from probfs.runtime.types import Ints, StoredMatrix


class Step(ABC):
    """An immutable, fitted transform of each sample, as returned by `Preprocessor.export_steps`.

    A step never modifies its input, and propagates NaN unless it imputes.

    Attributes
    ----------
    reads_whole_sample : bool
        Whether an output value depends on the sample's other features, so that a panel requires all of them.
    """

    __slots__ = ()

    reads_whole_sample: ClassVar[bool] = False

    @abstractmethod
    def apply(self, X: StoredMatrix) -> StoredMatrix:
        """Transform samples.

        Parameters
        ----------
        X : ndarray or sparse array of shape (n_samples, n_features)
            The output of the preceding step.

        Returns
        -------
        ndarray or sparse array of shape (n_samples, n_output_features)
        """

    def apply_lazily(self, X: FeatureMatrix) -> FeatureMatrix:
        """Transform samples, postponing the work until a block is read where possible.

        Parameters
        ----------
        X : FeatureMatrix of shape (n_samples, n_features)
            The output of the preceding step, which may be a lazy view.

        Returns
        -------
        FeatureMatrix of shape (n_samples, n_output_features)
        """
        if is_lazy(X) and (self.reads_whole_sample or is_sparse(X)):
            transformed = self.apply(X[:])
            return make_lazy(transformed, has_nan(transformed))
        return defer_step(X, self)

    def map_columns(self, columns: Ints) -> Ints:
        """Map the identifiers of the input columns to those of the output columns.

        Parameters
        ----------
        columns : ndarray of int of shape (n_features,)
            An identifier for each input column.

        Returns
        -------
        ndarray of int of shape (n_output_features,)
        """
        return columns

    def select_columns(self, columns: Ints) -> Self:
        """Restrict the fitted values to some columns. A step with values for each feature overrides this.

        Parameters
        ----------
        columns : ndarray of int, or slice
            The indices of the input columns.

        Returns
        -------
        Step
        """
        return self
