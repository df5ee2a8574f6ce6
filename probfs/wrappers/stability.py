"""`StabilitySelection`, and the complementary half-samples that it draws."""

from functools import partial
from typing import Any

import numpy as np
from scipy.stats.contingency import crosstab

from probfs.base.estimator import estimator
from probfs.base.fitting import accepts_nan, clone_with_seed
from probfs.base.selector import DEFAULT_SIZE, Selector
from probfs.base.selector_adapter import check_selector, get_max_size, run_selector
from probfs.data.outcome import OutcomeKind
from probfs.data.training_set import TrainingSet
from probfs.embedded.lasso import LassoSelector
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.parallel import run_parallel
from probfs.runtime.threads import get_thread_count
from probfs.runtime.types import Array, Ints, Mask
from probfs.runtime.validation import check_count, check_number, check_seed

# For up to this many unpaired groups, every assignment to the halves is tried. Beyond, 2**this random ones are.
_MAX_ENUMERATED_GROUP_COUNT = 10
_MAX_SPLIT_ATTEMPTS = 100


@estimator
class StabilitySelection(Selector):
    """Select the features that another selector selects in most random halves of the samples. There may be none.

    Halves are drawn in complementary pairs, are stratified, and do not split the ``groups`` of `fit`. Data without
    two disjoint halves that contain every class are rejected. Ties are ordered by mean rank.

    Parameters
    ----------
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    n_features : int, optional
        The maximum number of stable features to select. By default there is no limit.
    selector : probfs or scikit-learn selector, optional
        The selector to fit on each half. Its size parameter is q, the maximum number of features that it selects
        beyond those in ``keep``. The default is a `LassoSelector` whose q makes the bound below at most 1.
    n_subsamples : int, default=50
        The number of halves, rounded up to an even number.
    threshold : float, default=0.75
        The selection frequency, above ½, at which a feature is stable.
    outcome : {"auto", "classes", "continuous"}, default="auto"
        How to parse ``y``. "auto" treats integers as classes, so pass "continuous" for integer doses.
    random_state : int or None, default=0
        The seed of the halves, and of a ``selector`` that has no seed.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The fraction of halves in which each feature was selected.
    stable_ : ndarray of int
        The features at or above ``threshold``, best first.
    false_selection_bound_ : float
        ``q² / (d (2 threshold - 1))`` for d features. It bounds the expected number of noise features in
        ``stable_``, if all noise features are equally likely to be selected.

    References
    ----------
    Meinshausen and Bühlmann (2010); Shah and Samworth (2013).

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> selector = probfs.AnovaFilter(n_features=1)
    >>> probfs.StabilitySelection(selector=selector, n_subsamples=10).fit(X * 3, y * 3).stable_.tolist()
    [1]
    """

    supports_continuous = True

    n_features: int | None = None  # type: ignore[assignment]
    selector: Any = None
    n_subsamples: int = 50
    threshold: float = 0.75
    outcome: OutcomeKind = "auto"
    random_state: int | None = 0

    def rank_features(self, data: TrainingSet) -> Ints:
        margin = 2 * check_number("threshold", self.threshold, 0.5, 1, exclude_low=True) - 1
        pair_count = (check_count("n_subsamples", self.n_subsamples) + 1) // 2
        seed = check_seed(self.random_state)
        d = max(1, int(np.delete(~data.constant, data.keep).sum()))
        selector = clone_with_seed(self._get_selector(max(1, int((d * margin) ** 0.5))), seed)
        q = min(get_max_size(selector), d)
        self.false_selection_bound_ = q**2 / (d * margin)
        size = q + len(data.keep)
        halves = draw_complementary_halves(data, pair_count, np.random.default_rng(seed))
        tasks = [partial(_select_on_half, selector, rows, size, seed) for rows in halves]
        counts, rank_sums = np.zeros((2, data.n_features))
        for selected in run_parallel(tasks, data, "Subsampling", get_thread_count()):
            counts[selected] += 1
            rank_sums[selected] += size - np.arange(len(selected))  # The best feature gets the highest rank.
        self.scores_ = np.where(data.constant, 0, counts / len(halves))
        order = data.kept_first(data.rank(self.scores_, lambda: rank_sums))
        self.stable_ = order[self.scores_[order] >= self.threshold]
        return order

    def _get_selector(self, default_size: int) -> Any:
        if self.selector is None:
            return LassoSelector(n_features=default_size)
        check_selector(self.selector)
        keep = self.selector.keep if isinstance(self.selector, Selector) else None
        if keep is not None and np.size(keep):
            raise InputError("Pass keep to StabilitySelection, not to its selector.")
        return self.selector

    def _accepts_nan(self) -> bool:
        return accepts_nan(self.selector)

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        return self.scores_ >= self.threshold

    def _check_n_features(self) -> int:
        return DEFAULT_SIZE if self.n_features is None else super()._check_n_features()

    def _get_selection_limit(self) -> int | None:
        return None if self.n_features is None else self._check_n_features()

    def _get_outcome_kind(self) -> OutcomeKind:
        if self.outcome == "auto" and isinstance(self.selector, Selector):
            return self.selector._get_outcome_kind()
        return self.outcome

    def _get_summary_columns(self) -> dict[str, Array]:
        return {"stable": self.scores_ >= self.threshold}


