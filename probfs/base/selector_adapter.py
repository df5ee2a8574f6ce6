"""A `Selection` from any probfs or scikit-learn selector."""

from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from probfs.base.fitting import fit_clone, get_group_arguments
from probfs.base.selection import Selection
from probfs.base.selector import DEFAULT_SIZE, Selector
from probfs.data.ranking import rank_scores
from probfs.data.training_set import TrainingSet
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import prepare_hook_input
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints

# The names of the parameter that sets the number of selected features.
_SIZE_PARAMETERS = ("n_features", "k", "n_features_to_select", "max_features")


def check_selector(selector: Any) -> None:
    """Raise an InputError unless ``selector`` is an instance with ``fit`` and ``get_support``."""
    if isinstance(selector, type):
        raise InputError(f"selector must be an instance. Write selector={selector.__name__}().")
    if not (hasattr(selector, "fit") and hasattr(_get_last_step(selector), "get_support")):
        raise InputError(
            f"selector must be a probfs or scikit-learn selector, with fit and get_support, not {selector!r}."
        )


def get_max_size(selector: Any) -> int:
    """Return the number of features that the selector is configured to keep."""
    last_step = _get_last_step(selector)
    if isinstance(last_step, Selector):
        return last_step._check_n_features()
    name = _find_size_parameter(last_step)
    return DEFAULT_SIZE if name is None else int(getattr(last_step, name))


def run_selector(selector: Any, data: TrainingSet, size: int, seed: int) -> tuple[Selection, Any]:
    """Return the selection, which starts with ``data.keep``, and the selector's fitted clone.

    It has at most ``size`` features, and may be empty.
    """
    selector = clone(selector, safe=False)
    size = min(size, data.n_features)
    if isinstance(selector, Selector):
        selector.n_features = size
        selector.keep = data.keep
        # The kind must not be inferred again, since a subset of a quantity may be all integers.
        # A selector that derives its kind in a property keeps it.
        selector.__dict__["outcome"] = "continuous" if data.classes is None else "classes"
        X = prepare_hook_input(selector.fit, data.matrix)
        selector.fit(X, data.target.export_target(), **get_group_arguments(selector, data))
        return selector.selection_, selector
    name = _find_size_parameter(_get_last_step(selector))
    if name:
        setattr(_get_last_step(selector), name, size)
    fitted = _fit_selector_clone(selector, data, seed)
    order = data.kept_first(_rank_support(fitted, data))
    return Selection(order, min(size, len(order))), fitted


def find_output_columns(fitted: Any, X: FeatureMatrix) -> Ints:
    """Return the column of ``X`` that corresponds to each output of a fitted transformer."""
    if hasattr(fitted, "get_support"):
        return np.flatnonzero(fitted.get_support())
    if isinstance(fitted, Pipeline):
        columns = np.arange(X.shape[1])
        for step in (step for _, step in fitted.steps if hasattr(step, "transform")):
            columns = columns[find_output_columns(step, X)]
            if not len(columns):
                break
            X = step.transform(deepcopy(X[:2]))
        return columns
    # After a step with set_output, the input is a DataFrame that has that step's output names.
    input_names = getattr(fitted, "feature_names_in_", [f"x{column}" for column in range(X.shape[1])])
    positions = {name: column for column, name in enumerate(input_names)}
    # A transformer that does not name its outputs is assumed to keep the column order.
    names = fitted.get_feature_names_out() if hasattr(fitted, "get_feature_names_out") else input_names
    # A ColumnTransformer prefixes each name with that of its transformer.
    positions |= {name.rpartition("__")[2]: column for name, column in positions.items()}
    input_columns = [positions.get(name, positions.get(name.rpartition("__")[2], -1)) for name in names]
    is_one_to_one = -1 not in input_columns and len(set(input_columns)) == len(input_columns)
    if not is_one_to_one or len(input_columns) != fitted.transform(deepcopy(X[:2])).shape[1]:
        raise InputError(
            f"{type(fitted).__name__} creates new features, which cannot be mapped to columns of X. "
            "Put it in the classifier, with sklearn.pipeline.make_pipeline."
        )
    return np.array(input_columns, np.intp)


def _get_last_step(selector: Any) -> Any:
    return _get_last_step(selector[-1]) if isinstance(selector, Pipeline) else selector


def _find_size_parameter(selector: Any) -> str | None:
    if isinstance(selector, Selector):
        return "n_features"
    return next((key for key in _SIZE_PARAMETERS if isinstance(getattr(selector, key, None), Integral)), None)


def _fit_selector_clone(selector: Any, data: TrainingSet, seed: int) -> Any:
    """Fit a clone. A Pipeline ends at a step that keeps no feature, since the next cannot be fitted."""
    try:
        return fit_clone(selector, data, seed)
    except ValueError:
        step_count = len(selector) if isinstance(selector, Pipeline) else 0
        for stop in range(1, step_count):
            if hasattr(_get_last_step(selector[:stop]), "get_support"):
                fitted = fit_clone(selector[:stop], data, seed)
                if not _get_last_step(fitted).get_support().any():
                    return fitted
        raise


def _rank_support(fitted: Any, data: TrainingSet) -> Ints:
    """Return the selected columns, ordered by the selector's importances if it has any."""
    support = find_output_columns(fitted, data.matrix)
    if not len(support):
        return support
    scores = np.zeros(data.n_features)
    last_step = _get_last_step(fitted)
    mask = last_step.get_support()
    importances = _get_importances(last_step)
    if importances is not None and len(importances) in (len(mask), len(support)):
        scores[support] = importances[mask] if len(importances) == len(mask) else importances
    scores[np.isnan(scores)] = -np.inf  # As in scikit-learn, an undefined score is the lowest.
    return data.constants_last(rank_scores(scores, data.get_tie_keys, subset=support))


def _get_importances(fitted: Any) -> Floats | None:
    """Return an importance for each input feature of a selector, or for each selected one."""
    if hasattr(fitted, "order_"):
        ranks = np.zeros(len(fitted.get_support()))
        ranks[fitted.order_] = np.arange(len(fitted.order_), 0, -1)
        return ranks
    if hasattr(fitted, "scores_"):
        return np.asarray(fitted.scores_, np.float64)
    model: Any = getattr(fitted, "estimator_", None)
    if hasattr(model, "coef_"):
        return np.abs(np.atleast_2d(model.coef_)).sum(axis=0)
    return getattr(model, "feature_importances_", None)
