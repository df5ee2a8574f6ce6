"""Golub's weighted voting classifier and its Predictor."""

import attrs
import numpy as np

from probfs.base.estimator import estimator
from probfs.matrix.blocks import BLOCK_SIZE
from probfs.matrix.moments import Moments, divide_safely
from probfs.models.base import ClassWeight, PredictorClassifier
from probfs.models.calibration import fit_slope
from probfs.models.predictor import Predictor, compute_inner_products, map_row_blocks
from probfs.runtime.types import Array, ArrayLike, Floats, Ints, StoredMatrix
from probfs.runtime.validation import check_number

# Replaces the infinite score of a feature with no variance within classes.
_MAX_SCORE = 1e6
# The maximum log odds per standard deviation of the total vote. The minimum is its reciprocal.
_MAX_SLOPE = np.exp(10)


@attrs.frozen(eq=False)
class VotingPredictor(Predictor):
    """Each feature votes ``v = weight × (x - midpoint)`` for each class; both have shape (n_classes, n_features)."""

    reads_stored = True

    weights: Floats
    midpoints: Floats
    priors: Floats

    def sum_votes(self, X: StoredMatrix) -> Floats:
        """Return ``Σ v``, of shape (n_samples, n_classes)."""
        return compute_inner_products(X, self.weights) - np.vecdot(self.weights, self.midpoints)

    def scores(self, X: StoredMatrix) -> Floats:
        """Return the total vote plus the log prior."""
        return self.sum_votes(X) + np.log(self.priors)

    def compute_strength(self, X: StoredMatrix) -> Floats:
        """Return the difference in ``Σ v`` between the top two classes, divided by their total ``Σ |v|``."""
        absolute_sums = map_row_blocks(self._sum_absolute_votes, X, 1 + BLOCK_SIZE // X.shape[1])
        top_two = np.arange(X.shape[0])[:, None], np.argsort(-self.scores(X), kind="stable")[:, :2]
        differences = self.sum_votes(X)[top_two] @ [1, -1]
        return divide_safely(differences, absolute_sums[top_two].sum(axis=1)).clip(0, 1)

    def _sum_absolute_votes(self, X: Floats) -> Floats:
        class_rows = zip(self.weights, self.midpoints, strict=True)
        return np.column_stack([np.abs(X - midpoints) @ np.abs(weights) for weights, midpoints in class_rows])


@estimator
class WeightedVotingClassifier(PredictorClassifier):
    """Golub's predictor: each standardised feature votes ``(μ₁ - μ₂) / (σ₁ + σ₂) × (x - (μ₁ + μ₂) / 2)``.

    Every input feature votes. For the published predictor, take log10 of the intensities and first select with
    ``SignalToNoiseFilter(n_features=50, per_class=True)``.

    `predict` always returns a class. `predict_or_abstain` returns None where `prediction_strength` is low.

    Two parts extend the published method. With more than two classes, each class is compared with the rest, and
    the highest total is predicted. Probabilities are a softmax of the totals, times one factor that is fitted on
    the training samples.

    Parameters
    ----------
    class_weight : "balanced", None or mapping from label to weight
        "balanced" uses the votes alone, as published. None adds the class frequencies as priors.

    References
    ----------
    Golub et al. (1999).

    Examples
    --------
    >>> from probfs import WeightedVotingClassifier
    >>> classifier = WeightedVotingClassifier().fit([[0, 1], [1, 0], [4, 5], [5, 4]], ["a", "a", "b", "b"])
    >>> classifier.predict_or_abstain([[0, 0], [0, 5], [5, 5]]).tolist()
    ['a', None, 'b']
    """

    laws = ("symmetric", "scale-invariant", "any-storage")

    reads_stored = True

    class_weight: ClassWeight = "balanced"

    def learn(self, X: StoredMatrix, y: Ints, class_weights: Floats) -> VotingPredictor:
        moments = Moments.from_matrix(X, y)
        scores = moments.compute_signal_to_noise().clip(-_MAX_SCORE, _MAX_SCORE)
        weights = divide_safely(scores, np.sqrt(moments.total / len(y)))
        counts = moments.counts[:, None]
        other_class_means = moments.mean - counts / (len(y) - counts) * (moments.means - moments.mean)
        weighted_counts = moments.counts * class_weights
        priors = weighted_counts / weighted_counts.sum()
        predictor = VotingPredictor(weights, (moments.means + other_class_means) / 2, priors)
        totals = predictor.sum_votes(X)
        scale = 1 / (totals.std() or 1)
        slope = fit_slope(scale * totals, y, 1 / moments.counts, 1 / _MAX_SLOPE, _MAX_SLOPE)
        return attrs.evolve(predictor, weights=slope * scale * weights)

    def prediction_strength(self, X: ArrayLike) -> Floats:
        """Compute the agreement among the votes, from 0 to 1: ``|Σ v| / Σ |v|`` for two classes.

        With more classes, it is the difference between the top two totals, divided by ``Σ |v|`` of both. It is
        zero where a prior reverses the vote.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        matrix = self._check_prediction_input(X)
        return self.rule_.compute_strength(matrix)

    def predict_or_abstain(self, X: ArrayLike, min_strength: float = 0.3) -> Array:
        """Predict the label of each sample, or None if its `prediction_strength` is low.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.
        min_strength : float
            The minimum strength of a prediction. The default is Golub's.

        Returns
        -------
        ndarray of object of shape (n_samples,)
        """
        is_confident = self.prediction_strength(X) >= check_number("min_strength", min_strength, 0, 1)
        labels = self.predict(X).astype(object)
        labels[~is_confident] = None
        return labels
