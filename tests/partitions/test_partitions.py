from functools import reduce
from operator import and_

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal
from scipy.sparse import csc_array, csr_array

from probfs import FeaturePartition, InputError, LabelPartition, Partition
from probfs.testing.strategies import generate_codes
from probfs.testing.variants import compute_comembership

STORAGE_CONVERTERS = [np.asarray, np.asfortranarray, csc_array, csr_array]


def compute_reference_table(rows, columns):
    return np.histogram2d(rows, columns, bins=[np.arange(4), np.arange(5)])[0]


@pytest.mark.parametrize("convert", STORAGE_CONVERTERS)
@given(generate_codes(4))
def test_crosstab_equals_histogram2d_for_single_and_batched_partitions(convert, codes):
    a, b, c, d = codes.T
    left = FeaturePartition(convert(codes[:, :2]), 3)
    right = FeaturePartition(convert(codes[:, 2:]), 4)
    assert_array_equal(left[0].crosstab(right[0]), compute_reference_table(a, c), strict=True)
    assert_array_equal(
        left.crosstab(right[0]), [compute_reference_table(a, c), compute_reference_table(b, c)]
    )
    assert_array_equal(
        left[0].crosstab(right), [compute_reference_table(a, c), compute_reference_table(a, d)]
    )
    assert_array_equal(left.crosstab(right), [compute_reference_table(a, c), compute_reference_table(b, d)])


def test_product_of_many_features_equals_the_joint_partition():
    codes = np.random.default_rng(0).integers(200, size=(6, 70), dtype=np.uint8).repeat(2, axis=0)
    codes[:6, 1:] = 0  # These rows differ only in the first feature, which an integer overflow would discard.
    features = FeaturePartition(codes, 256)
    for joint in (reduce(and_, [features[j] for j in range(70)]), features.joint()):
        assert_array_equal(compute_comembership(joint.codes), compute_comembership(codes).all(axis=-1))


@pytest.mark.parametrize("convert", STORAGE_CONVERTERS)
def test_concatenate_preserves_codes_and_the_maximum_cell_count(convert):
    codes = np.array([[0, 1, 4], [1, 0, 0]])
    concatenated = FeaturePartition.concatenate(
        [FeaturePartition(convert(codes[:, :2])), FeaturePartition(convert(codes[:, 2:]))]
    )
    assert concatenated.n_cells == 5
    assert_array_equal(concatenated.codes, codes)
    assert_array_equal(concatenated[[2, 0]].codes, codes[:, [2, 0]])


@pytest.mark.parametrize("labels", [["b", "a", "b"], [7, -1, 7], [True, False, True], [2, "a", 2]])
def test_label_partition_accepts_any_label_type(labels):
    partition = LabelPartition(labels)
    assert partition.codes.tolist() == [1, 0, 1]
    assert partition.classes[partition.codes].tolist() == labels
    assert partition.n_cells == 2


def test_subclass_needs_to_define_only_codes():
    class Parity(Partition):
        codes = np.arange(5) % 2

    assert Parity().crosstab(LabelPartition(list("aabbb"))).tolist() == [[1, 2], [1, 1]]


@pytest.mark.parametrize("codes", [[0.5, 1], [-1, 0], [[[0]]]])
def test_invalid_codes_are_rejected(codes):
    with pytest.raises(InputError, match="integers from 0"):
        FeaturePartition(codes)


@pytest.mark.parametrize("convert", [np.asarray, csc_array])
@pytest.mark.parametrize("code", [-1, 2])
def test_out_of_bounds_codes_are_rejected(convert, code):
    valid = FeaturePartition(convert([[0], [1]]))
    invalid = FeaturePartition(convert([[0], [code]]), 2)
    for left, right in [(invalid, valid[0]), (valid, invalid[0])]:
        with pytest.raises(ValueError, match="n_cells - 1"):
            left.crosstab(right)


@pytest.mark.parametrize("combine", [and_, Partition.crosstab])
@pytest.mark.parametrize("shape", [(4,), (3, 5)])
def test_incompatible_shapes_are_rejected(combine, shape):
    with pytest.raises(InputError, match="same samples"):
        combine(FeaturePartition(np.zeros((3, 2), int)), FeaturePartition(np.zeros(shape, int)))
