"""The base of every feature selector."""

import warnings
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from probfs.base.estimator import Estimator, estimator
from probfs.base.selection import Selection
from probfs.base.sklearn_bases import SelectorMixin
from probfs.data.outcome import Outcome, OutcomeKind, parse_classes, parse_outcome, warn_if_quantity
from probfs.data.sample_values import encode_groups
from probfs.data.training_set import TrainingSet
from probfs.matrix.blocks import make_read_only
from probfs.matrix.validation import check_matrix, convert_matrix, find_feature_indices
from probfs.matrix.view import count_stored_values
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.threads import limit_blas_threads, limit_threads
from probfs.runtime.types import Array, ArrayLike, Floats, Ints, Mask
from probfs.runtime.validation import check_count

if TYPE_CHECKING:
    import pandas as pd

#: The default ``n_features``, and therefore the default maximum panel size of `evaluate`.
DEFAULT_SIZE = 64


@estimator
class Selector(SelectorMixin, Estimator, ABC):
    """A scikit-learn transformer that ranks features and keeps the best.

    A subclass implements `rank_features`. This class validates the input and the returned ranking.

    Parameters
    ----------
    n_features : int
        The maximum number of features that `transform` keeps. It keeps fewer if the method finds fewer.
    keep : array-like of str or int
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.

    Attributes
    ----------
    order_ : array of int
        Columns of ``X``, best first. It may continue beyond the selection.
    selected_ : array of int
        The prefix of ``order_`` that `transform` keeps, which may be empty. Its prefix is the smaller panel.
    scores_ : array of shape (features,)
        The score of each column, if the selector computes one.
    """

    #: Whether a quantity, such as a dose, may be the outcome. An ``outcome`` parameter overrides the inferred kind.
    supports_continuous: ClassVar[bool] = False
    #: Whether ``fit`` needs an outcome at all.
    needs_outcome: ClassVar[bool] = True

    n_features: int = DEFAULT_SIZE
    keep: ArrayLike = ()
    n_jobs: int | None = None

    @abstractmethod
    def rank_features(self, data: TrainingSet) -> Ints:
        """Rank the features. The first ``n_features`` are selected; the ranking may be shorter.

        Parameters
        ----------
        data : TrainingSet
            The validated samples.

        Returns
        -------
        ndarray of int
            Distinct column indices, best first.
        """

    @property
    def selection_(self) -> Selection:
        """The order, the scores and the selected set as one value."""
        check_is_fitted(self)
        selection = Selection(self.order_, self._chosen_count, getattr(self, "scores_", None))
        return selection.limit_size(self._get_selection_limit())

    @property
    def selected_(self) -> Ints:
        """The selected columns of ``X``, best first."""
        return self.selection_.selected

    def fit(self, X: ArrayLike, y: ArrayLike = None, groups: ArrayLike = None) -> Self:
        """Rank the features for predicting ``y``.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,) or Outcome, optional
            Class labels or a quantity. Only an unsupervised selector works without it.
        groups : array-like of shape (n_samples,), optional
            Labels of the samples that the selector's own resampling must keep together.

        Returns
        -------
        self
        """
        self._parent_columns: Ints | None = None  # In a chain, the original index of each input column.
        with limit_threads(self.n_jobs):
            return self._fit(self._create_training_set(X, y, groups))

    def _fit_as_stage(self, parent: "Selector", data: TrainingSet, columns: Ints) -> Self:
        """Fit as a part of ``parent``, on validated ``data`` that holds these of its ``columns``."""
        self._check_decorator()
        self.n_features_in_: int = data.n_features
        self._parent_columns = columns if parent._parent_columns is None else parent._parent_columns[columns]
        if hasattr(parent, "feature_names_in_"):
            self._set_feature_names(parent.feature_names_in_[columns])
        with limit_threads(self.n_jobs):
            return self._fit(data)

    def _fit(self, data: TrainingSet) -> Self:
        self._check_parameters()
        limit = self._get_selection_limit()
        if limit is not None and limit < len(data.keep):
            raise InputError(
                f"keep has {len(data.keep)} features, but n_features={limit}. Increase n_features."
            )
        with limit_blas_threads(count_stored_values(data.matrix)):
            order = self._check_order(self.rank_features(data), data.n_features)
        order = data.kept_first(data.constants_last(order))
        self.order_: Ints = order
        self._chosen_count = self._count_chosen(data)
        self._store_directions(data)
        self._warn_if_infinite(data)
        if limit is not None and self._chosen_count == data.n_features < limit:
            warnings.warn(
                f"n_features={limit}, but X has only {data.n_features}. All are kept.", stacklevel=3
            )
        return self

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        """Return which features the method chose. The selection ends before the first other one in ``order_``."""
        return np.ones(data.n_features, bool)

    def _count_chosen(self, data: TrainingSet) -> int:
        candidates = self.order_[len(data.keep) :]
        is_chosen = np.logical_and.accumulate(self._get_chosen_mask(data)[candidates])
        return len(data.keep) + int(is_chosen.sum())

    def _is_expected_infinity(self, scores: Floats) -> Mask | bool:
        """Return which ``scores``, if infinite, have a defined meaning for this selector."""
        return False

    def _warn_if_infinite(self, data: TrainingSet) -> None:
        scores = np.asarray(getattr(self, "scores_", ()))
        if scores.shape != (data.n_features,) or scores.dtype.kind != "f":
            return
        is_infinite = np.isinf(scores) & np.logical_not(self._is_expected_infinity(scores))
        if is_infinite.any():
            warnings.warn(
                f"{type(self).__name__} gave an infinite score to {is_infinite.sum()} feature(s): "
                f"{format_list(self._get_feature_names()[is_infinite])}. They rank first (inf) or last (-inf) "
                "regardless of effect size. Look for a division by zero or log(0), and return finite scores.",
                stacklevel=4,
            )

    def transform(self, X: ArrayLike) -> ArrayLike:
        """Reduce ``X`` to the selected features.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            Samples with the training features.

        Returns
        -------
        array-like of shape (n_samples, n_selected)
            The selected columns, in their original order.
        """
        try:
            return super().transform(X)
        except ValueError as error:
            sklearn_error = error
        # Names the sample and the feature, which scikit-learn's error does not.
        self._check_new_samples(X, allow_nan=self._accepts_nan())
        raise sklearn_error

    def summary(self) -> "pd.DataFrame":
        """Tabulate the ranking.

        Returns
        -------
        DataFrame
            A row for each ranked feature, best first, indexed by its column in ``X``. The columns are
            ``name``, ``rank``, ``selected``, ``score``, ``direction`` (the class with the highest mean, or the
            sign of the trend) and any that are specific to the selector.
        """
        import pandas as pd

        check_is_fitted(self)
        order = self.order_
        ranks = np.arange(1, len(order) + 1)
        columns = {
            "name": self._get_feature_names()[order],
            "rank": ranks,
            "selected": ranks <= len(self.selected_),
            "score": self.scores_[order] if hasattr(self, "scores_") else np.nan,
            "direction": self._get_directions()[order],
        }
        columns |= {name: values[order] for name, values in self._get_summary_columns().items()}
        return pd.DataFrame(columns, index=order)

    def _accepts_nan(self) -> bool:
        """Return whether ``X`` may hold NaN. A wrapper accepts it if its estimator does."""
        return False

    def _check_parameters(self) -> None:
        """Raise an InputError for any parameter that cannot be used."""

    def _get_summary_columns(self) -> dict[str, Array]:
        """Return further columns of `summary`, each with a value for every column of ``X``."""
        return {}

    def _check_n_features(self) -> int:
        return check_count("n_features", self.n_features)

    def _get_selection_limit(self) -> int | None:
        """Return the maximum size of the selection, or None if the method alone determines it."""
        return self._check_n_features()

    def _get_outcome_kind(self) -> OutcomeKind:
        return getattr(self, "outcome", "auto")

    def _set_feature_names(self, names: Array) -> None:
        """Set the feature names after a fit on an unnamed array, as in a fold or a chain."""
        self.feature_names_in_: Array = names

    def _get_feature_names(self) -> Array:
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_
        columns = range(self.n_features_in_) if self._parent_columns is None else self._parent_columns
        return np.array([f"x{column}" for column in columns], object)

    def _create_training_set(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike) -> TrainingSet:
        matrix = make_read_only(self._record_features(X, convert_matrix(X)))
        data = TrainingSet(
            matrix,
            self._parse_outcome(y, X) if y is not None or self.needs_outcome else None,
            groups=encode_groups(groups, X),
            keep=find_feature_indices("keep", self.keep, self._get_feature_names),
            allows_nan=self._accepts_nan(),
        )
        if data.allows_nan:
            check_matrix(X, allow_nan=True)
        # Every selector needs the moments, and an invalid value propagates to them. That saves a pass over X.
        with np.errstate(all="ignore"):
            if not np.isfinite((data.moments.squares.sum() + np.abs(data.moments.means).max() ** 2) * 1e10):
                check_matrix(X)
        return data

    def _parse_outcome(self, y: ArrayLike, X: ArrayLike) -> Outcome:
        name = type(self).__name__
        kind = self._get_outcome_kind()
        has_kind_parameter = self.supports_continuous and "outcome" in self.get_params(deep=False)
        parse = parse_outcome if self.supports_continuous else parse_classes
        outcome = parse(y, X, name, kind, has_kind_parameter=has_kind_parameter)
        if kind == "auto" and self.needs_outcome:
            warn_if_quantity(outcome, name, has_kind_parameter=has_kind_parameter)
        return outcome

    def _check_order(self, ranking: Any, n_features: int) -> Ints:
        order = np.asarray(ranking)
        if order.shape == (0,):
            return np.empty(0, np.intp)
        is_index_array = order.ndim == 1 and order.dtype.kind in "iu"
        is_in_range = is_index_array and order.min() >= 0 and order.max() < n_features
        if not is_in_range or np.bincount(order).max() > 1:
            raise ValueError(
                f"{type(self).__name__}.rank_features must return distinct column indices from 0 to "
                f"{n_features - 1}, best first, such as data.rank(scores). It returned {order!r}."
            )
        return order.astype(np.intp)

    def _store_directions(self, data: TrainingSet) -> None:
        """Store the values from which `summary` derives each feature's direction."""
        if data.classes is not None:
            self._direction_scores: Floats = data.moments.means
            self._direction_labels = [f"up in {label}" for label in data.classes]
        else:
            trend = np.zeros(data.n_features) if data.y is None else data.trend
            self._direction_scores = np.stack([-trend, trend])
            self._direction_labels = ["down", "up"]

    def _get_directions(self) -> Array:
        names = np.array(self._direction_labels, object)[self._direction_scores.argmax(axis=0)]
        return np.where(np.ptp(self._direction_scores, axis=0) > 0, names, "")

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selected_] = True
        return mask

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "order_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._accepts_nan()
        tags.target_tags.required = self.needs_outcome
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