def _select_on_half(selector: Any, rows: Ints, size: int, seed: int, data: TrainingSet) -> Ints:
    half = data.samples(rows)
    if np.ptp(half.target.response) == 0:
        return np.empty(0, np.intp)
    return run_selector(selector, half, size, seed)[0].selected


def draw_complementary_halves(data: TrainingSet, pair_count: int, rng: np.random.Generator) -> list[Ints]:
    """Return the row indices of ``2 * pair_count`` halves. Each consecutive pair partitions the samples.

    The halves of a pair share no group, which makes their selections independent. Each contains every stratum.
    """
    group_codes = np.arange(data.n_samples) if data.groups is None else data.groups
    groups = np.unique(group_codes, return_inverse=True)[1]
    stratum_counts = crosstab(groups, data.target.strata).count
    _check_group_counts(data, stratum_counts)
    patterns = np.unique(stratum_counts > 0, axis=0, return_inverse=True)[1].ravel()
    group_sets: list[Ints] = [np.flatnonzero(patterns == pattern) for pattern in np.unique(patterns)]
    # In a smaller half every standardised feature fits the outcome exactly, so the column order would decide.
    min_size = max(stratum_counts.shape[1], 2) + 1
    halves: list[Ints] = []
    for _ in range(pair_count):
        for _attempt in range(_MAX_SPLIT_ATTEMPTS):
            is_first = _split_groups(stratum_counts, group_sets, min_size, rng)
            if is_first is not None:
                break
        else:
            grouping = "" if data.groups is None else f" in {len(stratum_counts)} groups"
            raise InputError(
                f"StabilitySelection found no split of the {data.n_samples} samples{grouping} into two disjoint halves "
                f"that each have at least {min_size} samples{'' if data.classes is None else ' and every class'}. "
                "Its false selection bound requires one. Use more samples, finer groups or another selector."
            )
        halves += [np.flatnonzero(is_first[groups]), np.flatnonzero(~is_first[groups])]
    return halves


def _check_group_counts(data: TrainingSet, stratum_counts: Ints) -> None:
    is_in_one_group = np.count_nonzero(stratum_counts, axis=0) < 2
    if is_in_one_group.any():
        unit = "sample" if data.groups is None else "group"
        subject = "y" if data.classes is None else f"class {format_list(data.classes[is_in_one_group])}"
        remedy = "Drop or merge that class" if data.groups is None else "Use finer groups"
        raise InputError(
            f"StabilitySelection needs two disjoint halves that each represent the outcome, but {subject} occurs "
            f"in only 1 {unit}. {remedy}, or use another selector."
        )


def _split_groups(
    stratum_counts: Ints, group_sets: list[Ints], min_size: int, rng: np.random.Generator
) -> Mask | None:
    """Return which groups form the first half, or None if a half lacks a stratum or is below ``min_size``.

    Each of ``group_sets`` (groups that contain the same strata) is split evenly. The unpaired group of each odd
    set is then assigned so that the halves are valid and as balanced as possible.
    """
    is_first = np.zeros(len(stratum_counts), bool)
    unpaired: list[int] = []
    for group_set in group_sets:
        shuffled = rng.permutation(group_set)
        is_first[shuffled[: len(shuffled) // 2]] = True
        if len(shuffled) % 2:
            unpaired.append(shuffled[-1])
    if len(unpaired) > _MAX_ENUMERATED_GROUP_COUNT:
        assignments = rng.integers(2, size=(2**_MAX_ENUMERATED_GROUP_COUNT, len(unpaired)))
    else:
        assignments = (rng.permutation(2 ** len(unpaired))[:, None] >> np.arange(len(unpaired))) & 1
    first_counts = stratum_counts[is_first].sum(axis=0) + assignments @ stratum_counts[unpaired]
    counts = np.stack([first_counts, stratum_counts.sum(axis=0) - first_counts])
    is_valid = (counts > 0).all(axis=(0, 2)) & (counts.sum(axis=2) >= min_size).all(axis=0)
    if not is_valid.any():
        return None
    differences = counts[0] - counts[1]
    imbalances = np.abs(differences).sum(axis=1) + np.abs(differences.sum(axis=1))
    is_first[unpaired] = assignments[np.where(is_valid, imbalances, np.inf).argmin()]
    return is_first
