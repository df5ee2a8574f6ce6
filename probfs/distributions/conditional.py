"""The empirical distribution of the class in each cell of a `Partition`."""

from typing import Self

import attrs
import numpy as np

from probfs.distributions.categorical import Categorical
from probfs.distributions.distribution import Distribution, convert_to_floats, sum_last_axis
from probfs.partitions.partition import Partition
from probfs.runtime.errors import InputError
from probfs.runtime.jit import jit
from probfs.runtime.types import ArrayLike, Floats, Ints, Seed


@attrs.frozen(eq=False)
class EmpiricalConditional(Distribution):
    """``P(class | cell)`` as relative frequencies: a categorical distribution for each cell of each feature.

    Samples are class codes of shape (n_samples, ..., n_cells).

    Parameters
    ----------
    counts : array-like of shape (..., n_cells, n_classes)
        The number of samples of each class in each cell. The leading axes are batch axes.

    References
    ----------
    Koller and Sahami (1996).

    Examples
    --------
    >>> from probfs import LabelPartition
    >>> labels = LabelPartition(["a", "a", "a", "b"])
    >>> EmpiricalConditional.fit(labels, given=LabelPartition([0, 0, 1, 1])).probs.tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """

    counts: Floats = attrs.field(converter=convert_to_floats)

    @classmethod
    def fit(cls, labels: Partition, given: Partition) -> Self:
        """Count the classes in each cell of a partition.

        Parameters
        ----------
        labels : Partition
            The classes.
        given : Partition
            The conditioning partition, or a batch of them.

        Returns
        -------
        EmpiricalConditional
        """
        return cls(given.crosstab(labels))

    @property
    def cell_sizes(self) -> Floats:
        """The number of samples in each cell, of shape (..., n_cells)."""
        return sum_last_axis(self.counts)

    @property
    def probs(self) -> Floats:
        """``P(class | cell)``, of shape (..., n_cells, n_classes). An empty cell has the marginal ``P(class)``."""
        counts = np.where(self.cell_sizes[..., None] > 0, self.counts, self.counts.sum(-2, keepdims=True))
        return counts / counts.sum(axis=-1, keepdims=True)

    def logpdf(self, x: ArrayLike) -> Floats:
        return Categorical(self.probs).logpdf(x)

    def sample(self, n: int, random_state: Seed = None) -> Ints:
        return Categorical(self.probs).sample(n, random_state)

    def occupied_cells(
        self, coarse: "EmpiricalConditional", parents: Ints
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """List the non-empty cells, each with its class distribution and that of its parent cell.

        Parameters
        ----------
        coarse : EmpiricalConditional
            The same batch and classes, conditioned on a coarser partition.
        parents : ndarray of int of shape (n_cells,)
            The cell of ``coarse`` that contains each cell.

        Returns
        -------
        batch_indices : ndarray of int of shape (n_occupied,)
            The index into the flattened batch axes.
        sizes : ndarray of shape (n_occupied,)
            The number of samples.
        probs, parent_probs : ndarray of shape (n_occupied, n_classes)
            The class distributions of the cell and of its parent.
        """
        tables = self._flatten_batch_axes()
        coarse_tables = coarse._flatten_batch_axes()
        batch_size, n_cells, n_classes = tables.shape
        batch_indices = np.empty(batch_size * n_cells, np.intp)
        sizes = np.empty(batch_size * n_cells)
        probs = np.empty((2, batch_size * n_cells, n_classes))
        count = -1
        if coarse_tables.shape[::2] == (batch_size, n_classes) and parents.shape == (n_cells,):
            count = _list_occupied_cells(tables, coarse_tables, parents, batch_indices, sizes, probs)
        if count < 0:
            raise InputError(
                f"Counts of shapes {self.counts.shape} and {coarse.counts.shape} need the same batch and "
                "classes, and parents needs the index of a coarse cell for each fine cell."
            )
        return batch_indices[:count], sizes[:count], probs[0, :count], probs[1, :count]

    def _flatten_batch_axes(self) -> Floats:
        return np.ascontiguousarray(self.counts).reshape(-1, *self.counts.shape[-2:])


@jit
def _list_occupied_cells(
    tables: Floats, coarse_tables: Floats, parents: Ints, batch_indices: Ints, sizes: Floats, probs: Floats
) -> int:
    """Fill the last three arrays. Return the number of non-empty cells, or -1 if a parent is out of bounds."""
    batch_size, n_cells, n_classes = tables.shape
    count = 0
    for batch_index in range(batch_size):
        for cell in range(n_cells):
            parent = np.uintp(parents[cell])
            if parent >= np.uintp(coarse_tables.shape[1]):
                return -1
            size = parent_size = 0.0
            for label in range(n_classes):
                size += tables[batch_index, cell, label]
                parent_size += coarse_tables[batch_index, parent, label]
            if size > 0:
                batch_indices[count] = batch_index
                sizes[count] = size
                for label in range(n_classes):
                    probs[0, count, label] = tables[batch_index, cell, label] / size
                    probs[1, count, label] = coarse_tables[batch_index, parent, label] / parent_size
                count += 1
    return count
