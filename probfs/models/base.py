"""The base classes of the built-in classifiers."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from probfs.base.estimator import Estimator, estimator
from probfs.base.sklearn_bases import ClassifierMixin
from probfs.data.outcome import ClassOutcome, parse_classes
from probfs.data.sample_values import check_per_sample
from probfs.matrix.blocks import to_dense
from probfs.matrix.view import count_stored_values
from probfs.models.predictor import Predictor
from probfs.runtime.errors import InputError
from probfs.runtime.threads import limit_blas_threads
from probfs.runtime.types import Array, ArrayLike, Floats, Ints, StoredMatrix
from probfs.runtime.validation import check_choice, check_number

ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None

_FIT_AND_PREDICT = frozenset({"fit", "predict", "predict_proba", "predict_log_proba"})


@estimator
class PredictorClassifier(ClassifierMixin, Estimator, ABC):
    """A scikit-learn classifier whose fitted state is a `Predictor`.

    A subclass implements `learn`. The base class validates the input and encodes the labels.

    Parameters
    ----------
    class_weight : "balanced" or mapping from label to weight, optional
        The weight of a sample of each class. "balanced" gives the classes equal priors.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, in the order of the columns of `predict_proba`.
    rule_ : Predictor
        The fitted decision rule.
    """

    #: The optional laws that `probfs.testing.suite` checks: "symmetric", "scale-invariant", "any-storage".
    laws: ClassVar[tuple[str, ...]] = ("any-storage",)

    #: Whether `learn` and its Predictor accept a batch of matrices, (..., n_samples, n_features).
    batched: ClassVar[bool] = False

    #: Whether `learn` accepts sparse and float32 input. A subclass that overrides `learn` must set it again.
    reads_stored: ClassVar[bool] = False

    class_weight: ClassWeight = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "learn" in vars(cls) and "reads_stored" not in vars(cls):
            cls.reads_stored = False

    @property
    def _overrides_estimator_methods(self) -> bool:
        """Whether a user's subclass overrides fitting or prediction, so that `learn` cannot replace `fit`."""
        user_classes = (base for base in type(self).__mro__ if not base.__module__.startswith("probfs."))
        return any(name in vars(base) for base in user_classes for name in _FIT_AND_PREDICT)

    @abstractmethod
    def learn(self, X: Floats, y: Ints, class_weights: Floats) -> Predictor:
        """Fit a Predictor to validated samples, without modifying the estimator.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            Dense float64 values, unless ``reads_stored`` is set.
        y : ndarray of int of shape (n_samples,)
            Class codes 0, 1, ...
        class_weights : ndarray of shape (n_classes,)
            The weight of a sample of each class.

        Returns
        -------
        Predictor
        """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            The class labels.

        Returns
        -------
        self
        """
        matrix, outcome = self._check_training_data(X, y)
        class_weights = self.class_weights(outcome.classes, outcome.values)
        with limit_blas_threads(count_stored_values(matrix)):
            self.rule_: Any = self.learn(matrix, outcome.values, class_weights)
        self.classes_ = outcome.classes
        return self

    def can_export_predictor(self) -> bool:
        """Check, before or after fitting, whether `export_predictor` will succeed.

        It fails for a subclass that overrides ``fit`` or a ``predict`` method, and with a user-defined kernel,
        because their behaviour is code and not fitted values.

        Returns
        -------
        bool
        """
        return not self._overrides_estimator_methods

    def export_predictor(self) -> Predictor:
        """Return the fitted values, which predict as this classifier does.

        Returns
        -------
        Predictor
            Its class codes are indices into ``classes_``.
        """
        check_is_fitted(self)
        if not self.can_export_predictor():
            raise InputError(
                f"{type(self).__name__} cannot export a Predictor, because it overrides fit or a predict method, "
                "or has a user-defined kernel. Use the fitted estimator itself."
            )
        return self.rule_._drop_training_state()

    def class_weights(self, classes: Array, y: Ints) -> Floats:
        """Resolve ``class_weight`` to the weight of a sample of each class.

        Parameters
        ----------
        classes : ndarray of shape (n_classes,)
            The label of each class code.
        y : ndarray of int of shape (n_samples,)
            The class codes.

        Returns
        -------
        ndarray of shape (n_classes,)
        """
        if not isinstance(self.class_weight, Mapping):
            check_choice("class_weight, unless a dict,", self.class_weight, (None, "balanced"))
            return len(y) / (len(classes) * np.bincount(y)) if self.class_weight else np.ones(len(classes))
        labels = classes.tolist()
        unknown_labels = [label for label in self.class_weight if label not in labels]
        # If every class has a weight, an extra label is not a misspelling: a fold can lack a class.
        if unknown_labels and not all(label in self.class_weight for label in labels):
            raise InputError(
                f"class_weight names {reprlib.repr(unknown_labels)}, but the classes are "
                f"{reprlib.repr(labels)}. Use the same type, string or number, as the labels in y."
            )
        weights = (self.class_weight.get(label, 1) for label in labels)
        return np.array([check_number("A class_weight", weight, exclude_low=True) for weight in weights])

    def predict(self, X: ArrayLike) -> Array:
        """Predict the most probable label of each sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        matrix = self._check_prediction_input(X)
        return self.classes_[self.rule_.decide(matrix)]

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Predict ``log P(class | x)``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        matrix = self._check_prediction_input(X)
        return self.rule_.log_probabilities(matrix)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Predict ``P(class | x)``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return np.exp(self.predict_log_proba(X))

    def _check_training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[StoredMatrix, ClassOutcome]:
        """Validate the input of `fit`, and convert it to the form that `learn` accepts."""
        matrix = self._check_training_samples(X)
        outcome = parse_classes(check_per_sample("y", y, X), X, type(self).__name__)
        return matrix if self.reads_stored else to_dense(matrix), outcome

    def _check_prediction_input(self, X: ArrayLike) -> StoredMatrix:
        """Validate ``X``, and convert it to the form that the Predictor accepts."""
        matrix = self._check_new_samples(X)
        return matrix if self.rule_.reads_stored else to_dense(matrix)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_")


class LinearClassifier(PredictorClassifier):
    """A classifier whose fitted state is a `LinearPredictor`."""

    @property
    def coef_(self) -> Floats:
        """The weights, of shape (1, n_features) for two classes and otherwise (n_classes, n_features)."""
        return self.rule_.coefs

    @property
    def intercept_(self) -> Floats:
        """The intercepts, of shape (1,) for two classes and otherwise (n_classes,)."""
        return self.rule_.intercepts

    def decision_function(self, X: ArrayLike) -> Floats:
        """Compute the log odds of the second class or, with more than two classes, the score of each.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
        """
        matrix = self._check_prediction_input(X)
        scores = self.rule_.scores(matrix)
        return scores[:, 1] if len(self.classes_) == 2 else scores
