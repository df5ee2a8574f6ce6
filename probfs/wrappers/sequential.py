"""`SequentialSelector`: forward and backward search around a classifier."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from probfs.base.estimator import estimator
from probfs.base.fitting import accepts_nan
from probfs.base.selector import Selector
from probfs.data.ranking import rank_scores
from probfs.data.splits import Split, create_splits
from probfs.data.training_set import TrainingSet
from probfs.matrix.blocks import BLOCK_SIZE, split_range
from probfs.models.gaussian import GaussianClassifier
from probfs.models.holdout import check_classifier, fit_predict
from probfs.runtime.errors import InputError
from probfs.runtime.progress import track_progress
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Floats, Ints, Mask
from probfs.runtime.validation import check_choice, check_count, check_seed

# Backward search over p features fits about p² / 2 panels in each fold.
_MAX_BACKWARD_FEATURE_COUNT = 300
# The maximum number of values that all fits of one search may read.
_MAX_VALUE_COUNT = 10**11
_CHAIN_EXAMPLE = "FilterChain(stages=[AnovaFilter(n_features=50), SequentialSelector(...)])"


@estimator
class SequentialSelector(Selector):
    """Repeatedly add, or remove, the feature that gives the best cross-validated score.

    The scores guide the search and are therefore optimistic: use `evaluate` to estimate the error. To search among
    fewer features, put a filter first in a `FilterChain`. Time is linear in the samples and the features, and a
    search whose fits would read over 10¹¹ values is rejected. Ties are ordered by explained variance.

    Parameters
    ----------
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    n_features : int, default=10
        The maximum number of features to select. The default is low, since each costs a search over all features.
    estimator : Classifier, optional
        By default a `GaussianClassifier` with pooled covariance and balanced classes. That class and
        `NearestNeighborsClassifier` fit many candidates in one call.
    direction : {"forward", "backward"}, default="forward"
        Backward search continues down to one feature, so that every prefix of the ranking is a panel it visited.
    scoring : {"auto", "log_loss", "balanced_error", "error"}, default="auto"
        "auto" is the class-balanced log loss, which rarely ties, or the balanced error if there are no
        probabilities.
    cv : int, scikit-learn splitter or list of (train, test) rows, default=5
        An integer gives stratified folds, fewer if a class is small, that do not split the ``groups`` of `fit`.
    random_state : int or None, default=0
        The seed of those folds.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The negative loss of the panel that ends with each feature, and NaN for a feature that was never chosen.

    References
    ----------
    Kohavi and John (1997).

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.SequentialSelector(n_features=1, cv=3).fit(X, y).selected_.tolist()
    [1]
    """

    n_features: int = 10
    estimator: Any = None
    direction: Literal["forward", "backward"] = "forward"
    scoring: Literal["auto", "log_loss", "balanced_error", "error"] = "auto"
    cv: Any = 5
    random_state: int | None = 0

    def rank_features(self, data: TrainingSet) -> Ints:
        check_choice("direction", self.direction, ("forward", "backward"))
        check_choice("scoring", self.scoring, ("auto", "log_loss", "balanced_error", "error"))
        self.scores_ = np.where(data.constant, 0.0, np.nan)
        search = self._run_forward_search if self.direction == "forward" else self._run_backward_search
        order = search(data, self._create_splits(data), np.flatnonzero(~data.constant))
        constants = np.setdiff1d(np.flatnonzero(data.constant), order)
        return np.append(order, constants[: max(0, self.n_features - len(order))])

    def _run_forward_search(self, data: TrainingSet, splits: list[Split], features: Ints) -> Ints:
        chosen = data.keep
        candidates = np.setdiff1d(features, chosen)
        sizes = range(len(chosen) + 1, min(self.n_features, len(chosen) + len(candidates)) + 1)
        _check_search_cost(splits, len(candidates) * sum(sizes))
        for _ in track_progress(sizes, "Adding features", len(sizes)):
            panels = np.column_stack([np.tile(chosen, (len(candidates), 1)), candidates])
            scores = self._score_panels(data, splits, panels)
            best_index = _find_best_panel(data, candidates, scores, data.explained)
            self.scores_[candidates[best_index]] = scores[best_index]
            chosen = panels[best_index]
            candidates = np.delete(candidates, best_index)
        return chosen

    def _run_backward_search(self, data: TrainingSet, splits: list[Split], order: Ints) -> Ints:
        if len(order) > _MAX_BACKWARD_FEATURE_COUNT:
            raise InputError(
                f'direction="backward" accepts at most {_MAX_BACKWARD_FEATURE_COUNT} features, not {len(order):,}. '
                f'Use direction="forward" or {_CHAIN_EXAMPLE}.'
            )
        _check_search_cost(splits, len(order) ** 3 // 3)
        if len(order):
            self.scores_[order] = self._score_panels(data, splits, order[None])
        for size in track_progress(range(len(order), 1, -1), "Removing features", len(order) - 1):
            candidates = order[:size][::-1]  # Reversed, so that an exact tie removes the later column.
            panels = np.stack([np.delete(candidates, index) for index in range(size)])
            scores = self._score_panels(data, splits, panels)
            best_index = _find_best_panel(data, candidates, scores, -data.explained)
            order[:size] = np.append(panels[best_index, ::-1], candidates[best_index])
            self.scores_[panels[best_index]] = scores[best_index]
        return order

    def _score_panels(self, data: TrainingSet, splits: list[Split], panels: Ints) -> Floats:
        """Return the negative mean held-out loss of each row of feature indices in ``panels``."""
        classifier = self._get_classifier()
        has_probabilities = hasattr(classifier, "predict_proba")
        uses_log_loss = self.scoring == "log_loss" or (self.scoring == "auto" and has_probabilities)
        y = data.y
        weights = np.ones(len(y)) if self.scoring == "error" else data.target.compute_balanced_weights()

        def sum_losses(span: slice) -> Floats:
            features, positions = np.unique(panels[span], return_inverse=True)
            values = np.ascontiguousarray(data.columns(features).T)[positions]
            totals = np.zeros(len(values))
            for train, test in splits:
                X_train, X_test = (values.take(rows, axis=-1).mT for rows in (train, test))
                prediction = fit_predict(classifier, X_train, y[train], X_test, np.asarray(data.classes))
                if uses_log_loss:
                    totals += prediction.compute_log_losses(y[test]) @ weights[test]
                else:
                    totals += (prediction.codes != y[test]) @ weights[test]
            return totals

        batch_size = 1 + 2 * BLOCK_SIZE // (data.n_samples * max(panels.shape[1], 4))
        total_losses = np.concatenate(map_threads(sum_losses, split_range(len(panels), batch_size)))
        return -total_losses / sum(weights[test].sum() for _, test in splits)

    def _get_classifier(self) -> Any:
        if self.estimator is None:
            return GaussianClassifier(covariance="pooled", class_weight="balanced")
        check_classifier("estimator", self.estimator)
        return self.estimator

    def _create_splits(self, data: TrainingSet) -> list[Split]:
        if hasattr(self.cv, "split") and not isinstance(self.cv, str):
            return _check_splits(list(self.cv.split(data.X, data.y, data.groups)), data)
        if isinstance(self.cv, Iterable):
            return _check_splits(list(self.cv), data)
        fold_count = check_count("cv", self.cv, 2)
        return create_splits(data.target, data.groups, fold_count, check_seed(self.random_state))

    def _accepts_nan(self) -> bool:
        return accepts_nan(self.estimator)

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        return ~data.constant


def _find_best_panel(data: TrainingSet, candidates: Ints, scores: Floats, tie_scores: Floats) -> int:
    """Return the index of the highest score. Ties are ordered by the ``tie_scores`` of the ``candidates``."""
    return rank_scores(scores, lambda: tie_scores[candidates], lambda: data.get_tie_keys()[candidates])[0]


def _check_search_cost(splits: list[Split], column_count: int) -> None:
    """Reject a search that is too slow, given the total ``column_count`` of all its panels."""
    value_count = column_count * sum(len(train) + len(test) for train, test in splits)
    if value_count > _MAX_VALUE_COUNT:
        raise InputError(
            f"This search would fit its classifier to {value_count:.1e} values in total, and the limit is "
            f"{_MAX_VALUE_COUNT:.0e}. Reduce n_features, or use {_CHAIN_EXAMPLE}."
        )


def _check_splits(pairs: list[Any], data: TrainingSet) -> list[Split]:
    rows = np.arange(data.n_samples)
    try:
        splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs]
    except (IndexError, TypeError, ValueError):
        splits = []
    if not splits or not all(part.ndim == 1 and part.size for split in splits for part in split):
        raise InputError(
            f"cv must be an integer, a splitter, or a list of (train, test) rows of these {len(rows)} samples. "
            "If the samples vary, as they do inside evaluate, pass an integer or a splitter."
        )
    for train, test in splits:
        if len(np.unique(data.y[train])) <= data.y.max():
            raise InputError("A training fold of cv lacks a class. Use a stratified splitter.")
        if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
            raise InputError("cv splits a group. Pass an integer, or a splitter such as GroupKFold.")
    return splits
