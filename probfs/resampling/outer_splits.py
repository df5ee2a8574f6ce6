"""The outer splits of `evaluate` and `compare`: repeated stratified folds, or the user's ``cv``."""

from collections.abc import Iterable
from copy import deepcopy
from numbers import Integral
from typing import Any, Self

import attrs
import numpy as np

from probfs.data.dataset import Dataset
from probfs.data.outcome import Outcome
from probfs.data.splits import Split, create_splits
from probfs.resampling.procedure import Procedure
from probfs.resampling.settings import AnalysisSettings
from probfs.resampling.study import Study
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Ints
from probfs.runtime.validation import check_count

# With more samples, the variance of a single repeat is low enough.
_MAX_REPEATED_SAMPLE_COUNT = 500
# The interval's coverage was measured with folds that train on at least about half of the samples.
_MIN_TRAINING_FRACTION = 0.4


@attrs.frozen(eq=False)
class OuterSplits:
    """Splits of a study's rows, by repeat. Each repeat holds out each sample exactly once."""

    repeats: list[list[Split]]
    #: The requested number of folds. It is None for the user's splits, which ``cv_name`` then names.
    fold_count: int | None
    cv_name: str | None = None

    @classmethod
    def from_settings(cls, settings: AnalysisSettings, study: Study, procedure: Procedure) -> Self:
        """Create the splits that ``cv``, or else ``n_folds`` and ``n_repeats``, specify."""
        cv = settings.cv
        if cv is None:
            fold_count = 5 if settings.n_folds is None else check_count("n_folds", settings.n_folds, 2)
            repeat_count = 3 if len(study.outcome) <= _MAX_REPEATED_SAMPLE_COUNT else 1
            if settings.n_repeats is not None:
                repeat_count = check_count("n_repeats", settings.n_repeats)
            return cls(_create_repeats(study, procedure, fold_count, repeat_count), fold_count)
        if settings.n_folds is not None or settings.n_repeats is not None:
            raise InputError("cv defines the splits, so it conflicts with n_folds and n_repeats. Omit them.")
        if isinstance(cv, Integral):
            fold_count = check_count("cv", cv, 2)
            return cls(_create_repeats(study, procedure, fold_count, 1), fold_count)
        if isinstance(cv, str | type) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
            raise InputError(f"cv must be a fold count, a splitter or (train, test) index pairs, not {cv!r}.")
        pairs = _run_splitter(settings, study) if hasattr(cv, "split") else cv
        splits = [_check_split(index, pair, study, procedure) for index, pair in enumerate(pairs)]
        cv_name = type(cv).__name__ if hasattr(cv, "split") else "index pairs"
        return cls(_group_repeats([split for split in splits if len(split[1])], study), None, cv_name)

    @property
    def splits(self) -> list[Split]:
        """The splits of all repeats."""
        return [split for repeat in self.repeats for split in repeat]

    def add_training_size_caution(self, study: Study) -> Study:
        """Add a caution to the study if the typical sample is predicted from a small training set."""
        pair_count = sum(len(train) * len(test) for train, test in self.splits) / len(self.repeats)
        fraction = pair_count / len(study.outcome) ** 2
        if self.cv_name is None or fraction >= _MIN_TRAINING_FRACTION:
            return study
        return study.add_caution(
            "small-training-folds",
            f"With this cv, a sample is predicted from {fraction:.0%} of the samples on average, so the error and "
            "its interval may be too high for a panel that is fitted to all of them. Use larger training sets.",
        )

    def apply_permutation(self, study: Study, procedure: Procedure, source_rows: Ints) -> list[Split]:
        """Return the splits of a ``study`` in which each sample has taken the outcome of its ``source_rows`` entry.

        The user's splits may depend on the outcome in any way, so each sample also takes that row's folds.
        """
        if self.fold_count is not None:
            repeats = _create_repeats(study, procedure, self.fold_count, len(self.repeats))
            return [split for repeat in repeats for split in repeat]
        return [
            (np.flatnonzero(np.isin(source_rows, train)), np.flatnonzero(np.isin(source_rows, test)))
            for train, test in self.splits
        ]


