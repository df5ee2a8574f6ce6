"""`ClassModel`: the incremental Gaussian model of `PanelFilter`."""

from typing import NamedTuple

import numpy as np

from probfs.data.training_set import TrainingSet
from probfs.distributions.covariance import Covariance
from probfs.filters.within_class import MIN_VARIANCE_FRACTION, WithinClassStatistics
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints, Mask

# Two classes at squared distance d² have a confusion of (1 + d² / 12)⁻³. It approximates the Gaussian error at
# small distances and decays more slowly, since a distance measured on the training samples is optimistic.
_DISTANCE_SCALE = 12.0
# Selection overfits the noise in correlations, so shrinkage is strong unless there are many samples.
_MAX_SHRINKAGE = 0.8
_MIN_SHRINKAGE = 0.01
_SHRINKAGE_SAMPLE_COUNT = 100
# Limits on the correlated features that a step records.
_MAX_CORRELATED_COUNT = 12
_MIN_CORRELATION = 0.6


class PanelStep(NamedTuple):
    """The effect of adding one feature to the panel, and the features most correlated with it."""

    contribution: str
    separation: float
    correlated_indices: Ints
    correlations: Floats


class ClassModel:
    """One Gaussian per class over a growing panel, with a shared covariance whose correlations are shrunk.

    Adding a feature extends the Cholesky factor by one row over all features, in one pass over ``X``.

    Attributes
    ----------
    is_copy : ndarray of bool of shape (n_features,)
        Which features are copies of one in the panel. With shrinkage, they would score most of its gain.
    steps : list of PanelStep
        One for each added feature.
    """

    def __init__(self, data: TrainingSet, shrinkage: float | None, capacity: int) -> None:
        self._data = data
        self._shrinkage = shrinkage
        self._statistics = WithinClassStatistics(data)
        self._panel: list[int] = []
        self._factor = np.empty((capacity, data.n_features))
        # Each feature's class means and variance, conditional on the panel.
        self._means = self._statistics.means.copy()
        self._variances = np.ones(data.n_features)
        # The squared Mahalanobis distance of each pair of classes over the panel.
        self._distances: Floats = np.zeros(len(self._statistics.pairs[0]))
        self.is_copy: Mask = np.zeros(data.n_features, bool)
        self.steps: list[PanelStep] = []

    def compute_gains(self) -> Floats:
        """Return how much each feature would reduce the mean confusion of the pairs of classes."""
        return _sum_gains(self._means, 1 / self._variances, self._distances) / len(self._distances)

    def compute_agreement(self) -> Floats:
        """Return each feature's mean r² with the panel's linear discriminants, one per pair of classes."""
        statistics = self._statistics
        panel = self._panel
        if not panel:
            return self.compute_gains()
        first, second = statistics.pairs
        residuals = statistics.compute_residuals(panel) * np.sqrt(statistics.weights)[:, None]
        covariance = Covariance.estimate(residuals, np.ones(len(panel)), max(self._shrinkage or 0, 1e-9))
        directions = covariance.solve(statistics.means[first][:, panel] - statistics.means[second][:, panel])
        discriminants = directions / statistics.deviations[panel] @ self._data.columns(panel).T
        return (self._data.moments.compute_correlations(self._data.matrix, discriminants) ** 2).mean(axis=0)

    def add_feature(self, feature: int, scores: Floats | None = None) -> None:
        """Add a feature to the panel and record the step. High ``scores`` mark what to prefetch."""
        similarity = self._statistics.compute_similarity(feature, scores)
        if self._data.constant[feature] or self.is_copy[feature]:
            contribution = "nothing: constant" if self._data.constant[feature] else "nothing: a copy"
        else:
            if self._shrinkage is None:  # Noise that all features share is real, so it is shrunk less.
                sample_limit = _SHRINKAGE_SAMPLE_COUNT / self._data.n_samples
                noise_limit = _MAX_SHRINKAGE * similarity.background_residual**2
                self._shrinkage = max(min(noise_limit, sample_limit), _MIN_SHRINKAGE)
            previous_confusions = (_DISTANCE_SCALE + self._distances) ** -3
            self._condition_on_feature(feature, (1 - self._shrinkage) * similarity.within_correlations)
            pair = np.argmax(previous_confusions - (_DISTANCE_SCALE + self._distances) ** -3)
            first, second = (np.asarray(self._data.classes)[codes[pair]] for codes in self._statistics.pairs)
            contribution = f"tells {first} from {second}"
        self.is_copy |= similarity.is_copy
        r = similarity.total_correlations
        indices = np.flatnonzero(np.abs(r) >= _MIN_CORRELATION)
        indices = indices[np.argsort(-np.abs(r[indices]), kind="stable")[:_MAX_CORRELATED_COUNT]]
        self.steps.append(PanelStep(contribution, np.sqrt(self._distances.min()), indices, r[indices]))

    def _condition_on_feature(self, feature: int, covariances: Floats) -> None:
        size = len(self._panel)
        first, second = self._statistics.pairs
        pivot = np.sqrt(self._variances[feature])
        self._factor[size] = (covariances - self._factor[:size, feature] @ self._factor[:size]) / pivot
        whitened = self._means[:, feature] / pivot
        self._distances += (whitened[first] - whitened[second]) ** 2
        self._means -= whitened[:, None] * self._factor[size]
        self._variances = np.maximum(self._variances - self._factor[size] ** 2, MIN_VARIANCE_FRACTION)
        self._panel.append(feature)


@jit
def _sum_gains(means: Floats, precisions: Floats, distances: Floats) -> Floats:
    gains = np.zeros(len(precisions))
    pair = 0
    for first in range(len(means)):
        for second in range(first + 1, len(means)):
            shifted_distance = _DISTANCE_SCALE + distances[pair]
            confusion = (_DISTANCE_SCALE / shifted_distance) ** 3
            for feature in range(len(gains)):
                increment = (means[first, feature] - means[second, feature]) ** 2 * precisions[feature]
                fraction = increment / (shifted_distance + increment)
                # 1 - (1 - fraction)³, expanded to avoid cancellation.
                gains[feature] += confusion * fraction * (3 - fraction * (3 - fraction))
            pair += 1
    return gains
