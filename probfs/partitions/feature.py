"""The partitions of the samples by the quantized level of each feature."""

from collections.abc import Callable, Sequence
from typing import Self

import attrs
import numpy as np
from scipy import sparse

from probfs.matrix.blocks import BLOCK_SIZE, split_range
from probfs.matrix.column_blocks import split_by_stored_count
from probfs.partitions.contingency import create_sparse_counter
from probfs.partitions.partition import Partition, check_compatible_shapes
from probfs.runtime.errors import InputError
from probfs.runtime.threads import map_threads
from probfs.runtime.types import ArrayLike, Floats, Ints, StoredMatrix

#: A Quantizer's codes are uint8, and contingency tables grow with the number of levels.
MAX_LEVEL_COUNT = 256
# The unit of cost is the evaluation of one table cell. Counting this many codes costs about one unit.
_CODES_PER_COST_UNIT = 16
# A cheaper task does not amortise the overhead of a thread.
_MIN_TASK_COST = 2**19


@attrs.frozen(eq=False, init=False)
class FeaturePartition(Partition):
    """A batch with one partition for each feature, as a `Quantizer` returns it.

    Indexing selects features, and an integer index returns a single partition.

    Parameters
    ----------
    codes : integer array-like or sparse array of shape (n_samples, n_features), or (n_samples,) for one feature
        The level of each sample, from 0.
    n_cells : int, optional
        An exclusive upper bound on ``codes``. The default is ``codes.max() + 1``.

    References
    ----------
    Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> features = FeaturePartition([[0, 0], [0, 1], [1, 1]])
    >>> features[0].crosstab(features[1]).tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """

    _storage: StoredMatrix = attrs.field(repr=False)
    n_cells: int

    def __init__(self, codes: ArrayLike, n_cells: int | None = None) -> None:
        codes = sparse.csc_array(codes) if sparse.issparse(codes) else np.asarray(codes)
        if codes.dtype.kind == "b":
            codes = codes.astype(np.uint8)
        if codes.dtype.kind not in "iu" or codes.ndim not in (1, 2) or (n_cells is None and codes.min() < 0):
            raise InputError(
                f"codes must be integers from 0, of shape (n_samples, n_features), but is {codes.dtype} of "
                f"shape {codes.shape}. Convert measurements with a Quantizer, such as LevelQuantizer()(X)."
            )
        self.__attrs_init__(codes, int(codes.max()) + 1 if n_cells is None else n_cells)

    @classmethod
    def concatenate(cls, parts: Sequence["FeaturePartition"]) -> Self:
        """Concatenate batches along the feature axis.

        Parameters
        ----------
        parts : sequence of FeaturePartition
            Batches of the same samples, either all dense or all sparse.

        Returns
        -------
        FeaturePartition
        """
        blocks = [part.stored_codes for part in parts]
        if sparse.issparse(blocks[0]):
            codes = sparse.hstack(blocks, format="csc")
        else:
            codes = np.concatenate([block.T for block in blocks]).T  # Counting reads column-major codes.
        return cls(codes, max(part.n_cells for part in parts))

    @property
    def codes(self) -> Ints:
        codes = self.stored_codes
        return codes.toarray() if sparse.issparse(codes) else codes

    @property
    def stored_codes(self) -> StoredMatrix:
        return self._storage

    def __getitem__(self, features: int | slice | ArrayLike) -> "FeaturePartition":
        if sparse.issparse(self._storage) and np.isscalar(features):
            return FeaturePartition(self._storage[:, [features]].toarray()[:, 0], self.n_cells)
        return FeaturePartition(self._storage[:, features], self.n_cells)

    def joint(self) -> "FeaturePartition":
        """Combine all features into their common refinement.

        Returns
        -------
        FeaturePartition
            A single partition, in which samples share a cell if all their levels are equal.
        """
        _, codes = np.unique(self.codes.reshape(self.shape[0], -1), axis=0, return_inverse=True)
        return FeaturePartition(codes.ravel())

    def map_crosstab(self, function: Callable[[Floats], Floats], other: Partition) -> Floats:
        if len(self.shape) == 1 or len(other.shape) == 2 or self.n_cells > MAX_LEVEL_COUNT:
            return super().map_crosstab(function, other)
        check_compatible_shapes(self.shape, other.shape)
        # The tables can be larger than the codes, so they are computed one block of features at a time.
        count_block = self._create_counter(FeaturePartition(other.codes, other.n_cells))
        table_costs = np.arange(self.shape[1] + 1) * self.n_cells * other.n_cells
        block_cost = max(BLOCK_SIZE, 4 * self.shape[0])
        blocks = split_by_stored_count(self._estimate_counting_costs() + table_costs, block_cost)
        tasks = split_range(len(blocks), max(1, _MIN_TASK_COST // block_cost))
        results = map_threads(lambda task: [function(count_block(block)) for block in blocks[task]], tasks)
        return np.concatenate([result for task_results in results for result in task_results])

    def _estimate_counting_costs(self) -> Ints:
        """Return the cumulative cost of counting the features, of shape (n_features + 1,)."""
        if sparse.issparse(self._storage):
            return self._storage.indptr // _CODES_PER_COST_UNIT
        return np.arange(self.shape[1] + 1) * self.shape[0] // _CODES_PER_COST_UNIT

    def _create_counter(self, other: Partition) -> Callable[[slice], Floats]:
        """Return a function that computes the contingency tables of a slice of features by ``other``."""
        codes = self._storage
        if not sparse.issparse(codes):
            return lambda features: self[features].crosstab(other)
        count_sparse_block = create_sparse_counter(codes, other.codes, other.n_cells)

        def count_block(features: slice) -> Floats:
            # Most sparse features have far fewer than n_cells levels, so trailing empty rows are omitted.
            max_code = codes.data[codes.indptr[features.start] : codes.indptr[features.stop]].max(initial=0)
            return count_sparse_block(features, min(self.n_cells, int(max_code) + 1))

        return count_block
