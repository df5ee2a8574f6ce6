"""The feature scores that recursive elimination obtains from each type of estimator."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from probfs.data.training_set import TrainingSet
from probfs.embedded.svm import WeightScorer
from probfs.kernels.linear import LinearKernel
from probfs.matrix.blocks import to_dense
from probfs.models.svm import SupportVectorClassifier
from probfs.runtime.errors import InputError
from probfs.runtime.types import Array, Floats, Ints


def create_scorer(model: Any, data: TrainingSet) -> Callable[[Ints], Floats]:
    """Return a function that fits a copy of ``model`` to some features and returns their scores."""
    *transformers, final = _flatten_steps(model)
    default_scaler = (StandardScaler, StandardScaler().get_params())
    standardize = [(type(step), step.get_params()) for step in transformers] == [default_scaler]
    is_linear_svm = type(final) is SupportVectorClassifier and isinstance(final.kernel, LinearKernel)
    if is_linear_svm and (standardize or not transformers):
        return WeightScorer(final, data, standardize=standardize)
    return partial(_score_by_refitting, model, data)


def _score_by_refitting(model: Any, data: TrainingSet, features: Ints) -> Floats:
    X = data.matrix[:, features]
    if issparse(X) and not (hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.sparse):
        X = to_dense(X, "Use an estimator that accepts sparse input, or filter the features first.")
    # A class_weight may name the labels, so codes are passed only for label types that scikit-learn rejects.
    label_types = set() if data.classes is None else {type(label) for label in data.classes}
    y = data.outcome if len(label_types) == 1 and np.isscalar(data.outcome[0]) else data.y
    *transformers, final = _flatten_steps(clone(model).fit(X, y))
    input_names = output_names = np.array([f"x{index}" for index in range(len(features))], object)
    for step in transformers:
        if hasattr(step, "get_feature_names_out"):
            output_names = step.get_feature_names_out(output_names)
    importances = _compute_importances(final)
    if importances.shape != output_names.shape or not set(output_names) <= set(input_names):
        raise InputError(
            "estimator must have one coefficient or importance for each feature. A Pipeline may scale or select "
            "features, but not combine them: put such a step after the elimination."
        )
    scores = np.zeros(len(features))
    scores[[int(name[1:]) for name in output_names]] = importances
    return scores


def _flatten_steps(model: Any) -> list[Any]:
    """Return the estimators of nested Pipelines in order, with a fitted search replaced by its best estimator."""
    model = getattr(model, "best_estimator_", model)
    if not isinstance(model, Pipeline):
        return [model]
    steps = [step for _, step in model.steps if step not in (None, "passthrough")]
    return [leaf for step in steps for leaf in _flatten_steps(step)]


def _compute_importances(fitted: Any) -> Array:
    if hasattr(fitted, "coef_"):
        return (np.atleast_2d(to_dense(fitted.coef_)) ** 2).sum(axis=0)
    if hasattr(fitted, "feature_importances_"):
        return np.asarray(fitted.feature_importances_)
    if isinstance(fitted, SupportVectorClassifier):
        return fitted.kernel.removal_costs(fitted.support_vectors_, fitted.dual_coef_)
    raise InputError(
        f"{type(fitted).__name__} has neither coef_ nor feature_importances_. Use a linear model, a forest "
        "or probfs.SupportVectorClassifier with any kernel; SequentialSelector accepts any classifier."
    )
