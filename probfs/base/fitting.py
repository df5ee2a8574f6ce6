"""Fitting a probfs or scikit-learn estimator reproducibly, with groups kept together in its own folds."""

import inspect
from contextlib import ExitStack
from threading import RLock
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from probfs.base.selector import Selector
from probfs.data.splits import FixedSplitter, create_splits
from probfs.data.training_set import TrainingSet
from probfs.runtime.errors import InputError
from probfs.runtime.threads import limit_threads

# liblinear and libsvm each draw from one generator for the whole process, so their fits are serialised.
LIBSVM_LOCK = RLock()


def clone_with_seed(model: Any, seed: int) -> Any:
    """Return a clone in which every ``random_state`` that was None, a splitter's included, is ``seed``."""
    model = clone(model, safe=False)
    for key, value in _get_params(model).items():
        if key.endswith("random_state") and value is None:
            model.set_params(**{key: seed})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", seed) is None:
            value.random_state = seed
    return model


def fit_clone(model: Any, data: TrainingSet, seed: int) -> Any:
    """Fit a clone of ``model`` on a copy of ``data``. Its own cross-validation keeps groups together."""
    fitted = clone(model, safe=False)
    if data.groups is not None:
        _set_group_splits(fitted, data, seed)
    components = (fitted, *_get_params(fitted).values())
    # Only a Selector reads the class order. Any other estimator gets a plain array.
    has_selector = any(isinstance(component, Selector) for component in components)
    y = data.target.export_target() if has_selector else data.outcome
    with ExitStack() as stack:
        if any(map(_uses_libsvm, components)):
            stack.enter_context(LIBSVM_LOCK)
            stack.enter_context(limit_threads(1))  # A thread that it started could not acquire the lock.
        fitted.fit(data.X.copy(), y, **get_group_arguments(fitted, data))
    return fitted


def accepts_nan(model: Any) -> bool:
    """Return whether the estimator's tags allow NaN. In a Pipeline, every step up to an imputer must."""
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            if step not in (None, "passthrough") and not accepts_nan(step):
                return False
            if type(step).__name__.endswith("Imputer"):
                break
        return True
    return (
        not isinstance(model, type)
        and hasattr(model, "__sklearn_tags__")
        and get_tags(model).input_tags.allow_nan
    )


def get_group_arguments(model: Any, data: TrainingSet) -> dict[str, Any]:
    """Return the ``groups`` keyword for ``model.fit``, if there are groups and it accepts them."""
    if data.groups is None:
        return {}
    parameters = inspect.signature(model.fit).parameters
    # A Selector's subclass may forward its keywords, but a scikit-learn estimator would reject this one.
    forwards_keywords = isinstance(model, Selector) and any(
        parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()
    )
    return {"groups": data.groups} if forwards_keywords or "groups" in parameters else {}


def _get_params(model: Any) -> dict[str, Any]:
    return model.get_params() if hasattr(model, "get_params") else {}


def _uses_libsvm(component: Any) -> bool:
    solver = getattr(component, "solver", None)
    is_svm = any(cls.__module__.startswith("sklearn.svm") for cls in type(component).__mro__)
    return is_svm or (isinstance(solver, str) and solver == "liblinear")


def _set_group_splits(model: Any, data: TrainingSet, seed: int) -> None:
    splitters = {
        key: cv
        for key, cv in _get_params(model).items()
        if key.rpartition("__")[2] == "cv" and not isinstance(cv, str)
    }
    for key, cv in splitters.items():
        prefix = key.removesuffix("cv")
        nested_keys = [other for other in splitters if other != key and other.startswith(prefix)]
        if nested_keys:
            raise InputError(
                f"{type(model).__name__} cross-validates ({nested_keys[0]}) inside its outer folds ({key}), which "
                "would split groups. Set the inner estimator's parameters to fixed values, or use classifier_grid."
            )
        fold_count = cv if isinstance(cv, int) else getattr(cv, "n_splits", 5)
        model.set_params(**{key: FixedSplitter(create_splits(data.target, data.groups, fold_count, seed))})
