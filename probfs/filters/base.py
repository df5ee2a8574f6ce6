"""`Filter`: the base class of all filters."""

from functools import cache
from typing import Any, ClassVar

import numpy as np

from probfs.base.selector import Selector
from probfs.data.ranking import TieBreaker
from probfs.data.training_set import TrainingSet
from probfs.runtime.types import Floats, Mask

#: The optional laws that every built-in filter satisfies.
INVARIANCE_LAWS: tuple[str, ...] = ("symmetric", "scale-invariant", "any-storage")


class Filter(Selector):
    """A `Selector` that ranks features from the data alone, without fitting a classifier.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    """

    #: The optional laws that `probfs.testing.suite` checks: "symmetric", "scale-invariant", "any-storage".
    laws: ClassVar[tuple[str, ...]] = ()

    def score_ties(self, data: TrainingSet) -> Floats | None:
        """Compute a secondary score that orders tied features. It is called only if there is a tie.

        Parameters
        ----------
        data : TrainingSet
            The training samples.

        Returns
        -------
        ndarray of shape (n_features,) or None
            Higher is better, as in ``data.explained``. With None, ties are ordered pseudo-randomly and
            independently of the outcome.
        """
        return None

    def _create_tie_breaker(self, data: TrainingSet) -> TieBreaker:
        """Wrap `score_ties` so that it is validated and computed at most once."""

        @cache
        def compute_scores() -> Floats | None:
            with np.errstate(divide="ignore", invalid="ignore"):  # A constant feature gives 0 / 0.
                scores = self.score_ties(data)
            return None if scores is None else self._check_scores(scores, "score_ties", data.constant)

        return compute_scores

    def _check_scores(self, result: Any, hook_name: str, is_ignored: Mask) -> Floats:
        """Convert the ``result`` of a subclass's hook to one float per feature, zero where ``is_ignored``."""
        scores = np.asarray(result)
        source = f"{type(self).__name__}.{hook_name}"
        if scores.shape != is_ignored.shape or scores.dtype.kind not in "fiub":
            raise ValueError(
                f"{source} must return one number for each feature, shape {is_ignored.shape}, but returned "
                f"{scores.dtype} of shape {scores.shape}. Reduce over the samples, axis=0."
            )
        scores = np.where(is_ignored, 0.0, scores).astype(np.float64, copy=False)
        if np.isnan(scores).any():
            raise ValueError(
                f"{source} returned NaN for feature {self._get_feature_names()[np.isnan(scores)][0]!r}. "
                "Only a constant feature may score NaN. Check for 0 / 0 or the log of a negative number."
            )
        return scores
