"""The laws of a Classifier, which requires only ``fit`` and ``predict``."""

from typing import Any

import numpy as np
import pytest
from sklearn.utils import get_tags

from probfs.base.fitting import clone_with_seed
from probfs.models.protocol import Classifier
from probfs.runtime.types import Array, ArrayLike, Floats
from probfs.testing.law import LawSet, assert_all, assert_close, assert_inputs_unchanged, assert_shape
from probfs.testing.strategies import LabelledData, PlantedData, labelled_data, planted_features
from probfs.testing.variants import convert_to_class_names, convert_to_counts, create_storage_variants

LAWS = LawSet(Classifier, example_count=10)
# The classes are large enough for a per-class covariance or an internal cross-validation.
_DATA = labelled_data(min_per_class=10, max_features=4)
_WIDE_DATA = labelled_data(min_per_class=8, min_features=4, max_features=50)


def _fit_clone(model: Any, X: ArrayLike, y: ArrayLike) -> Any:
    clone = clone_with_seed(model, 0)
    clone.fit(X.copy(), y.copy())  # fit is not required to return self.
    return clone


def _predict_labels(fitted: Any, X: ArrayLike) -> Array:
    return np.asarray(fitted.predict(X.copy()))


def _prepare_data(model: Any, data: LabelledData | PlantedData) -> LabelledData:
    """Return ``X`` and ``y``, with ``X`` shifted to be non-negative if ``model`` requires that."""
    is_positive_only = hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.positive_only
    return LabelledData(data.X - data.X.min() if is_positive_only else data.X, data.y)


def _interpolate_samples(X: Floats) -> Floats:
    """Return new samples between consecutive rows of ``X``. Unequal weights avoid ties in distance."""
    return 0.7 * X + 0.3 * np.roll(X, 1, axis=0)


def _predict_output(fitted: Any, X: ArrayLike) -> Array:
    """Return the probabilities or, if ``fitted`` has no ``predict_proba``, the labels."""
    return np.asarray(getattr(fitted, "predict_proba", fitted.predict)(X.copy()))


def _assert_same_output(expected: Array, actual: Array, condition: str) -> None:
    assert_close(expected, actual, "The predictions are\n{}\nbut " + condition + " they are\n{}", 1e-4)


@LAWS.register_law(data=_DATA)
def predicts_training_labels(model: Any, data: LabelledData) -> None:
    """`predict` returns one of the training labels for each sample, for both numeric and string labels."""
    X, y = _prepare_data(model, data)
    for labels in 10 * y + 3, convert_to_class_names(y):
        predictions = _predict_labels(_fit_clone(model, X, labels), _interpolate_samples(X))
        assert_shape(predictions, y.shape)
        message = "Trained on the labels {}, it predicts {}."
        assert_all(set(predictions) <= set(labels), message, np.unique(labels), np.unique(predictions))


@LAWS.register_law(data=planted_features(min_per_class=30))
def learns_separable_classes(model: Any, data: PlantedData) -> None:
    """On separable classes, the held-out balanced accuracy exceeds chance by more than 0.1."""
    X, y = _prepare_data(model, data)
    is_correct = _predict_labels(_fit_clone(model, X[::2], y[::2]), X[1::2]) == y[1::2]
    accuracy = np.mean([is_correct[y[1::2] == label].mean() for label in np.unique(y)])
    chance = 1 / (y.max() + 1)
    message = "The balanced accuracy is {:.0%}, and chance is {:.0%}. Is a sign reversed?"
    assert_all(accuracy > chance + 0.1, message, accuracy, chance)


@LAWS.register_law(data=_DATA)
def predicts_samples_independently(model: Any, data: LabelledData) -> None:
    """The prediction for a sample does not depend on the other samples in the batch."""
    X, y = _prepare_data(model, data)
    fitted = _fit_clone(model, X, y)
    X_test = _interpolate_samples(X)[:8]
    row_predictions = np.concatenate([_predict_labels(fitted, row[None]) for row in X_test])
    assert_close(_predict_labels(fitted, X_test), row_predictions, "A batch gives {}, single rows {}.")


