"""A bit-packed batch of partitions, which saves memory and is counted 64 samples at a time."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

from probfs.partitions.feature import FeaturePartition
from probfs.partitions.partition import Partition, check_compatible_shapes
from probfs.runtime.jit import jit
from probfs.runtime.types import Array, ArrayLike, Floats, Ints, StoredMatrix

# Each table cell needs a population count. For larger tables, one pass over unpacked codes is faster.
_MAX_TABLE_SIZE = 256
_BIT_MASK = np.uint64(0x5555555555555555)
_PAIR_MASK = np.uint64(0x3333333333333333)
_NIBBLE_MASK = np.uint64(0x0F0F0F0F0F0F0F0F)
_BYTE_SUM_MULTIPLIER = np.uint64(0x0101010101010101)


@attrs.frozen(eq=False)
class PackedPartition(FeaturePartition):
    """A `FeaturePartition` that stores ``ceil(log2(n_cells))`` bits for each code.

    The storage has shape (n_bits, n_words, n_features): one plane for each bit, least significant first.
    """

    _n_samples: int

    @classmethod
    def from_partition(cls, partition: FeaturePartition) -> Self:
        """Pack a batch that has at most 256 levels."""
        bit_count = max(1, (partition.n_cells - 1).bit_length())
        planes = np.array([_pack_words(partition.codes.T & (1 << bit)) for bit in range(bit_count)])
        return cls(planes, partition.n_cells, partition.shape[0])

    @classmethod
    def from_blocks(cls, blocks: list[Self]) -> Self:
        """Concatenate ``blocks`` along the feature axis, without unpacking them."""
        max_level_block = max(blocks, key=lambda block: block.n_cells)
        offsets = np.cumsum([0, *(block.shape[1] for block in blocks)])
        planes = np.zeros((*max_level_block._storage.shape[:2], offsets[-1]), np.uint64)
        for index, block in enumerate(blocks):
            planes[: len(block._storage), :, offsets[index] : offsets[index + 1]] = block._storage
        return cls(planes, max_level_block.n_cells, max_level_block._n_samples)

    @cached_property
    def stored_codes(self) -> StoredMatrix:
        """The unpacked codes."""
        codes = np.zeros(self.shape[::-1], np.uint8)
        for bit, plane in enumerate(self._storage):
            plane_bytes = np.ascontiguousarray(plane.T).view(np.uint8)
            codes += np.unpackbits(plane_bytes, axis=1, count=self._n_samples) * np.uint8(1 << bit)
        return codes.T

    @property
    def shape(self) -> tuple[int, ...]:
        return self._n_samples, self._storage.shape[2]

    def __getitem__(self, features: int | slice | ArrayLike) -> FeaturePartition:
        planes = self._storage[:, :, features]
        if planes.ndim == 3:
            return PackedPartition(planes, self.n_cells, self._n_samples)
        return FeaturePartition(self[[features]].codes[:, 0], self.n_cells)

    def crosstab(self, other: Partition) -> Floats:
        if len(other.shape) == 2 or self.n_cells * other.n_cells > _MAX_TABLE_SIZE:
            return super().crosstab(other)
        check_compatible_shapes(self.shape, other.shape)
        cell_masks = other.codes == np.arange(other.n_cells)[:, None]
        if np.count_nonzero(cell_masks) != self._n_samples:
            return super().crosstab(other)  # Raises the error for a code that is out of bounds.
        tables = np.zeros((self.n_cells, other.n_cells, self.shape[1]), np.uint64)
        planes = np.ascontiguousarray(self._storage)
        _count_bits(planes, _pack_words(cell_masks), np.empty(self.shape[1], np.uint64), tables)
        return tables.view(np.int64).transpose(2, 0, 1).astype(np.float64, order="C")

    def _estimate_counting_costs(self) -> Ints:
        return np.arange(self.shape[1] + 1) * len(self._storage) * len(self._storage[0])


def _pack_words(flags: Array) -> Array:
    """Pack ``flags != 0`` of shape (n_rows, n_samples) into uint64 words of shape (n_words, n_rows)."""
    packed = np.packbits(flags, axis=1)
    padded = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    padded[:, : packed.shape[1]] = packed
    return np.ascontiguousarray(padded.view(np.uint64).T)


@jit
def _count_bits(planes: Array, cell_masks: Array, level_masks: Array, tables: Array) -> None:
    """Add the counts to ``tables``. ``level_masks`` is a scratch array with one word for each feature."""
    n_levels, n_cells, n_features = tables.shape
    for word in range(len(cell_masks)):
        for level in range(n_levels):
            for bit in range(len(planes)):
                # All ones if this bit of the level is 0, so that the XOR inverts the plane.
                inversion_mask = np.uint64(level >> bit & 1) - np.uint64(1)
                for feature in range(n_features):
                    matches = planes[bit, word, feature] ^ inversion_mask
                    level_masks[feature] = level_masks[feature] & matches if bit else matches
            for cell in range(n_cells):
                cell_mask = cell_masks[word, cell]
                for feature in range(n_features if cell_mask else 0):
                    # LLVM recognises this population count and compiles it to one instruction.
                    x = level_masks[feature] & cell_mask
                    x -= (x >> 1) & _BIT_MASK
                    x = (x & _PAIR_MASK) + ((x >> 2) & _PAIR_MASK)
                    x = (x + (x >> 4)) & _NIBBLE_MASK
                    tables[level, cell, feature] += (x * _BYTE_SUM_MULTIPLIER) >> 56
