"""Cross-validation folds that are stratified, keep groups together and adapt to the smallest class."""

import warnings
from collections.abc import Iterator
from typing import Any, TypeAlias

import attrs
import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from probfs.data.outcome import Outcome
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Ints

#: Rows to train on, and rows to hold out.
Split: TypeAlias = tuple[Ints, Ints]

_MAX_SPLIT_ATTEMPTS = 20
_MAX_GREEDY_GROUP_COUNT = 300


@attrs.frozen(eq=False)
class FixedSplitter:
    """A scikit-learn splitter that yields fixed ``splits``, and rejects an ``X`` with another row count."""

    splits: list[Split] = attrs.field(repr=False)

    def split(self, X: ArrayLike, y: ArrayLike = None, groups: ArrayLike = None) -> Iterator[Split]:
        """Return each pair of training and held-out rows."""
        if X.shape[0] != sum(map(len, self.splits[0])):
            raise InputError(
                "An estimator cross-validates on a subset of its samples, so its folds would split groups. "
                "Set its parameters to fixed values, or use classifier_grid."
            )
        return iter(self.splits)

    def get_n_splits(self, *args: Any, **kwargs: Any) -> int:
        """Return the number of splits."""
        return len(self.splits)


def count_class_units(strata: Ints, groups: Ints | None) -> Ints:
    """Return the number of samples, or of groups if there are any, in each stratum."""
    return np.bincount(strata if groups is None else np.unique([strata, groups], axis=1)[0])


def create_splits(
    outcome: Outcome, groups: Ints | None, fold_count: int, seed: int, min_unit_count: int = 1
) -> list[Split]:
    """Return up to ``fold_count`` splits that hold out each sample once.

    Every stratum keeps ``min_unit_count`` samples, or groups, in each training fold.
    """
    strata = outcome.strata
    smallest_count = int(count_class_units(strata, groups).min())
    if smallest_count <= min_unit_count:
        unit = "samples" if groups is None else "groups"
        raise InputError(
            f"Cross-validation needs {min_unit_count + 1} or more {unit} in every class, but the smallest has "
            f"{smallest_count} here. Each nested level reduces that count: drop or merge small classes, or "
            "use a method without internal cross-validation."
        )
    if smallest_count // 2 < min_unit_count:  # Two folds would leave a class of three with one sample.
        fold_count = max(fold_count, 3)
    fold_count = min(fold_count, smallest_count)
    if not strata.any():
        splitter = KFold if groups is None else GroupKFold
        return list(splitter(fold_count, shuffle=True, random_state=seed).split(strata, strata, groups))
    if groups is None:
        return _split_strata(strata, fold_count, seed)
    return _split_groups(strata, groups, fold_count, seed, min_unit_count)


def _split_strata(strata: Ints, fold_count: int, seed: int) -> list[Split]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return list(StratifiedKFold(fold_count, shuffle=True, random_state=seed).split(strata, strata))


def _split_groups(strata: Ints, groups: Ints, fold_count: int, seed: int, min_unit_count: int) -> list[Split]:
    _, first_rows, group_indices = np.unique(groups, return_index=True, return_inverse=True)
    group_counts = np.bincount(strata[first_rows], minlength=strata.max() + 1)
    if len(first_rows) > _MAX_GREEDY_GROUP_COUNT and group_counts.min() >= 2 * fold_count:
        # Random assignment balances this many groups, and StratifiedGroupKFold would take seconds.
        group_splits = _split_strata(strata[first_rows], fold_count, seed)
        masks = (np.isin(group_indices, test) for _, test in group_splits)
        return [(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)) for is_held_out in masks]
    rng = np.random.default_rng(seed)
    # The splitter is greedy, and can put all of a rare class in one fold.
    for _ in range(_MAX_SPLIT_ATTEMPTS):
        shuffled_groups = rng.permutation(groups.max() + 1)[groups]
        candidates = StratifiedGroupKFold(fold_count).split(strata, strata, shuffled_groups)
        splits = [(train, test) for train, test in candidates if len(test)]
        unit_counts = (count_class_units(strata[train], groups[train]) for train, _ in splits)
        if all(len(counts) > strata.max() and counts.min() >= min_unit_count for counts in unit_counts):
            return splits
    raise InputError(
        "The groups cannot be split so that every fold trains on enough of each class. Use finer groups."
    )
