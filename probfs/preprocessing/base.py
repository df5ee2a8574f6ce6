"""`Preprocessor`: the base class of the built-in transformers."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from probfs.base.estimator import Estimator, estimator
from probfs.base.sklearn_bases import OneToOneFeatureMixin, TransformerMixin
from probfs.preprocessing.pipeline import FittedPipeline, Learner
from probfs.preprocessing.step import Step
from probfs.runtime.errors import InputError
from probfs.runtime.types import Array, ArrayLike, StoredMatrix


@estimator
class Preprocessor(OneToOneFeatureMixin, TransformerMixin, Estimator, ABC):
    """A scikit-learn transformer whose fitted state is a sequence of `Step` values.

    Attributes
    ----------
    recipe_ : FittedPipeline
        The fitted steps, with the indices of their input and output columns.
    """

    @abstractmethod
    def learners(self) -> list[Learner]:
        """Validate the parameters and create the functions that fit the steps.

        Returns
        -------
        list of callable
            Each takes the training matrix, as transformed by the preceding steps, and returns a `Step`.
        """

    def bind_outcome(self, y: ArrayLike) -> list[Learner]:
        """Create the learners for a training outcome. Only a supervised preprocessor overrides this.

        Parameters
        ----------
        y : array-like of shape (n_samples,), Outcome or None
            The outcome of the training samples.

        Returns
        -------
        list of callable
            As for `learners`.
        """
        return self.learners()

    def fit(self, X: ArrayLike, y: ArrayLike = None) -> Self:
        """Fit the steps.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training samples, which may contain NaN.
        y : array-like of shape (n_samples,), optional
            Their outcome. Only a supervised preprocessor reads it.

        Returns
        -------
        self
        """
        learners = self.bind_outcome(y)
        matrix = self._check_training_samples(X, allow_nan=True)
        self.recipe_, _ = FittedPipeline.fit_transform(learners, matrix)
        return self

    def transform(self, X: ArrayLike) -> StoredMatrix:
        """Apply the fitted steps.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Samples with the training features.

        Returns
        -------
        ndarray or sparse array of shape (n_samples, n_output_features)
        """
        matrix = self._check_new_samples(X, allow_nan=True)
        return self.recipe_.apply(matrix)

    def can_export_steps(self) -> bool:
        """Check, before or after fitting, whether the steps fully define the transform.

        Returns
        -------
        bool
            False for a subclass that overrides `fit` or `transform`.
        """
        return type(self).fit is Preprocessor.fit and type(self).transform is Preprocessor.transform

    def export_steps(self) -> tuple[Step, ...]:
        """Export the fitted state.

        Returns
        -------
        tuple of Step
            Immutable steps that, applied in order, are equivalent to `transform`.

        Examples
        --------
        >>> import numpy as np
        >>> from probfs import Imputer
        >>> (step,) = Imputer().fit([[1.0], [3.0]]).export_steps()
        >>> step.apply(np.array([[np.nan]])).tolist()
        [[2.0]]
        """
        if not self.can_export_steps():
            raise InputError(
                f"{type(self).__name__} overrides fit or transform, so its steps do not define it. Override "
                "learners instead."
            )
        check_is_fitted(self)
        return self.recipe_.steps

    def get_feature_names_out(self, input_features: ArrayLike = None) -> Array:
        """Get the names of the output features.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of the input features. By default, those seen in `fit`.

        Returns
        -------
        ndarray of str
        """
        return np.asarray(super().get_feature_names_out(input_features))[self.recipe_.outputs]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
