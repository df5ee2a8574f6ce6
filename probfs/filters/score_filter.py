"""`ScoreFilter`: the base class of filters that score each feature once."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from probfs.data.training_set import TrainingSet
from probfs.filters.base import Filter
from probfs.matrix.blocks import make_read_only, map_dense_blocks, to_dense
from probfs.matrix.view import prepare_hook_input
from probfs.runtime.types import Array, Floats, Ints, StoredMatrix


class ScoreFilter(Filter):
    """A `Filter` that scores each feature and selects those with the highest scores.

    A subclass implements `score_features`. Ties are ordered independently of the outcome, unless it also
    implements `score_ties`. Constant features score zero and rank last. An infinite score causes a warning.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The score of each feature.
    """

    #: Whether a feature's score depends on no other feature. `score_features` then receives blocks of columns
    #: on several threads, so sparse and memory-mapped input of any size works.
    columnwise: ClassVar[bool] = False
    #: Whether `score_features` accepts ``X`` as it is stored: any numeric type, dense or sparse.
    reads_any_matrix: ClassVar[bool] = False

    @abstractmethod
    def score_features(self, X: StoredMatrix, y: Array) -> Floats:
        """Score each feature.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            Read-only float64 values, unless ``reads_any_matrix`` is set.
        y : ndarray of shape (n_samples,)
            Class codes 0, 1, ... in the order of the sorted labels, or of the categories of an ordered
            categorical; or the continuous outcome.

        Returns
        -------
        ndarray of shape (n_features,)
            Higher is better.
        """

    def rank_features(self, data: TrainingSet) -> Ints:
        self.scores_ = self._check_scores(self._compute_scores(data), "score_features", data.constant)
        return data.rank(self.scores_, self._create_tie_breaker(data))

    def _compute_scores(self, data: TrainingSet) -> Any:
        def score_block(X: StoredMatrix) -> Any:
            with np.errstate(divide="ignore", invalid="ignore"):  # A constant feature gives 0 / 0.
                return self.score_features(make_read_only(X), make_read_only(data.y))

        if self.reads_any_matrix:
            return score_block(prepare_hook_input(self.score_features, data.matrix))
        if self.columnwise:
            return np.hstack(map_dense_blocks(score_block, data.matrix))
        remedy = f"If each score depends on one feature only, set columnwise = True in {type(self).__name__}."
        return score_block(to_dense(data.matrix, remedy))
