"""Within-class correlations between features, and the detection of copies."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from probfs.data.training_set import TrainingSet
from probfs.filters.row_prefetcher import RowPrefetcher
from probfs.matrix.blocks import to_dense
from probfs.matrix.moments import normalize_rows
from probfs.matrix.products import multiply_rows
from probfs.runtime.types import Floats, Ints, Mask

#: The minimum within-class variance, as a fraction of a feature's total variance.
MIN_VARIANCE_FRACTION = 1e-6
# A copy meets three conditions. 1: its 1 - r² is at most this fraction of an unrelated feature's (r = 0.85).
_MAX_COPY_RESIDUAL = 1 - 0.85**2
# 2: its residual separates no two classes by this many standard errors.
_MAX_COPY_Z_SCORE = 4.0
# 3: its rank correlation on a subsample is high too, so that one outlier cannot create a copy.
_MIN_COPY_RANK_CORRELATION = 0.7
_MAX_RANKED_SAMPLE_COUNT = 500


class Similarity(NamedTuple):
    """The comparison of one feature with all features."""

    within_correlations: Floats
    total_correlations: Floats
    is_copy: Mask
    #: The 1 - r² of an unrelated feature. It is below 1 if all features share noise, as in unnormalised arrays.
    background_residual: float


class WithinClassStatistics:
    """Features in units of their within-class deviation. Classes have equal weight, as in the balanced error.

    Attributes
    ----------
    weights : ndarray of shape (n_samples,)
        The weight of each squared residual in a variance.
    deviations : ndarray of shape (n_features,)
        The within-class standard deviations; infinite for a constant feature.
    means : ndarray of shape (n_classes, n_features)
        The centred class means divided by ``deviations``.
    pairs : tuple of two ndarrays of shape (n_pairs,)
        The first and the second class code of each pair of classes.
    """

    def __init__(self, data: TrainingSet) -> None:
        moments = data.moments
        class_count = len(moments.counts)
        class_weights = data.n_samples / max(data.n_samples - class_count, 1) / (class_count * moments.counts)
        min_variances = MIN_VARIANCE_FRACTION * moments.total / data.n_samples
        variances = np.maximum(class_weights @ moments.squares, min_variances)
        self.weights = class_weights[data.y]
        self.deviations = np.where(data.constant, np.inf, np.sqrt(variances))
        self.means = (moments.means - moments.means.mean(axis=0)) / self.deviations
        self.pairs = np.triu_indices(class_count, 1)
        self._data = data
        self._prefetcher = RowPrefetcher(data.matrix)
        self._total_deviations = np.sqrt(1 + (self.means**2).mean(axis=0))

    def compute_residuals(self, features: list[int]) -> Floats:
        """Return standardised values minus their class mean, of shape (n_samples, len(features))."""
        data = self._data
        values = data.columns(features) - data.moments.means[:, features].take(data.y, axis=0)
        # Recentring removes rounding error, so that the result can multiply uncentred features.
        return (values - self.weights @ values / self.weights.sum()) / self.deviations[features]

    def compute_similarity(self, feature: int, scores: Floats | None) -> Similarity:
        """Compare a feature with all in at most one pass over ``X``. High ``scores`` mark what to prefetch."""
        within_r = self._prefetcher.fetch_row(self._compute_correlations, feature, scores)
        total_r = within_r + self.means[:, feature] @ self.means / len(self.means)
        total_r /= self._total_deviations * self._total_deviations[feature]
        residuals = 1 - within_r**2
        varying = residuals[~self._data.constant]
        index = len(varying) - 1 - len(varying) // 20  # The 95th percentile.
        background = float(np.partition(varying, index)[index].clip(0, 1)) if len(varying) > 1 else 1.0
        # A feature without within-class variance can be compared by its total correlation only.
        is_copy = np.abs(total_r) > 1 - 10 * MIN_VARIANCE_FRACTION
        candidates = np.flatnonzero((residuals <= max(_MAX_COPY_RESIDUAL * background, 2e-3)) & ~is_copy)
        if len(candidates):
            is_copy[candidates] = self._find_redundant_features(feature, candidates, within_r[candidates])
            is_copy[candidates] &= self._find_rank_correlated_features(feature, candidates)
        return Similarity(within_r, total_r, is_copy, background)

    def _compute_correlations(self, features: list[int]) -> Floats:
        weighted_residuals = self.weights * self.compute_residuals(features).T
        return multiply_rows(self._data.matrix, weighted_residuals) / self.deviations

    def _find_redundant_features(self, feature: int, candidates: Ints, r: Floats) -> Mask:
        """Return which ``candidates``, regressed on ``feature`` with slopes ``r``, separate no pair of classes."""
        first, second = self.pairs
        counts = self._data.moments.counts
        offsets = self.means[:, candidates] - self.means[:, [feature]] * r
        # The slope r is an estimate too. Its error grows with the class distance in `feature`.
        distances = (self.means[first, feature] - self.means[second, feature]) ** 2
        variances = (1 / counts[first] + 1 / counts[second] + distances / counts.sum())[:, None] * (1 - r**2)
        squared_z_scores = (offsets[first] - offsets[second]) ** 2 / np.maximum(variances, 1e-12)
        return squared_z_scores.max(axis=0) < _MAX_COPY_Z_SCORE**2

    def _find_rank_correlated_features(self, feature: int, candidates: Ints) -> Mask:
        data = self._data
        columns = np.append(feature, candidates)
        rows = np.arange(0, data.n_samples, 1 + data.n_samples // _MAX_RANKED_SAMPLE_COUNT)
        class_means = data.moments.means[:, columns][data.y[rows]]
        residuals = to_dense(data.matrix[np.ix_(rows, columns)]) - class_means
        ranks = normalize_rows(rankdata(residuals.T, axis=1))
        return np.abs(ranks[1:] @ ranks[0]) >= _MIN_COPY_RANK_CORRELATION
