from collections import Counter
from functools import cache
from math import log2

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import f_classif

import probfs
from probfs import MarkovBlanketFilter
from tests.filters.helpers import measure_peak_bytes

XOR_X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 3)
XOR_Y = XOR_X[:, 0] ^ XOR_X[:, 1]


def compute_entropy(*columns):
    """Return the joint entropy in bits."""
    sample_count = len(columns[0])
    counts = Counter(zip(*columns, strict=True)).values()
    return -sum(count * log2(count / sample_count) for count in counts) / sample_count


def eliminate_by_brute_force(X, codes, y, blanket_size):
    """Return the order, the deltas and the blankets, recomputing every blanket after each removal."""
    codes = codes.T.tolist()
    y = y.tolist()

    @cache
    def compute_delta(feature, *blanket):
        given = [[0] * len(y)] + [codes[member] for member in blanket]
        entropy_before = compute_entropy(y, *given) - compute_entropy(*given)
        entropy_after = compute_entropy(y, codes[feature], *given) - compute_entropy(codes[feature], *given)
        return round(entropy_before - entropy_after, 11)

    f_statistics = f_classif(X, y)[0]
    correlations = np.abs(np.atleast_2d(np.corrcoef(X.T)))
    remaining = np.arange(X.shape[1])
    order = []
    deltas = {}
    blankets = {}
    while len(remaining):
        neighbors = remaining[
            np.argsort(-correlations[np.ix_(remaining, remaining)])[:, 1 : blanket_size + 1]
        ]
        for feature, blanket in zip(remaining, neighbors.tolist(), strict=True):
            deltas[feature] = compute_delta(feature, *blanket)
            blankets[feature] = blanket + [-1] * (blanket_size - len(blanket))
        removed = min(remaining, key=lambda index: (deltas[index], compute_delta(index), f_statistics[index]))
        order.insert(0, removed)
        remaining = remaining[remaining != removed]
    return order, list(deltas.values()), list(blankets.values())


def assert_matches_brute_force(sample_count, feature_count, class_count, blanket_size, quantizer, seed):
    rng = np.random.default_rng(seed)
    y = np.arange(sample_count) % class_count
    X = rng.normal(size=(sample_count, feature_count)) + rng.normal(size=(class_count, feature_count))[y]
    selector = MarkovBlanketFilter(n_features=1, blanket_size=blanket_size, quantizer=quantizer).fit(X, y)
    order, deltas, blankets = eliminate_by_brute_force(X, quantizer(X).codes, y, blanket_size)
    assert selector.order_.tolist() == order
    assert selector.blankets_.tolist() == blankets
    assert_allclose(selector.scores_, deltas, atol=1e-10)


@given(
    sample_count=st.integers(8, 40),
    feature_count=st.integers(1, 12),
    class_count=st.integers(2, 4),
    blanket_size=st.integers(0, 5),
    quantizer=st.sampled_from([probfs.MixtureQuantizer(), probfs.QuantileQuantizer(3)]),
    seed=st.integers(0, 2**32),
)
def test_incremental_elimination_matches_brute_force(
    sample_count, feature_count, class_count, blanket_size, quantizer, seed
):
    assert_matches_brute_force(sample_count, feature_count, class_count, blanket_size, quantizer, seed)


@pytest.mark.parametrize("block_size", [2**16, 64])
def test_elimination_matches_brute_force_when_candidate_lists_are_exhausted(block_size, monkeypatch):
    searched_features = []
    compute_correlations = probfs.TrainingSet.correlations

    def record_correlations(data, features):
        searched_features.extend(features)
        return compute_correlations(data, features)

    monkeypatch.setattr("probfs.filters.markov_blanket.BLOCK_SIZE", block_size)
    monkeypatch.setattr("probfs.filters.markov_blanket._MAX_CACHED_FEATURE_COUNT", 10)
    monkeypatch.setattr(probfs.TrainingSet, "correlations", record_correlations)
    assert_matches_brute_force(30, 150, 2, 2, probfs.MixtureQuantizer(), seed=0)
    assert len(searched_features) > 150


def test_elimination_matches_brute_force_when_correlations_are_cached_midway(monkeypatch):
    monkeypatch.setattr("probfs.filters.markov_blanket._MAX_CACHED_FEATURE_COUNT", 100)
    assert_matches_brute_force(30, 150, 2, 2, probfs.MixtureQuantizer(), seed=0)


