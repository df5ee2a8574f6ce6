"""`GreedyFilter`: the base class of filters that add one feature at a time."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from probfs.data.ranking import find_best_index
from probfs.data.training_set import TrainingSet
from probfs.filters.base import Filter
from probfs.runtime.types import Floats, Ints, Mask


class GreedyFilter(Filter):
    """A `Filter` that repeatedly adds the feature with the highest score, given those already chosen.

    A subclass implements `criterion`. Features in ``keep`` are chosen first, and constant features last. Ties are
    ordered independently of the outcome, unless it also implements `score_ties`. A score of ``-inf`` makes a
    feature ineligible, and the selection ends when only ineligible features remain.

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
        Each feature's score at the step that chose it; for the other features, at the last step.
    """

    @abstractmethod
    def criterion(self, data: TrainingSet, chosen: list[int]) -> Floats | Iterator[Floats]:
        """Score every feature as the next one to add.

        Either return the scores, to be called again at each step, or keep running totals in a generator that
        yields them.

        Parameters
        ----------
        data : TrainingSet
            The training samples.
        chosen : list of int
            The columns chosen so far. After each ``yield``, this list has grown by one.

        Returns
        -------
        ndarray of shape (n_features,), or an iterator of them
            Higher is better.
        """

    def rank_features(self, data: TrainingSet) -> Ints:
        chosen: list[int] = []
        is_chosen = np.zeros(data.n_features, bool)
        step_scores = self._iterate_scores(data, chosen)
        tie_breaker = self._create_tie_breaker(data)
        self.scores_ = np.zeros(data.n_features)
        for step in range(min(self.n_features, data.n_features)):
            is_ignored = is_chosen | data.constant
            scores = self._check_scores(next(step_scores), "criterion", is_ignored)
            np.copyto(self.scores_, scores, where=~is_chosen)
            if step < len(data.keep):
                chosen.append(int(data.keep[step]))
            elif is_ignored.all():
                chosen.append(int(is_chosen.argmin()))
            else:
                chosen.append(find_best_index(scores, ~is_ignored, tie_breaker, data.get_tie_keys))
            is_chosen[chosen[-1]] = True
        return np.array(chosen)

    def _iterate_scores(self, data: TrainingSet, chosen: list[int]) -> Iterator[Floats]:
        """Yield the scores of each step, whether `criterion` is a function or a generator."""
        result: Floats | Iterator[Floats] | None = None
        while True:
            with np.errstate(divide="ignore", invalid="ignore"):  # A constant feature gives 0 / 0.
                if not isinstance(result, Iterator):
                    result = self.criterion(data, chosen)
                scores = next(result, None) if isinstance(result, Iterator) else result
            if scores is None:
                raise ValueError(
                    f"{type(self).__name__}.criterion produced no scores after {len(chosen)} feature(s). "
                    "Return them, or yield them in a `while True:` loop."
                )
            yield scores

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        return self.scores_ > -np.inf

    def _is_expected_infinity(self, scores: Floats) -> Mask | bool:
        return scores < 0
