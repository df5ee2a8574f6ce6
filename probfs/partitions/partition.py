"""The abstract `Partition`, and the partitions that its operators return."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.partitions.contingency import count_pairs
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints, StoredMatrix

# Renumbering this many cells or fewer costs more than counting the empty ones.
_MAX_UNCOMPACTED_CELL_COUNT = 64


class Partition(ABC):
    """An assignment of the samples to disjoint cells, or a batch with one assignment for each feature.

    A subclass implements `codes`. ``a & b`` is the common refinement of two partitions.
    """

    __slots__ = ()

    @property
    @abstractmethod
    def codes(self) -> Ints:
        """The cell index of each sample, of shape (n_samples,), or (n_samples, n_features) for a batch."""

    @property
    def n_cells(self) -> int:
        """An exclusive upper bound on `codes`. Cells may be empty."""
        return int(self.codes.max()) + 1

    @property
    def stored_codes(self) -> StoredMatrix:
        """`codes`, or a CSC array of them in which cell 0 is implicit."""
        return self.codes

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `codes`."""
        return self.stored_codes.shape

    def __and__(self, other: "Partition") -> "ProductPartition":
        return ProductPartition(self, other)

    def compact(self) -> "Partition":
        """Renumber the cells if they outnumber the samples, so that products and tables stay small.

        Returns
        -------
        Partition
            An equivalent partition, which may be this one.
        """
        if self.n_cells <= _MAX_UNCOMPACTED_CELL_COUNT or self.n_cells <= self.shape[0]:
            return self
        from scipy.stats import rankdata

        return _RenumberedPartition(rankdata(self.codes, method="dense", axis=0).astype(np.intp) - 1)

    def crosstab(self, other: "Partition") -> Floats:
        """Count the samples in each pair of cells.

        Parameters
        ----------
        other : Partition
            A partition of the same samples.

        Returns
        -------
        ndarray of shape ([n_features,] n_cells, other.n_cells)
            The contingency tables.
        """
        row_codes = self.stored_codes
        column_codes = other.codes
        check_compatible_shapes(row_codes.shape, column_codes.shape)
        if issparse(row_codes) and column_codes.ndim == 2:
            row_codes = self.codes
        return count_pairs(row_codes, self.n_cells, column_codes, other.n_cells)

    def map_crosstab(self, function: Callable[[Floats], Floats], other: "Partition") -> Floats:
        """Compute ``function(self.crosstab(other))``, without storing all tables at once where possible.

        Parameters
        ----------
        function : callable
            Reduces each contingency table to one number. It may be called on blocks of features, on several
            threads, and on tables whose empty rows are removed.
        other : Partition
            A partition of the same samples.

        Returns
        -------
        ndarray of shape ([n_features])
        """
        return function(self.compact().crosstab(other))


def _compact_partition(partition: Partition) -> Partition:
    return partition.compact()


@attrs.frozen(eq=False)
class ProductPartition(Partition):
    """The common refinement ``left & right``: samples share a cell if they share one in both operands.

    Parameters
    ----------
    left, right : Partition
        Partitions of the same samples. A single partition is broadcast against a batch.

    References
    ----------
    Cover and Thomas (2006), Elements of Information Theory.

    Examples
    --------
    >>> from probfs import LabelPartition
    >>> (LabelPartition(["a", "a", "b", "b"]) & LabelPartition([0, 1, 0, 0])).codes.tolist()
    [0, 1, 2, 2]
    """

    left: Partition = attrs.field(converter=_compact_partition)
    right: Partition = attrs.field(converter=_compact_partition)

    def __attrs_post_init__(self) -> None:
        check_compatible_shapes(self.left.shape, self.right.shape)

    @property
    def codes(self) -> Ints:
        """``left.codes * right.n_cells + right.codes``."""
        left_codes = np.asarray(self.left.codes, np.intp)
        right_codes = np.asarray(self.right.codes, np.intp)
        # With samples on the last axis, a single partition broadcasts against a batch.
        return (left_codes.T * self.right.n_cells + right_codes.T).T

    @property
    def n_cells(self) -> int:
        return self.left.n_cells * self.right.n_cells

    @property
    def shape(self) -> tuple[int, ...]:
        return max(self.left.shape, self.right.shape, key=len)

    def crosstab(self, other: Partition) -> Floats:
        if not self._can_reassociate(other):
            return super().crosstab(other)
        return _reshape_tables(self.left.crosstab(self.right & other), other)

    def map_crosstab(self, function: Callable[[Floats], Floats], other: Partition) -> Floats:
        if not self._can_reassociate(other):
            return super().map_crosstab(function, other)
        columns = self.right & other
        return self.left.map_crosstab(lambda tables: function(_reshape_tables(tables, other)), columns)

    def _can_reassociate(self, other: Partition) -> bool:
        """Return whether to count ``left`` by ``right & other``, which avoids computing a batch of codes."""
        return len(self.left.shape) > len(self.right.shape) and other.compact() is other


def _reshape_tables(tables: Floats, other: Partition) -> Floats:
    """Convert tables of ``left`` by ``right & other`` to tables of ``left & right`` by ``other``."""
    return tables.reshape(len(tables), -1, other.n_cells)


@attrs.frozen(eq=False)
class _RenumberedPartition(Partition):
    codes: Ints


def check_compatible_shapes(left: tuple[int, ...], right: tuple[int, ...]) -> None:
    """Raise an InputError if partitions of the shapes ``left`` and ``right`` cannot be combined."""
    if left[0] != right[0] or (len(left) == len(right) and left != right):
        raise InputError(
            f"Partitions of shapes {left} and {right} cannot be combined: "
            "they need the same samples and, if both are batches, the same number of features."
        )
