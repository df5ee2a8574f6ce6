"""`MomentFilter`: the base class of filters that score means and variances."""

from abc import abstractmethod
from typing import Any

import numpy as np

from probfs.data.training_set import TrainingSet
from probfs.filters.base import INVARIANCE_LAWS
from probfs.filters.score_filter import ScoreFilter
from probfs.matrix.protocol import FeatureMatrix
from probfs.runtime.types import Array, Floats


class MomentFilter(ScoreFilter):
    """A `ScoreFilter` that reuses the moments cached by the `TrainingSet`, which saves a pass over ``X``."""

    laws = INVARIANCE_LAWS
    reads_any_matrix = True

    @abstractmethod
    def _compute_statistic(self, data: TrainingSet) -> Floats:
        """Return the score of each feature."""

    def score_features(self, X: FeatureMatrix, y: Array) -> Floats:
        return self._compute_statistic(TrainingSet(X, y, None if y.dtype.kind == "f" else np.unique(y)))

    def _compute_scores(self, data: TrainingSet) -> Any:
        return super()._compute_scores(data) if self._has_custom_scoring() else self._compute_statistic(data)

    def _is_expected_infinity(self, scores: Floats) -> bool:
        # The statistic is infinite for a feature that varies between classes only.
        return not self._has_custom_scoring()

    def _has_custom_scoring(self) -> bool:
        return type(self).score_features is not MomentFilter.score_features
