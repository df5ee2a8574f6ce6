import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.sparse import csc_array
from sklearn.metrics import mutual_info_score

from probfs import (
    Divergence,
    FeaturePartition,
    HellingerDivergence,
    InputError,
    JensenShannonDivergence,
    KLDivergence,
    LabelPartition,
    RenyiDivergence,
    TotalVariation,
    blanket_score,
    entropy,
    information_gain,
    information_loss,
)
from probfs.testing.strategies import generate_codes, planted_blankets
from tests.strategies import rngs


class ChiSquare(Divergence):
    def __call__(self, p, q):
        return ((p - q) ** 2 / np.where(q > 0, q, 1)).sum(axis=-1)


DIVERGENCES = [
    KLDivergence(),
    JensenShannonDivergence(),
    HellingerDivergence(),
    TotalVariation(),
    RenyiDivergence(0.5),
    RenyiDivergence(2),
    ChiSquare(),
]


def create_approximation(value):
    return pytest.approx(value, abs=1e-12)


def partition_columns(codes):
    return map(FeaturePartition, codes.T)


def compute_reference_divergence(y, fine, coarse, divergence, smoothing=0):
    """Average, over the samples, the divergence between the class frequencies in their fine and coarse cells."""
    values = []
    for sample in range(len(y)):
        fine_labels, coarse_labels = (y[(codes[sample] == codes).all(axis=1)] for codes in (fine, coarse))
        q = np.bincount(coarse_labels, minlength=3) / len(coarse_labels)
        p = (np.bincount(fine_labels, minlength=3) + smoothing * q) / (len(fine_labels) + smoothing)
        values.append(divergence(p, q))
    return np.mean(values)


@given(generate_codes(3))
def test_gain_and_entropy_equal_scikit_learn_and_scipy(codes):
    y, X = codes[:, 0], codes[:, 1:]
    for features in (FeaturePartition(X), FeaturePartition(csc_array(X))):
        gain = information_gain(LabelPartition(y), features)
        assert gain * np.log(2) == create_approximation([mutual_info_score(y, x) for x in X.T])
        assert entropy(features) == create_approximation([stats.entropy(np.bincount(x), base=2) for x in X.T])


@given(generate_codes(5), st.sampled_from(DIVERGENCES), st.sampled_from([0, 1.5]))
def test_conditional_gain_of_a_batch_equals_the_mean_over_samples(codes, divergence, smoothing):
    y = codes[:, 0]
    features = FeaturePartition(codes[:, 1:3])
    blankets = FeaturePartition(codes[:, 3:])
    expected = [
        compute_reference_divergence(y, codes[:, [j, j + 2]], codes[:, [j + 2]], divergence, smoothing)
        for j in (1, 2)
    ]
    actual = information_gain(LabelPartition(y), features, blankets, divergence, smoothing)
    assert actual == create_approximation(expected)


@given(generate_codes(4), st.sampled_from(DIVERGENCES), st.lists(st.integers(0, 2), unique=True))
def test_information_loss_equals_the_mean_over_samples(codes, divergence, kept):
    y, X = codes[:, 0], codes[:, 1:]
    expected = compute_reference_divergence(y, X, X[:, kept], divergence)
    for selection in (kept, np.isin(range(3), kept)):
        actual = information_loss(LabelPartition(y), FeaturePartition(X), selection, divergence)
        assert actual == create_approximation(expected)


@given(planted_blankets(n_others=2), st.sampled_from(DIVERGENCES))
def test_removing_a_feature_with_an_exact_blanket_preserves_the_loss(data, divergence):
    y = LabelPartition(data.y)
    features = FeaturePartition(data.X)
    expected = information_loss(y, features, [0, 1, 3], divergence)
    assert information_loss(y, features, [0, 1], divergence) == create_approximation(expected)


def test_xor_has_one_bit_of_conditional_gain_and_no_marginal_gain():
    y, first, second = partition_columns(np.array([[a ^ b, a, b] for a in (0, 1) for b in (0, 1)]))
    assert blanket_score(y, first, second) == create_approximation(1)
    assert blanket_score(y, first, None) == 0
    assert blanket_score(y, first, second, TotalVariation()) == create_approximation(0.5)


@given(generate_codes(4), rngs)
def test_blanket_score_is_invariant_under_permutation_and_relabelling(codes, rng):
    def compute_delta(y, codes):
        return blanket_score(LabelPartition(y), FeaturePartition(codes[:, 1:]), FeaturePartition(codes[:, 0]))

    permuted_codes = codes[rng.permutation(len(codes))]
    class_names = np.array(["tumour", "benign", "normal"])
    actual = compute_delta(class_names[permuted_codes[:, 0]], permuted_codes[:, [1, 3, 2]])[::-1]
    assert actual == create_approximation(compute_delta(codes[:, 0], codes[:, 1:]))


@given(generate_codes(3))
def test_blanket_score_ignores_empty_cells(codes):
    padded_partitions = [FeaturePartition(40 * column, 100) for column in codes.T]
    assert blanket_score(*padded_partitions) == create_approximation(blanket_score(*partition_columns(codes)))


def test_product_with_mostly_empty_cells_is_compacted():
    a, b = partition_columns(np.arange(50).repeat(2).reshape(50, 2))
    entropy(a & a & a)  # Excludes imports and JIT compilation from the measurement.
    tracemalloc.start()
    bits = entropy(a & b)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(bits, np.log2(50))
    assert peak_bytes < 2**20


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda p, q: np.abs(p - q).sum(), "axis=-1"),
        (lambda p, q: (p * np.log(p / q)).sum(axis=-1), "returned nan"),
        (lambda p, q: (p - q)[..., 0], "returned -0.5"),
    ],
)
def test_error_names_the_invalid_divergence(formula, message):
    class InvalidDivergence(Divergence):
        __call__ = staticmethod(formula)

    with pytest.raises(InputError, match=f"InvalidDivergence.*{message}"):
        information_gain(LabelPartition([0, 1]), FeaturePartition([0, 1]), divergence=InvalidDivergence())
