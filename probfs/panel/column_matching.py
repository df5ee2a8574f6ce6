"""Matching of a panel's inputs to the columns of new samples."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd
from scipy import sparse

from probfs.data.dataset import Dataset
from probfs.matrix.frames import convert_to_pandas
from probfs.matrix.validation import check_matrix
from probfs.preprocessing.statistics import compute_sample_totals
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import ArrayLike, Floats, Ints, Mask, StoredMatrix

# The suffixes that `read`, pandas and polars append to a repeated column name.
_NUMBERED_NAME = re.compile(r"(.+?)(?: \(\d+\)|\.\d+|_duplicated_\d+)")


@attrs.frozen(eq=False)
class NewSamples:
    """A Dataset, a pandas DataFrame, or a validated matrix with the training columns in training order."""

    table: ArrayLike
    names: list[str] | None
    sample_ids: Sequence[object]

    @classmethod
    def from_input(cls, X: ArrayLike, training_feature_count: int) -> Self:
        """Validate the ``X`` argument of a prediction method."""
        X = convert_to_pandas(X)
        if isinstance(X, Dataset):
            return cls(X, X.feature_names, X.sample_ids)
        if hasattr(X, "iloc"):
            X = X.to_frame().T.infer_objects() if X.ndim == 1 else X  # A Series is one sample.
            if not len(X):
                raise InputError("X has no rows. Pass one row for each sample.")
            return cls(X, X.columns.map(str).tolist(), X.index)
        matrix = check_matrix(X, allow_nan=True)
        if matrix.shape[1] != training_feature_count:
            raise InputError(
                f"An array X must have all {training_feature_count:,} training columns, not "
                f"{matrix.shape[1]:,}. To match the panel's inputs by name, pass a DataFrame."
            )
        return cls(matrix, None, range(matrix.shape[0]))

    def locate_columns(self, names: Sequence[str], training_columns: Ints) -> Ints:
        """Return the column index of each name, or -1 if it is absent."""
        if self.names is None:
            return training_columns
        if isinstance(self.table, Dataset):
            return self.table.locate_features(names)
        indices = {name: index for index, name in enumerate(self.names)}
        return np.array([indices.get(name, -1) for name in names], np.intp)

    def take_columns(self, columns: Ints) -> StoredMatrix:
        """Return the validated values of ``columns``."""
        if not len(columns):
            return np.empty((len(self.sample_ids), 0))
        table = self.table.X if isinstance(self.table, Dataset) else self.table
        if not np.array_equal(columns, np.arange(table.shape[1])):
            table = table.iloc[:, columns] if hasattr(table, "iloc") else table[:, columns]
        return check_matrix(table, allow_nan=True)

    def check_occurrences(
        self, inputs: list[str], features: list[str], numbered_names: Sequence[str] | None
    ) -> None:
        """Raise an InputError if an input occurs twice, or a panel feature more often than in training.

        ``numbered_names`` is the result of `find_numbered_names` for the training names, if known.
        """
        if self.names is None:
            return
        names = pd.Index(self.names)
        repeated_names = names[names.duplicated()].intersection(inputs).tolist()
        if numbered_names is not None:
            expected = {name.casefold() for name in numbered_names}
            actual = find_numbered_names(self.names, features)
            repeated_names += [_remove_suffix(name) for name in actual if name.casefold() not in expected]
        if repeated_names:
            raise InputError(
                f"The new data have more than one column named {format_list(dict.fromkeys(repeated_names))}, and "
                "more than the training data had, so the panel's input is ambiguous. Remove the extra columns."
            )


def find_numbered_names(names: Iterable[str], features: list[str]) -> tuple[str, ...]:
    """Return the names that repeat one of ``features`` with a numeric suffix, such as ``TP53 (2)``."""
    feature_stems = {name.casefold() for feature in features for name in (feature, _remove_suffix(feature))}
    stems = {name: _remove_suffix(name) for name in names}
    # If the stem is not itself a name, the suffix is a version number or a decimal fraction.
    return tuple(
        name
        for name, stem in stems.items()
        if stem != name and stem in stems and stem.casefold() in feature_stems
    )


def _remove_suffix(name: str) -> str:
    match = _NUMBERED_NAME.fullmatch(name)
    return match[1] if match else name


def impute_absent_genes(X: StoredMatrix, is_present: Mask, shares: Floats) -> StoredMatrix:
    """Insert a column for each absent gene, so that each sample has the library size implied by ``shares``.

    Only the sum of the inserted columns is read, so the first one receives all the imputed counts.
    """
    absent_share = shares[~is_present].sum()
    absent_counts = compute_sample_totals(X) * absent_share / (1 - absent_share)
    rows = np.arange(X.shape[0])
    shape = (len(rows), np.count_nonzero(~is_present))
    absent_columns = sparse.csr_array((absent_counts, (rows, np.zeros_like(rows))), shape)
    order = np.argsort(np.argsort(~is_present, kind="stable"))
    if sparse.issparse(X):
        return sparse.hstack([X, absent_columns], format="csr")[:, order].sorted_indices()
    return np.hstack([X, absent_columns.toarray()]).take(order, axis=1)
