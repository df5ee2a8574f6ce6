"""The base class of quantizers that are step functions of the value."""

from abc import abstractmethod

import numpy as np
from scipy.sparse import csc_array

from probfs.matrix.column_values import ColumnValues, ValueCounts
from probfs.partitions.feature import MAX_LEVEL_COUNT, FeaturePartition
from probfs.quantizers.quantizer import Quantizer
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints, StoredMatrix
from probfs.runtime.validation import check_count, check_number


class StepQuantizer(Quantizer):
    """A `Quantizer` whose level is a step function of the value. It reads only the stored values of sparse input."""

    __slots__ = ()

    _preserves_sparsity = True

    @abstractmethod
    def compute_steps(self, value_counts: ValueCounts) -> tuple[Floats, Ints]:
        """Fit the step function of each column.

        Parameters
        ----------
        value_counts : ValueCounts
            The distinct values of each column, and their counts.

        Returns
        -------
        cuts : ndarray of shape (n_features, n_cuts)
            Ascending cut points, padded with infinity. A value equal to a cut point is in the lower interval.
        levels : ndarray of int of shape (n_features, n_cuts + 1)
            The level of each interval.
        """

    def levels(self, X: Floats) -> Ints:
        return self.partition(X).codes

    def partition(self, block: StoredMatrix) -> FeaturePartition:
        columns = ColumnValues.from_block(block)
        cuts, levels = self.compute_steps(columns.count_values())
        if columns.rows is not None:
            # Swap two levels, so that the value zero has the implicit code 0.
            zero_levels = np.take_along_axis(levels, (cuts < 0).sum(axis=1, keepdims=True), axis=1)
            levels = np.where(levels == zero_levels, 0, np.where(levels == 0, zero_levels, levels))
        levels = np.ascontiguousarray(levels, np.uint8)
        codes = levels[:, 0].repeat(np.diff(columns.bounds))
        _assign_levels(columns.values, columns.bounds, np.ascontiguousarray(cuts), levels, codes)
        if columns.rows is None:
            return FeaturePartition(codes.reshape(len(cuts), -1).T, int(levels.max()) + 1)
        indptr = columns.bounds.astype(columns.rows.dtype)
        return FeaturePartition(csc_array((codes, columns.rows, indptr), block.shape), int(levels.max()) + 1)


def enumerate_intervals(cuts: Floats) -> Ints:
    """Return the levels 0, 1, ..., n_cuts for each row of ``cuts``."""
    return np.tile(np.arange(cuts.shape[1] + 1), (len(cuts), 1))


def check_level_count(name: str, value: int) -> None:
    """Raise an InputError unless the parameter ``name`` is an integer from 1 to `MAX_LEVEL_COUNT`."""
    check_number(name, check_count(name, value), 1, MAX_LEVEL_COUNT)


@jit
def _assign_levels(values: Floats, bounds: Ints, cuts: Floats, levels: Ints, codes: Ints) -> None:
    """Update ``codes``, which must be initialised to the level of each column's first interval."""
    for column in range(len(cuts)):
        column_values = values[bounds[column] : bounds[column + 1]]
        column_codes = codes[bounds[column] : bounds[column + 1]]
        for cut_index in range(cuts.shape[1]):
            cut = cuts[column, cut_index]
            level = levels[column, cut_index + 1]
            if cut == np.inf:
                break
            for i in range(len(column_values)):
                column_codes[i] = level if column_values[i] > cut else column_codes[i]
