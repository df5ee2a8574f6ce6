"""Fitting any Classifier on training samples and predicting held-out samples."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from probfs.data.sample_values import encode_values
from probfs.models.base import PredictorClassifier
from probfs.models.predictor import Predictor, log_softmax
from probfs.models.protocol import Classifier
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, Floats, Ints
from probfs.runtime.validation import check_instance

# Caps the log loss of a sample, so that one confident error cannot outweigh all other samples.
_MIN_PROBABILITY = 1e-6


class Prediction(NamedTuple):
    """The predictions for some samples.

    Parameters
    ----------
    codes : ndarray of shape (..., n_samples)
        The predicted class codes or, for another kind of outcome, values.
    probs : ndarray of shape (..., n_samples, n_classes) or None
        The class probabilities, if there are any.
    """

    codes: Ints
    probs: Floats | None

    def compute_log_losses(self, y: Ints) -> Floats:
        """Compute ``-log P(true class)`` of each sample.

        Parameters
        ----------
        y : ndarray of int of shape (n_samples,)
            The true class codes.

        Returns
        -------
        ndarray of shape (..., n_samples)
        """
        if self.probs is None:
            raise InputError("Log loss needs a classifier with predict_proba. Score by error instead.")
        return -np.log(np.maximum(self.probs[..., np.arange(len(y)), y], _MIN_PROBABILITY))


def stack_predictions(predictions: list[Prediction]) -> Prediction:
    """Stack predictions of the same samples along a new first axis."""
    codes, probs = zip(*predictions, strict=True)
    return Prediction(np.stack(codes), None if probs[0] is None else np.stack(probs))


def check_classifier(name: str, classifier: Any) -> None:
    """Raise an InputError unless parameter ``name`` is an instance with ``fit`` and ``predict``."""
    if isinstance(classifier, type):
        raise InputError(f"{name} must be an instance. Write {name}={classifier.__name__}().")
    check_instance(name, classifier, Classifier)


def fit_predictor(classifier: Any, X: Floats, y: Ints, classes: Array) -> Predictor | None:
    """Fit a Predictor to validated ``X`` and class codes ``y``, without cloning or modifying ``classifier``.

    Return None if the classifier must be fitted and called through its own ``fit`` and ``predict``.
    """
    if not isinstance(classifier, PredictorClassifier) or classifier._overrides_estimator_methods:
        return None
    return classifier.learn(X, y, classifier.class_weights(classes, y))._drop_training_state()


def fit_predict(classifier: Any, X: Floats, y: Ints, X_test: Floats, classes: Array) -> Prediction:
    """Fit a copy of ``classifier`` to ``X`` and class codes ``y``, and predict ``X_test``.

    ``X`` and ``X_test`` may be batches, of shape (batch_size, n_samples, n_features), with one fit for each matrix.
    """
    if X.ndim == 2 or getattr(classifier, "batched", False):
        predictor = fit_predictor(classifier, X, y, classes)
        if predictor is not None:
            return apply_predictor(predictor, X_test)
    if X.ndim == 3:
        pairs = zip(X, X_test, strict=True)
        return stack_predictions([fit_predict(classifier, train, y, test, classes) for train, test in pairs])
    fitted = clone(classifier, safe=False)
    fitted.fit(X, classes[y])
    return apply_classifier(fitted, X_test, classes)


def apply_predictor(predictor: Predictor, X: Floats) -> Prediction:
    """Predict ``X`` with a Predictor."""
    scores = predictor.scores(X)
    return Prediction(scores.argmax(axis=-1), np.exp(log_softmax(scores)))


def apply_classifier(fitted: Any, X: Floats, classes: Array) -> Prediction:
    """Predict ``X`` with a fitted Classifier, and encode the labels as indices into ``classes``."""
    labels = np.asarray(fitted.predict(X)).ravel()
    matches = labels[:, None] == classes
    if len(labels) != len(X) or not matches.any(axis=1).all():
        raise InputError(
            f"{type(fitted).__name__}.predict must return one of the training labels ({format_list(classes)}) for "
            f"each of {len(X)} samples, but returned {format_list(labels)}."
        )
    if not hasattr(fitted, "predict_proba"):
        return Prediction(matches.argmax(axis=1), None)
    probs = np.asarray(fitted.predict_proba(X))
    return Prediction(matches.argmax(axis=1), probs[:, _find_probability_columns(fitted, classes)])


def _find_probability_columns(fitted: Any, classes: Array) -> Ints:
    """Return the ``predict_proba`` column of each class, by ``classes_`` or otherwise by sorted label."""
    if not hasattr(fitted, "classes_"):
        return encode_values(classes)[1]
    fitted_classes = np.fromiter(fitted.classes_, object)
    matches = classes.astype(object)[:, None] == fitted_classes
    if not matches.any(axis=1).all():
        raise InputError(
            f"{type(fitted).__name__}.classes_ must contain the training labels ({format_list(classes)}) in the "
            f"order of the predict_proba columns, but contains {format_list(fitted_classes)}."
        )
    return matches.argmax(axis=1)