@pytest.mark.parametrize(
    "divergence",
    [
        probfs.KLDivergence(),
        probfs.JensenShannonDivergence(),
        probfs.HellingerDivergence(),
        probfs.TotalVariation(),
        probfs.RenyiDivergence(2),
    ],
    ids=repr,
)
def test_copy_is_removed_first_and_summary_names_its_blanket(divergence):
    a, b = np.random.default_rng(0).integers(2, size=(2, 40))
    X = pd.DataFrame({"constant": 1, "a": a, "b": b, "copy": 5 - 2 * a})
    summary = MarkovBlanketFilter(n_features=2, blanket_size=1, divergence=divergence).fit(X, a & b).summary()
    assert summary["name"].tolist()[2:] == ["copy", "constant"]
    assert summary["covered_by"].tolist() == ["", "", "a", ""]
    assert_array_equal(summary["score"] > 1e-12, [True, True, False, False])


def test_xor_input_scores_one_bit_given_the_other_and_zero_alone():
    selector = MarkovBlanketFilter(n_features=1, quantizer=probfs.LevelQuantizer()).fit(XOR_X, XOR_Y)
    assert_allclose(selector.summary()["score"], [0, 1], atol=1e-12)


def test_equally_correlated_neighbors_are_ordered_by_gain_not_by_column():
    y = np.arange(8) // 4
    # Columns 1 and 2 each differ from column 0 in two samples, and only column 2 predicts the class.
    X = np.array([[0, 0, 0, 1, 0, 1, 1, 1], [1, 0, 0, 1, 0, 0, 1, 1], y]).T
    for columns in [0, 1, 2], [0, 2, 1]:
        selector = MarkovBlanketFilter(n_features=1, blanket_size=1).fit(X[:, columns] * 0.1 + 0.7, y)
        assert columns[selector.blankets_[0, 0]] == 2


def test_rounding_error_affects_neither_the_neighbors_nor_the_removal_order():
    rng = np.random.default_rng(0)

    class NoisyDivergence(probfs.Divergence):
        def __call__(self, p, q):
            return probfs.KLDivergence()(p, q) + 1e-15 * rng.random(p.shape[:-1])

    y = np.arange(20) % 2
    copies = np.outer(rng.normal(size=20) + 3 * y, rng.uniform(1, 9, 30)) + rng.normal(size=30)
    selector = MarkovBlanketFilter(blanket_size=1, divergence=NoisyDivergence()).fit(copies, y)
    assert selector.order_.tolist() == list(range(30))
    assert selector.blankets_[:, 0].tolist() == [-1] + [0] * 29


@pytest.mark.parametrize("blanket_size", [2, 5])  # Size 5 exceeds the limit on a full contingency table.
@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.csc_array])
def test_sparse_counts_give_the_dense_result(convert, blanket_size):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 3
    X = rng.poisson(rng.uniform(0.1, 1.5, (3, 60))[y]).astype(np.float32)
    X[:, 7] = 0
    selector = MarkovBlanketFilter(n_features=5, blanket_size=blanket_size, quantizer=probfs.LevelQuantizer())
    expected = selector.fit(X, y).summary()
    pd.testing.assert_frame_equal(selector.fit(convert(X), y).summary(), expected)


def test_peak_memory_on_sparse_input_is_below_that_of_dense_codes():
    X = sparse.random_array(
        (20_000, 2_000), density=1e-3, format="csr", random_state=np.random.default_rng(0)
    )
    selector = MarkovBlanketFilter(n_features=5, n_jobs=1)
    assert measure_peak_bytes(selector, X, np.arange(20_000) % 2, warmup_feature_count=50) < np.prod(X.shape)


def test_feature_with_infinite_delta_is_removed_once():
    class ReverseKLDivergence(probfs.Divergence):
        def __call__(self, p, q):
            return probfs.KLDivergence()(q, p)

    with pytest.warns(UserWarning, match="infinite score"):
        selector = MarkovBlanketFilter(n_features=1, divergence=ReverseKLDivergence()).fit(XOR_X, XOR_Y)
    assert selector.scores_[selector.order_].tolist() == [0, np.inf]


@pytest.mark.parametrize(("sample_count", "feature_count"), [(2, 60_001), (10**6, 20_000)])
def test_oversized_input_is_rejected_with_an_alternative(sample_count, feature_count):
    message = (
        rf"{sample_count:,} samples accepts at most [\d,]+, not {feature_count:,}\. Use ThreeStageFilter"
    )
    with pytest.raises(probfs.InputError, match=message):
        MarkovBlanketFilter().fit(sparse.eye_array(sample_count, feature_count), np.arange(sample_count) % 2)


def test_negative_blanket_size_is_rejected():
    with pytest.raises(probfs.InputError, match=r"blanket_size must be .* at least 0"):
        MarkovBlanketFilter(blanket_size=-1).fit(np.eye(2), [0, 1])


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_constant_features_have_zero_scores_and_empty_blankets(convert):
    selector = MarkovBlanketFilter(n_features=1).fit(convert(np.ones((6, 3))), np.arange(6) % 2)
    assert not selector.scores_.any()
    assert (selector.blankets_ == -1).all()
