"""The abstract `Quantizer`."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from probfs.matrix.blocks import map_dense_blocks
from probfs.matrix.column_blocks import map_column_blocks
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import check_matrix
from probfs.matrix.view import is_sparse
from probfs.partitions.feature import MAX_LEVEL_COUNT, FeaturePartition
from probfs.partitions.packed import PackedPartition
from probfs.runtime.errors import InputError
from probfs.runtime.types import Array, ArrayLike, Floats, StoredMatrix


class Quantizer(ABC):
    """A rule that discretises each feature, using only the values of that feature.

    A subclass implements `levels`. Calling an instance validates the input and applies `levels` to column blocks.
    """

    __slots__ = ()

    #: The optional laws that `probfs.testing.suite` checks: "scale-invariant", "symmetric".
    laws: ClassVar[tuple[str, ...]] = ()
    # Whether `partition` returns sparse codes for a sparse block.
    _preserves_sparsity: ClassVar[bool] = False

    @abstractmethod
    def levels(self, X: Floats) -> Array:
        """Compute the level of each value in a block of columns.

        Parameters
        ----------
        X : ndarray of float64 of shape (n_samples, n_features)
            A dense block.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Booleans, or integers from 0 to 255.
        """

    def __call__(self, X: ArrayLike) -> FeaturePartition:
        """Partition the samples by each feature.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite values, dense or sparse.

        Returns
        -------
        FeaturePartition
        """
        return self.partition_all(check_matrix(X))

    def partition_all(self, X: FeatureMatrix) -> FeaturePartition:
        """Partition the samples by each feature of a validated matrix, one column block at a time.

        Parameters
        ----------
        X : FeatureMatrix of shape (n_samples, n_features)
            Finite values.

        Returns
        -------
        FeaturePartition
            Its codes are either sparse or bit-packed.
        """
        if is_sparse(X) and self._preserves_sparsity:
            return FeaturePartition.concatenate(map_column_blocks(self.partition, X))
        blocks = [block for results in map_column_blocks(self._pack_block, X) for block in results]
        return PackedPartition.from_blocks(blocks)

    def partition(self, block: StoredMatrix) -> FeaturePartition:
        """Partition the samples by each feature of one validated column block.

        Parameters
        ----------
        block : ndarray or sparse array of shape (n_samples, n_features)
            Finite values.

        Returns
        -------
        FeaturePartition
        """
        return FeaturePartition.concatenate(map_dense_blocks(self._partition_dense_block, block))

    def _pack_block(self, block: StoredMatrix) -> list[PackedPartition]:
        if is_sparse(block):  # Its dense codes could be large, so it is packed in smaller blocks.
            return map_dense_blocks(lambda X: PackedPartition.from_partition(self.partition(X)), block)
        return [PackedPartition.from_partition(self.partition(block))]

    def _partition_dense_block(self, X: Floats) -> FeaturePartition:
        levels = np.asarray(self.levels(X.copy()))
        with np.errstate(invalid="ignore"):
            codes = levels.astype(np.uint8)
        if levels.shape != X.shape or (codes != levels).any():
            raise InputError(
                f"{type(self).__name__}.levels must return integers from 0 to {MAX_LEVEL_COUNT - 1} of shape "
                f"{X.shape}, but returned values from {levels.min()} to {levels.max()} of shape {levels.shape}."
            )
        return FeaturePartition(codes)
