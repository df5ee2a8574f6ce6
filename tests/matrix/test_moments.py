import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import f_classif

from probfs.matrix import moments
from probfs.matrix.moments import Moments
from probfs.runtime.threads import limit_threads
from probfs.testing.strategies import generate_integer_matrices, measurements
from probfs.testing.variants import STORAGE_CONVERTERS
from tests.strategies import rngs


def draw_classes(X, class_count, rng):
    return rng.permutation(np.arange(len(X)) % class_count)


@given(generate_integer_matrices(min_samples=3), st.integers(1, 3), rngs)
def test_moments_equal_numpy_in_every_layout(X, class_count, rng):
    y = draw_classes(X, class_count, rng)
    groups = [X[y == label] for label in range(class_count)]
    for convert in (np.asarray, *STORAGE_CONVERTERS.values()):
        actual = Moments.from_matrix(convert(X), y)
        assert_allclose(actual.means, [group.mean(axis=0) for group in groups], atol=1e-10)
        assert_allclose(actual.squares, [len(group) * group.var(axis=0) for group in groups], atol=1e-10)
        assert_allclose([actual.mean, actual.total], [X.mean(axis=0), len(X) * X.var(axis=0)], atol=1e-10)


@given(measurements(), st.integers(2, 4), st.sampled_from([0, 1e7]), rngs)
def test_statistics_equal_their_references_even_far_from_zero(X, class_count, shift, rng):
    y = draw_classes(X, class_count, rng)
    vectors = rng.normal(5, 1, (2, len(X)))
    class_pairs = [(X[y == label], X[y != label]) for label in range(class_count)]
    expected_ratios = [
        (a.mean(0) - b.mean(0)) / (a.std(0, ddof=1) + b.std(0, ddof=1)) for a, b in class_pairs
    ]
    actual = Moments.from_matrix(X + shift, y)
    assert_allclose(actual.compute_f_statistic(), f_classif(X, y)[0], rtol=1e-6, atol=1e-6)
    assert_allclose(actual.compute_signal_to_noise(), expected_ratios, atol=1e-6)
    assert_allclose(
        actual.compute_correlations(X + shift, vectors), np.corrcoef(vectors, X.T)[:2, 2:], atol=1e-6
    )


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.csc_array])
def test_a_constant_scores_exactly_zero_and_a_perfect_marker_infinity(convert):
    y = np.array([0, 0, 0, 1, 1, 1, 1])
    X = convert(np.column_stack([np.full(7, 0.1), np.zeros(7), 0.7 * y]))
    actual = Moments.from_matrix(X, y)
    assert actual.compute_f_statistic().tolist() == [0, 0, np.inf]
    assert actual.compute_signal_to_noise().tolist() == [[0, 0, -np.inf], [0, 0, np.inf]]
    assert_allclose(
        actual.compute_correlations(X, np.array([y, np.full(7, 0.1)])), [[0, 0, 1], [0, 0, 0]], atol=0
    )


def test_singleton_classes_give_no_nan():
    actual = Moments.from_matrix(np.array([[1.0, 1], [1, 2]]), np.array([0, 1]))
    assert (
        actual.compute_f_statistic().tolist() == actual.compute_signal_to_noise()[1].tolist() == [0, np.inf]
    )


def test_an_empty_class_is_omitted():
    actual = Moments.from_matrix(np.array([[1.0], [3], [7], [9]]), np.array([0, 0, 2, 2]))
    assert actual.means.tolist() == [[2], [8]]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_moments_do_not_depend_on_block_size_or_thread_count(monkeypatch, n_jobs):
    X = np.random.default_rng(0).normal(size=(10, 101))
    y = np.arange(10) % 2
    expected = Moments.from_matrix(X, y)
    monkeypatch.setattr(moments, "STREAM_BLOCK_SIZE", 160)
    with limit_threads(n_jobs):
        assert_array_equal(Moments.from_matrix(X, y).compute_f_statistic(), expected.compute_f_statistic())