def _create_repeats(
    study: Study, procedure: Procedure, fold_count: int, repeat_count: int
) -> list[list[Split]]:
    seeds = np.random.default_rng(procedure.seed).integers(2**31, size=repeat_count).tolist()
    groups = study.metadata.groups
    return [create_splits(study.outcome, groups, fold_count, seed, 1 + procedure.is_nested) for seed in seeds]


def _run_splitter(settings: AnalysisSettings, study: Study) -> list[Any]:
    """Split all of the user's rows, with the codes of the groups that were given or detected."""
    splitter = deepcopy(settings.cv)
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = settings.random_state
    groups = settings.groups
    if study.metadata.groups is not None:
        # An excluded sample is a group of its own.
        groups = len(study.outcome) + np.arange(len(study.is_analyzed))
        groups[study.is_analyzed] = study.metadata.groups
    X = settings.X.X if isinstance(settings.X, Dataset) else settings.X
    y = settings.y.decode_values() if isinstance(settings.y, Outcome) else settings.y
    try:
        return list(splitter.split(X, y, groups))
    except (TypeError, ValueError) as error:
        raise InputError(f"cv could not split the samples: {error}") from error


def _check_split(index: int, pair: Any, study: Study, procedure: Procedure) -> Split:
    """Convert a pair of the user's row indices to sorted rows of the study, and reject it if it leaks."""
    label = f"Split {index} of cv"
    input_rows = np.arange(len(study.is_analyzed))
    try:
        train_counts, test_counts = (
            np.bincount(input_rows[np.asarray(indices)], minlength=len(input_rows))[study.is_analyzed]
            for indices in pair
        )
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"{label} must be a (train, test) pair of arrays of row indices below {len(input_rows):,}: {error}"
        ) from error
    is_repeated = train_counts + test_counts > 1
    if is_repeated.any():
        raise InputError(
            f"{label} has samples {format_list(study.sample_ids[is_repeated])} in both train and test, or twice in "
            "one of them. List each row at most once in a split."
        )
    train = np.flatnonzero(train_counts)
    test = np.flatnonzero(test_counts)
    leaked = test[np.isin(study.unit_codes[test], study.unit_codes[train])]
    if len(leaked):
        raise InputError(
            f"{label} holds out samples {format_list(study.sample_ids[leaked])} but trains on others of their "
            "groups, which were given or detected as patients or replicates. Use a splitter that keeps groups "
            "together, such as StratifiedGroupKFold."
        )
    strata = study.outcome.strata
    unit_strata = np.unique([strata[train], study.unit_codes[train]], axis=1)[0]
    unit_counts = np.bincount(unit_strata, minlength=strata.max() + 1)
    if unit_counts.min() < 1 + procedure.is_nested:
        classes = procedure.task.classes
        stratum = "a stratum" if classes is None else f"class {classes.tolist()[unit_counts.argmin()]!r}"
        raise InputError(
            f"{label} trains on {unit_counts.min()} independent sample(s) of {stratum}, and needs "
            f"{1 + procedure.is_nested} or more. Use a stratified splitter, or larger training sets."
        )
    return train, test


def _group_repeats(splits: list[Split], study: Study) -> list[list[Split]]:
    """Group consecutive splits into repeats, each of which holds out each sample exactly once."""
    repeats = []
    pending = []
    counts = np.zeros(len(study.outcome), np.intp)
    for split in splits:
        pending.append(split)
        counts[split[1]] += 1
        if (counts == 1).all():
            repeats.append(pending)
            pending = []
            counts[:] = 0
    if pending or not repeats:
        raise InputError(
            "The error and its interval need cv to hold out each sample exactly once in each repeat, with the "
            f"splits of a repeat consecutive. After {len(repeats)} complete repeat(s), it does not for samples "
            f"{format_list(study.sample_ids[counts != 1])}. Use a splitter such as RepeatedStratifiedKFold or "
            "LeaveOneGroupOut. For a single test set, call fit_panel on the training samples and predict the others."
        )
    return repeats