@LAWS.register_law(data=_DATA)
def leaves_its_input_unchanged(model: Any, data: LabelledData) -> None:
    """`fit` and `predict` do not modify X or y."""
    X, y = _prepare_data(model, data)
    clone = clone_with_seed(model, 0)
    assert_inputs_unchanged(clone.fit, X=X, y=y)
    assert_inputs_unchanged(clone.predict, X=X)


@LAWS.register_law(data=_DATA)
def resets_state_on_refit(model: Any, data: LabelledData) -> None:
    """The same data and seed give the same predictions, regardless of any previous fit."""
    if getattr(model, "warm_start", False):
        pytest.skip("A classifier with warm_start=True keeps state between fits.")
    X, y = _prepare_data(model, data)
    refitted = _fit_clone(model, X[::-1], y)
    refitted.fit(X.copy(), y)
    X_test = _interpolate_samples(X)
    expected = _predict_output(_fit_clone(model, X, y), X_test)
    _assert_same_output(expected, _predict_output(refitted, X_test), "after a fit on other data")


@LAWS.register_law(data=planted_features())
def orders_probabilities_by_label(model: Any, data: PlantedData) -> None:
    """`predict_proba` returns a distribution for each sample, with one column for each label in sorted order."""
    if not hasattr(model, "predict_proba"):
        pytest.skip("This classifier has no predict_proba.")
    X, codes = _prepare_data(model, data)
    y = convert_to_class_names(codes)
    probs = np.asarray(_fit_clone(model, X, y).predict_proba(X.copy()))
    assert_shape(probs, (len(y), codes.max() + 1))
    assert_all(probs >= 0, "The minimum probability is {}.", probs.min())
    assert_close(probs.sum(axis=1), np.ones(len(y)), "The rows sum to {}.", 1e-5)
    for label, column in zip(np.unique(y), probs.T, strict=True):
        message = "The mean of the column for {} is not higher in that class than in the others."
        assert_all(column[y == label].mean() > column[y != label].mean(), message, label)


@LAWS.register_law("symmetric", data=_WIDE_DATA)
def is_symmetric(model: Any, data: LabelledData) -> None:
    """Predictions are invariant under reversing the samples, the features and the sorted order of the labels."""
    X, y = _prepare_data(model, data)
    fitted = _fit_clone(model, X, y)
    reversed_fit = _fit_clone(model, X[::-1, ::-1], convert_to_class_names(y[::-1]))
    X_test = _interpolate_samples(X)
    is_tied = np.zeros(len(y), bool)
    if hasattr(fitted, "predict_proba"):
        probs = fitted.predict_proba(X_test)
        reversed_probs = reversed_fit.predict_proba(X_test[:, ::-1])[:, ::-1]
        assert_close(probs, reversed_probs, "The probabilities\n{}\nbecome\n{}", 1e-4)
        is_tied = np.diff(np.sort(probs))[:, -1] <= 1e-3
    expected = convert_to_class_names(_predict_labels(fitted, X_test))
    actual = _predict_labels(reversed_fit, X_test[:, ::-1])
    assert_all(is_tied | (actual == expected), "The predictions {} become {}.", expected, actual)


@LAWS.register_law("scale-invariant", data=_DATA)
def is_scale_invariant(model: Any, data: LabelledData) -> None:
    """Predictions are invariant under shifting and scaling of each feature."""
    X, y = _prepare_data(model, data)
    Z = (X + 100) * np.geomspace(1e-3, 1e3, X.shape[1])
    expected = _predict_output(_fit_clone(model, X, y), _interpolate_samples(X))
    actual = _predict_output(_fit_clone(model, Z, y), _interpolate_samples(Z))
    _assert_same_output(expected, actual, "after rescaling")


@LAWS.register_law("any-storage", data=_WIDE_DATA)
def ignores_storage_format(model: Any, data: LabelledData) -> None:
    """Sparse, integer, memory-mapped and DataFrame formats of the same counts give the same predictions."""
    X = convert_to_counts(data.X)
    expected = _predict_output(_fit_clone(model, X, data.y), X)
    for name, variant in create_storage_variants(X).items():
        actual = _predict_output(_fit_clone(model, variant, data.y), variant)
        _assert_same_output(expected, actual, f"for counts in {name} format")
