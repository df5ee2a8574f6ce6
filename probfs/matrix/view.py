"""Row and column subsets of a large matrix, such as a training fold, that do not copy it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol, Self

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.matrix.protocol import FeatureMatrix
from probfs.runtime.types import Array, Ints, StoredMatrix

#: A matrix with fewer stored values is faster to copy than to read in place.
MIN_VIEW_SIZE = 2**21


class ColumnStep(Protocol):
    """A transform in which each value depends only on its own column."""

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        """Return the transformed samples."""

    def select_columns(self, columns: Any) -> Self:
        """Return the step restricted to ``columns``, which are indices or a slice."""


@attrs.frozen(eq=False)
class MatrixView:
    """Distinct ``rows`` and ``columns`` of a validated ``source``, to which ``steps`` apply on reading.

    Indexing copies a block. The other modules of this package read a view in place.
    """

    source: StoredMatrix
    rows: Ints
    columns: Ints
    source_has_nan: bool = False
    steps: tuple[ColumnStep, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of samples and features."""
        return len(self.rows), len(self.columns)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the source's values."""
        return self.source.dtype

    @property
    def is_maskable(self) -> bool:
        """Whether a sum over the source, with zero weight on the other rows, equals a sum over the view."""
        return not (self.source_has_nan or self.steps)

    @cached_property
    def materialized(self) -> StoredMatrix:
        """A copy of all values, which is cached."""
        return self[:]

    def __getitem__(self, key: Any) -> StoredMatrix:
        keys = key if isinstance(key, tuple) else (key, slice(None))
        rows, columns = (indices if isinstance(indices, slice) else np.ravel(indices) for indices in keys)
        block = _read_block(self.source, self.rows[rows], self.columns[columns])
        for step in self.steps:
            block = step.select_columns(columns).apply(block)
        return block

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.materialized, dtype, copy=copy)

    def select_columns(self, columns: Ints) -> "MatrixView":
        """Return a view of ``columns``."""
        steps = tuple(step.select_columns(columns) for step in self.steps)
        return attrs.evolve(self, columns=self.columns[columns], steps=steps)

    def scatter_rows(self, values: Array, fill_value: float) -> Array:
        """Expand ``values`` of shape (..., rows) to the source's rows, with ``fill_value`` outside the view."""
        scattered = np.full((*values.shape[:-1], self.source.shape[0]), fill_value, values.dtype)
        scattered[..., self.rows] = values
        return scattered


def make_lazy(X: FeatureMatrix, has_nan: bool = False) -> FeatureMatrix:
    """Return a view of ``X`` if it is large, so that taking rows or columns copies nothing; else ``X``."""
    return X if count_stored_values(X) < MIN_VIEW_SIZE else wrap_in_view(X, has_nan)


def wrap_in_view(X: FeatureMatrix, has_nan: bool = False) -> MatrixView:
    """Return ``X`` if it is a view, and else a view of all of it."""
    if isinstance(X, MatrixView):
        return X
    return MatrixView(X, np.arange(X.shape[0]), np.arange(X.shape[1]), has_nan)


def is_lazy(X: FeatureMatrix) -> bool:
    """Return whether taking rows or columns of ``X`` copies nothing."""
    return isinstance(X, MatrixView)


def take_rows(X: FeatureMatrix, rows: Ints) -> FeatureMatrix:
    """Return distinct ``rows``: a view of a view, and a copy of anything else."""
    return attrs.evolve(X, rows=X.rows[rows]) if isinstance(X, MatrixView) else X[rows]


def select_columns(X: FeatureMatrix, columns: Ints) -> FeatureMatrix:
    """Return ``columns``: a view of a view, and a copy in the same memory order of anything else."""
    if isinstance(X, MatrixView):
        return X.select_columns(columns)
    return X[:, columns] if issparse(X) else get_storage(X).take(columns, axis=1)


def defer_step(X: FeatureMatrix, step: ColumnStep) -> FeatureMatrix:
    """Apply ``step`` to ``X``. A view of dense values applies it to each block that is read instead."""
    if isinstance(X, MatrixView) and not is_sparse(X):
        return attrs.evolve(X, steps=(*X.steps, step))
    return step.apply(materialize(X))


def materialize(X: FeatureMatrix) -> StoredMatrix:
    """Return an array or a sparse array, which is ``X`` itself unless ``X`` is a view."""
    return X.materialized if isinstance(X, MatrixView) else X


def prepare_hook_input(hook: Callable[..., Any], X: FeatureMatrix) -> StoredMatrix:
    """Return ``X`` for a method that a subclass may override. Only built-in methods receive a view."""
    return X if getattr(hook, "__module__", "").startswith("probfs.") else materialize(X)


def get_storage(X: FeatureMatrix) -> StoredMatrix:
    """Return the array or sparse array that stores the values of ``X``."""
    return X.source if isinstance(X, MatrixView) else X


def is_sparse(X: FeatureMatrix) -> bool:
    """Return whether the storage of ``X`` is sparse."""
    return bool(issparse(get_storage(X)))


def count_stored_values(X: FeatureMatrix) -> int:
    """Return the number of values that ``X`` stores; an estimate for a view of a sparse matrix."""
    storage = get_storage(X)
    stored_count = int(storage.size)  # The size of a sparse array counts its stored values.
    if not isinstance(X, MatrixView):
        return stored_count
    return stored_count * X.shape[0] * X.shape[1] // (storage.shape[0] * storage.shape[1])


def compress_indices(indices: Sequence[int] | Ints) -> Any:
    """Return consecutive ``indices`` as a slice, which is read many times faster; others unchanged."""
    is_consecutive = len(indices) and (np.diff(indices) == 1).all()
    return slice(int(indices[0]), int(indices[-1]) + 1) if is_consecutive else indices


def _read_block(source: StoredMatrix, rows: Ints, columns: Ints) -> StoredMatrix:
    row_key = compress_indices(rows)
    column_key = compress_indices(columns)
    if not issparse(source):
        has_slice = isinstance(row_key, slice) or isinstance(column_key, slice)
        return source[row_key, column_key] if has_slice else source[np.ix_(rows, columns)]
    # Index the more selective axis first, unless the format would make that a pass over all values.
    if source.format == "csr" and len(rows) * source.shape[1] <= len(columns) * source.shape[0]:
        return _index_axis(_index_axis(source, row_key, 0), column_key, 1)
    return _index_axis(_index_axis(source, column_key, 1), row_key, 0)


def _index_axis(X: StoredMatrix, key: Ints | slice, axis: int) -> StoredMatrix:
    if isinstance(key, slice) and key == slice(0, X.shape[axis]):
        return X
    return X[:, key] if axis else X[key]
