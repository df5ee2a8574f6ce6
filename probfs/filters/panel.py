"""`PanelFilter`: the default selector, for small panels."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from probfs.base.estimator import estimator
from probfs.data.training_set import TrainingSet
from probfs.distributions.multivariate_gaussian import Shrinkage, check_shrinkage
from probfs.filters.base import INVARIANCE_LAWS
from probfs.filters.class_model import ClassModel
from probfs.filters.greedy_filter import GreedyFilter
from probfs.filters.within_class import WithinClassStatistics
from probfs.runtime.types import Array, Floats, Ints
from probfs.runtime.validation import check_count

# The Gaussian model chooses this many features per class, or n_samples / 4 if that is more.
_MODEL_SIZE_PER_CLASS = 16
_MAX_SUBSTITUTE_COUNT = 3
# Bounds on the variance factor, so that a strong effect with a small variance can still be selected.
_VARIANCE_FACTOR_RANGE = (0.7, 1.5)


@estimator
class PanelFilter(GreedyFilter):
    """Add the feature that best separates the classes that the current panel confuses.

    Each class is a Gaussian, with one shrunk covariance. Once the panel is as large as the samples can support,
    further features are those most correlated with its discriminants, which averages out measurement noise. A
    near copy of a chosen feature is never selected.

    `summary` has three further columns. ``adds`` is the feature's contribution. ``separation`` is the resulting
    distance of the closest two classes, in standard deviations on the training samples. ``stand_ins`` lists
    correlated features that could replace it in an assay.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    shrinkage : "auto" or float, default="auto"
        The fraction by which correlations are shrunk toward zero. "auto" is 0.8, and less beyond 125 samples
        or if all features share their noise.
    n_candidates : int or None, default=2000
        Consider only this many features, and at least twice ``n_features``: those that best separate some pair
        of classes alone. None considers all, including a feature that helps only by cancelling noise.
    variance_weighting : bool, default=False
        Favour features with a large standard deviation, whose effects replicate more often. It needs features
        in one unit, such as log2 fold change. `fit_panel` sets it under ``preprocessing="auto"``.

    References
    ----------
    The method is original to probfs. It builds on forward selection (Guyon and Elisseeff 2003), and its variance
    weights on the SAM statistic (Tusher, Tibshirani and Chu 2001).

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.PanelFilter(n_features=1).fit(X, y).summary()["adds"].to_dict()
    {1: 'tells 0 from 1'}
    """

    shrinkage: Shrinkage = "auto"
    n_candidates: int | None = 2000
    variance_weighting: bool = False

    @property
    def laws(self) -> tuple[str, ...]:  # type: ignore[override]
        """The optional laws. Variance weighting depends on the units of the features."""
        excluded_law = "scale-invariant" if self.variance_weighting else None
        return tuple(law for law in INVARIANCE_LAWS if law != excluded_law)

    def rank_features(self, data: TrainingSet) -> Ints:
        candidates = self._find_candidates(data)
        subset = data if len(candidates) == data.n_features else data.subset(candidates)
        capacity = min(self.n_features, len(candidates))
        self._model = ClassModel(subset, check_shrinkage(self.shrinkage), capacity)
        self._model_size = max(_MODEL_SIZE_PER_CLASS * len(data.moments.counts), data.n_samples // 4)
        self._model_size += len(data.keep)
        self._weights = _compute_variance_weights(data)[candidates] if self.variance_weighting else 1.0
        order = super().rank_features(subset)
        self._model.add_feature(int(order[-1]))  # `criterion` is not resumed after the last step.
        self._steps = [
            step._replace(correlated_indices=candidates[step.correlated_indices])
            for step in self._model.steps
        ]
        del self._model  # A fitted selector must not hold the samples.
        scores = np.zeros(data.n_features)
        scores[candidates] = self.scores_
        self.scores_ = scores
        return candidates[order]

    def criterion(self, data: TrainingSet, chosen: list[int]) -> Iterator[Floats]:
        model = self._model
        while True:
            if len(chosen) <= self._model_size:
                compute = model.compute_gains if len(chosen) < self._model_size else model.compute_agreement
                scores = compute() * self._weights
            yield np.where(model.is_copy, -np.inf, scores)
            model.add_feature(chosen[-1], scores)

    def _find_candidates(self, data: TrainingSet) -> Ints:
        limit = data.n_features
        if self.n_candidates is not None:
            limit = max(check_count("n_candidates", self.n_candidates), 2 * self.n_features)
        if limit >= data.n_features:
            return np.arange(data.n_features)
        screening_scores = np.zeros(data.n_features)
        for first, second in combinations(WithinClassStatistics(data).means, 2):
            distances = np.abs(first - second)
            np.maximum(screening_scores, distances / (distances.mean() or 1), out=screening_scores)
        return np.union1d(data.rank(screening_scores)[:limit], data.keep)

    def _get_summary_columns(self) -> dict[str, Array]:
        names = self._get_feature_names()
        contributions, substitutes = np.full((2, len(names)), "", object)
        separations = np.full(len(names), np.nan)
        # An unselected feature is a substitute only for the selected feature most correlated with it.
        thresholds = np.where(self.get_support(), np.inf, 0.0)
        for step in self._steps[: self.n_features]:
            np.maximum.at(thresholds, step.correlated_indices, np.abs(step.correlations))
        for rank, (feature, step) in enumerate(zip(self.order_, self._steps, strict=True)):
            descriptions = [
                f"{names[index]} (r={r:.2f})"
                for index, r in zip(step.correlated_indices, step.correlations, strict=True)
                if index != feature and abs(r) >= thresholds[index]
            ]
            substitutes[feature] = ", ".join(descriptions[:_MAX_SUBSTITUTE_COUNT])
            is_beyond_model = rank >= self._model_size and not step.contribution.startswith("nothing")
            contributions[feature] = "backing" if is_beyond_model else step.contribution
            separations[feature] = step.separation
        return {"adds": contributions, "separation": separations, "stand_ins": substitutes}


def _compute_variance_weights(data: TrainingSet) -> Floats:
    """Return the square of ``2s / (s + median s)``, the factor by which SAM's offset s₀ scales a t statistic."""
    if data.constant.all():
        return np.ones(data.n_features)
    deviations = np.sqrt(data.moments.total)
    median = np.median(deviations[~data.constant])
    return np.clip(2 * deviations / (deviations + median), *_VARIANCE_FACTOR_RANGE) ** 2
