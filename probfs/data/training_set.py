"""The validated samples that a selector learns from."""

from functools import cached_property
from typing import cast

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.data.outcome import ClassOutcome, ContinuousOutcome, Outcome
from probfs.data.ranking import TieBreaker, rank_scores
from probfs.data.sample_metadata import SampleMetadata
from probfs.matrix.blocks import make_read_only
from probfs.matrix.moments import Moments, divide_safely
from probfs.matrix.products import take_columns
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.tie_keys import compute_tie_keys
from probfs.matrix.validation import has_nan
from probfs.matrix.view import make_lazy, materialize, take_rows
from probfs.runtime.types import Array, Floats, Ints, Mask, StoredMatrix


@attrs.frozen(eq=False, init=False)
class TrainingSet:
    """Validated samples, with the statistics that most selectors need computed once, on first use.

    Parameters
    ----------
    X : FeatureMatrix of shape (n_samples, n_features)
        Finite numbers.
    y : Outcome, ndarray of shape (n_samples,) or None
        An array holds class codes if there are ``classes``, and else a quantity.
    classes : ndarray, optional
        The label of each class code.
    groups : ndarray of int of shape (n_samples,), optional
        Codes of the groups, such as patients, that no split may separate.
    keep : ndarray of int, optional
        Features that rank first regardless of their scores. A selector may condition on them.
    metadata : SampleMetadata, optional
        Further values for each sample. ``groups`` overrides its groups.
    allows_nan : bool
        Whether ``X`` may hold NaN, for a wrapper whose estimator accepts it. The statistics then read NaN as
        the feature's mean.

    Attributes
    ----------
    matrix : FeatureMatrix
        ``X`` as it is stored, which may be a lazy view of a large study.
    target : Outcome or None
        ``y``, parsed.
    """

    matrix: FeatureMatrix = attrs.field(alias="X")
    target: Outcome = attrs.field(alias="y")
    keep: Ints
    metadata: SampleMetadata
    allows_nan: bool

    def __init__(
        self,
        X: FeatureMatrix,
        y: Outcome | Array | None,
        classes: Array | None = None,
        groups: Ints | None = None,
        keep: Ints | None = None,
        *,
        metadata: SampleMetadata | None = None,
        allows_nan: bool = False,
    ) -> None:
        if isinstance(y, np.ndarray):
            y = ContinuousOutcome(y) if classes is None else ClassOutcome(y, classes)
        metadata = metadata or SampleMetadata()
        if groups is not None:
            metadata = attrs.evolve(metadata, groups=groups)
        keep = np.empty(0, np.intp) if keep is None else keep
        self.__attrs_init__(X, y, keep, metadata, allows_nan)  # type: ignore[arg-type]

    @property
    def y(self) -> Array:
        """Class codes 0, 1, ...; float64 for a continuous outcome; None if a filter needs no outcome."""
        return cast(Array, None) if self.target is None else self.target.values

    @property
    def classes(self) -> Array | None:
        """The label of each class code, or None unless the outcome is classes."""
        return self.target.classes if isinstance(self.target, ClassOutcome) else None

    @property
    def groups(self) -> Ints | None:
        """The group code of each sample, or None."""
        return self.metadata.groups

    @property
    def X(self) -> StoredMatrix:
        """The values, read-only. In a fold of a large study this copies the fold, which no other member does."""
        return make_read_only(materialize(self.matrix))

    @property
    def n_samples(self) -> int:
        """The number of rows."""
        return self.matrix.shape[0]

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return self.matrix.shape[1]

    @property
    def outcome(self) -> Array:
        """``y`` as the user passed it: labels, or values."""
        return self.y if self.target is None else self.target.decode_values()

    @cached_property
    def _finite_values(self) -> FeatureMatrix:
        if not (self.allows_nan and has_nan(self.X)):
            return self.matrix
        from sklearn.impute import SimpleImputer

        return SimpleImputer(keep_empty_features=True).set_output(transform="default").fit_transform(self.X)

    @cached_property
    def moments(self) -> Moments:
        """Means and sums of squares, by class where there are classes."""
        return Moments.from_matrix(self._finite_values, None if self.classes is None else self.y)

    @cached_property
    def constant(self) -> Mask:
        """Which features are constant."""
        return self.moments.total == 0

    @cached_property
    def trend(self) -> Floats:
        """Each feature's Pearson correlation with a continuous outcome."""
        return self.moments.compute_correlations(self._finite_values, self.target.response)

    @cached_property
    def explained(self) -> Floats:
        """The fraction of each feature's variance that the outcome explains: η² for classes, else r²."""
        if self.classes is None and self.y is not None:
            return self.trend**2
        return divide_safely(self.moments.between, self.moments.total)

    @cached_property
    def f_statistic(self) -> Floats:
        """Each feature's F statistic: of a one-way ANOVA for classes, else of a simple linear regression."""
        if self.classes is not None:
            return self.moments.compute_f_statistic()
        return divide_safely(self.explained, np.maximum(1 - self.explained, 0)) * max(self.n_samples - 2, 1)

    @cached_property
    def _tie_keys(self) -> Floats:
        return compute_tie_keys(self._finite_values, self.moments)

    def get_tie_keys(self) -> Floats:
        """Get the pseudo-random keys that order tied features.

        Returns
        -------
        ndarray of shape (n_features,)
            Keys that are independent of ``y`` and of the column order.
        """
        return self._tie_keys

    def columns(self, features: Ints | list[int]) -> Floats:
        """Read a few features as dense float64.

        Parameters
        ----------
        features : array-like of int
            Column indices.

        Returns
        -------
        ndarray of shape (n_samples, len(features))
        """
        return take_columns(self.matrix, features)

    def correlations(self, features: Ints | list[int]) -> Floats:
        """Compute Pearson's r of a few features with all features.

        Parameters
        ----------
        features : array-like of int
            Column indices.

        Returns
        -------
        ndarray of shape (len(features), n_features)
        """
        return self.moments.compute_correlations(self.matrix, self.columns(features).T)

    def subset(self, features: Ints) -> "TrainingSet":
        """Restrict the training set to some features.

        Parameters
        ----------
        features : ndarray of int
            Column indices.

        Returns
        -------
        TrainingSet
        """
        X = self.matrix[:, features]
        return attrs.evolve(self, X=X.tocsc() if issparse(X) else X, keep=find_positions(self.keep, features))

    def samples(self, rows: Ints) -> "TrainingSet":
        """Restrict the training set to some samples.

        Parameters
        ----------
        rows : ndarray of int
            Distinct row indices, which must include every class.

        Returns
        -------
        TrainingSet
        """
        X = take_rows(make_lazy(self.matrix, self.allows_nan), rows)
        target = None if self.target is None else self.target.take_samples(rows)
        return attrs.evolve(self, X=X, y=target, metadata=self.metadata.take_samples(rows))

    def rank(self, scores: Floats, *tie_breakers: TieBreaker) -> Ints:
        """Sort all features by descending score, with constant features last.

        Parameters
        ----------
        scores : ndarray of shape (n_features,)
            Higher is better.
        *tie_breakers : callable
            Functions without arguments that each return a further score for every feature. Remaining ties
            are ordered by `get_tie_keys`.

        Returns
        -------
        ndarray of int of shape (n_features,)
        """
        varying_columns = np.flatnonzero(~self.constant) if self.constant.any() else None
        order = rank_scores(scores, *tie_breakers, self.get_tie_keys, subset=varying_columns)
        return np.concatenate([order, np.flatnonzero(self.constant)])

    def kept_first(self, order: Ints) -> Ints:
        """Put the features in ``keep`` at the start of a ranking.

        Parameters
        ----------
        order : ndarray of int
            Column indices, best first.

        Returns
        -------
        ndarray of int
        """
        return np.concatenate([self.keep, order[~np.isin(order, self.keep)]]) if len(self.keep) else order

    def constants_last(self, order: Ints) -> Ints:
        """Move the constant features to the end of a ranking.

        Parameters
        ----------
        order : ndarray of int
            Column indices, best first.

        Returns
        -------
        ndarray of int
        """
        is_constant = self.constant[order]
        return np.concatenate([order[~is_constant], order[is_constant]])


def find_positions(targets: Ints, columns: Ints) -> Ints:
    """Return the position in ``columns`` of each of a few ``targets`` that occurs there."""
    return np.nonzero(targets[:, None] == columns)[1]
