"""The laws of a Partition."""

import numpy as np

from probfs.divergences.information import entropy, information_gain
from probfs.matrix.blocks import to_dense
from probfs.partitions.feature import FeaturePartition
from probfs.partitions.partition import Partition
from probfs.runtime.types import Ints, Mask
from probfs.testing.law import LawSet, assert_all, assert_close
from probfs.testing.strategies import generate_codes
from probfs.testing.variants import compute_comembership

LAWS = LawSet(Partition, example_count=25)
_PATTERNS = generate_codes(1)
# The cost of comparing all pairs of samples is quadratic.
_MAX_SAMPLE_COUNT = 200


def _create_partitions(pattern: Ints, n_samples: int) -> list[FeaturePartition]:
    """Return a partition for each column of ``pattern``, repeated or truncated to ``n_samples``."""
    return [FeaturePartition(np.resize(column, n_samples), 3) for column in pattern.T]


def _get_code_matrix(partition: Partition) -> Ints:
    return np.reshape(partition.codes, (partition.shape[0], -1))


def _compare_sample_pairs(partition: Partition) -> Mask:
    return compute_comembership(_get_code_matrix(partition)[:_MAX_SAMPLE_COUNT])


@LAWS.register_law()
def numbers_its_cells_from_zero(partition: Partition) -> None:
    """`codes` is an integer array of shape (n_samples,) or (n_samples, n_features), from 0 to n_cells - 1."""
    codes = partition.codes
    assert_all(isinstance(codes, np.ndarray), "codes is a {}.", type(codes).__name__)
    assert_all(codes.dtype.kind in "iu", "codes has dtype {}.", codes.dtype)
    assert_all(codes.ndim in (1, 2), "codes has shape {}.", codes.shape)
    message = f"codes ranges from {codes.min()} to {codes.max()}, and n_cells is {partition.n_cells}."
    assert_all((codes >= 0) & (codes < partition.n_cells), message)


@LAWS.register_law()
def has_consistent_attributes(partition: Partition) -> None:
    """`codes`, `stored_codes`, `shape` and `compact` describe the same cells on every access."""
    codes = np.array(partition.codes)
    assert_close(codes, partition.codes, "codes was {}, and then {}.")
    assert_close(to_dense(partition.stored_codes), codes, "stored_codes is {}, but codes is {}.")
    assert_close(partition.shape, codes.shape, "shape is {}, but codes.shape is {}.")
    is_equal = _compare_sample_pairs(partition.compact()) == _compare_sample_pairs(partition)
    assert_all(is_equal, "compact() merges or splits cells.")


@LAWS.register_law(pattern=_PATTERNS)
def counts_each_sample_once(partition: Partition, pattern: Ints) -> None:
    """`crosstab` counts the samples in each pair of cells."""
    (other,) = _create_partitions(pattern, partition.shape[0])
    codes = _get_code_matrix(partition)
    counts = np.zeros((codes.shape[1], partition.n_cells, other.n_cells))
    np.add.at(counts, (np.arange(len(counts)), codes, other.codes[:, None]), 1)
    expected = counts if len(partition.shape) == 2 else counts[0]
    assert_close(partition.crosstab(other), expected, "crosstab returns {}, but the counts are {}.")


@LAWS.register_law(pattern=_PATTERNS)
def forms_the_common_refinement(partition: Partition, pattern: Ints) -> None:
    """Two samples share a cell of a & b if and only if they share a cell of a and a cell of b."""
    (other,) = _create_partitions(pattern, partition.shape[0])
    expected = _compare_sample_pairs(partition) & _compare_sample_pairs(other)
    for product in partition & other, other & partition:
        numbers_its_cells_from_zero(product)
        assert_all(_compare_sample_pairs(product) == expected, "The product has codes {}.", product.codes)


@LAWS.register_law(pattern=generate_codes(2))
def satisfies_the_chain_rule(partition: Partition, pattern: Ints) -> None:
    """0 ≤ I(C; a) ≤ min(H(C), H(a)), and I(C; a & b) = I(C; b) + I(C; a | b)."""
    labels, other = _create_partitions(pattern, partition.shape[0])
    gain = information_gain(labels, partition)
    bound = np.minimum(entropy(labels), entropy(partition))
    assert_all((gain >= 0) & (gain <= bound + 1e-12), "I(C; a) is {}, and the bound is {}.", gain, bound)
    expected = information_gain(labels, other) + information_gain(labels, partition, other)
    assert_close(information_gain(labels, partition & other), expected, "The two sides are {} and {}.")
