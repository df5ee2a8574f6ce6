"""The held-out predictions of the outer folds, and the performance that a `Task` computes from them."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from probfs.data.outcome import Outcome
from probfs.data.sample_metadata import SampleMetadata
from probfs.models.holdout import Prediction
from probfs.runtime.types import Array, Floats, Ints


@attrs.frozen(eq=False, kw_only=True)
class FoldResult:
    """The ranking, model settings and predictions of one outer fold."""

    #: The held-out rows of the study.
    rows: Ints
    #: The ranking, as columns of the study, and the chosen panel size and grid point.
    order: Ints
    size: int
    settings: dict[str, Any]
    #: At the chosen size. Probabilities assume balanced classes, and ``risks`` the prevalence.
    prediction: Prediction
    risks: Floats | None
    losses: Floats
    #: This fold's term of each weighted mean loss, at every size.
    curve: dict[str, Floats]


@attrs.frozen(eq=False, kw_only=True)
class FoldResults:
    """The results of all outer folds. Each repeat holds out each sample exactly once.

    Parameters
    ----------
    folds : list
        Each has the held-out ``rows``, and their ``prediction`` and ``losses`` at the fold's panel size.
    outcome : Outcome
    metadata : SampleMetadata
    repeat_count : int
    held_out_fraction : float
        The mean fraction of the samples that a fold does not train on.
    """

    folds: list[FoldResult]
    outcome: Outcome
    metadata: SampleMetadata
    repeat_count: int
    held_out_fraction: float

    @property
    def losses(self) -> Floats:
        """Each sample's loss, averaged over the repeats."""
        return self.average_repeats(lambda fold: fold.losses)

    @property
    def curve(self) -> dict[str, Floats]:
        """The stratum-balanced mean of each of `Task.compute_tuning_losses`, at every panel size."""
        return {
            name: np.sum([fold.curve[name] for fold in self.folds], axis=0) / self.repeat_count
            for name in self.folds[0].curve
        }

    def average_repeats(self, get_values: Callable[[FoldResult], Any]) -> Floats:
        """Average a value of each held-out sample over the repeats.

        Parameters
        ----------
        get_values : callable
            Maps a fold to an array with a row for each of its held-out samples.

        Returns
        -------
        ndarray of shape (n_samples, ...)
        """
        totals = np.zeros((len(self.outcome), *get_values(self.folds[0]).shape[1:]))
        for fold in self.folds:
            totals[fold.rows] += get_values(fold)
        return totals / self.repeat_count


@attrs.frozen(eq=False, kw_only=True)
class Performance:
    """The cross-validated performance of an analysis, as `Task.score_folds` returns it.

    Parameters
    ----------
    estimate : float
        The error to report. Lower is better.
    interval : (float, float)
        Its 95% interval.
    chance : float
        The error of a prediction that ignores the features.
    figures : dict
        All metrics, by name.
    curve : dict of str to ndarray of shape (n_sizes,)
        Metrics by panel size, with the error first.
    predictions : dict of str to ndarray of shape (n_samples,)
        The columns of `Evaluation.predictions`, starting with ``actual`` and ``predicted``.
    scores, targets : ndarray of shape (n_samples, n_scores)
        Held-out scores, and the values that they should increase with. They are compared within batches.
    """

    estimate: float
    interval: tuple[float, float]
    chance: float
    figures: dict[str, Any]
    curve: dict[str, Floats]
    predictions: dict[str, Array]
    scores: Floats
    targets: Floats
