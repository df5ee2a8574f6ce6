import numpy as np
import pytest
from numpy.testing import assert_array_equal

from probfs import FeaturePartition
from probfs.partitions.packed import PackedPartition


def pack_blocks(*blocks):
    packed_blocks = [PackedPartition.from_partition(FeaturePartition(block)) for block in blocks]
    return PackedPartition.from_blocks(packed_blocks)


@pytest.mark.parametrize("n_samples", [1, 63, 64, 200])
@pytest.mark.parametrize("n_levels", [1, 2, 3, 9, 256])
def test_packing_preserves_codes_and_crosstab(n_samples, n_levels):
    rng = np.random.default_rng(0)
    blocks = [
        rng.integers(level_count, size=(n_samples, 20), dtype=np.uint8) for level_count in (2, n_levels, 1)
    ]
    packed = pack_blocks(*blocks)
    codes = np.hstack(blocks)
    y = rng.integers(3, size=n_samples)
    assert packed.shape == codes.shape
    for features in 25, -1, slice(15, 45), [30, 2], np.arange(60) % 3 == 0:
        assert_array_equal(packed[features].codes, codes[:, features], strict=True)
    expected = np.zeros((60, codes.max().item() + 1, 3))
    np.add.at(expected, (np.arange(60), codes, y[:, None]), 1)
    assert_array_equal(packed.crosstab(FeaturePartition(y, 3)), expected, strict=True)


@pytest.mark.parametrize("code", [-1, 2])
def test_crosstab_rejects_out_of_bounds_codes_of_the_other_partition(code):
    with pytest.raises(ValueError, match="n_cells - 1"):
        pack_blocks(np.eye(2, dtype=np.uint8)).crosstab(FeaturePartition([0, code], 2))
