from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from probfs import InputError, neighborhood_analysis
from tests.filters.helpers import compute_signal_to_noise


def count_features(X, y, thresholds):
    return (compute_signal_to_noise(X, np.array(y))[..., None] >= thresholds).sum(axis=1)


@pytest.mark.parametrize("y", [[0, 1, 1, 0, 1], [0, 1, 2, 2, 1, 0]])
def test_counts_match_brute_force_over_all_permutations(y):
    X = np.random.default_rng(0).normal(size=(len(y), 40))
    result = neighborhood_analysis(X + 1e6, y, n_permutations=1000)
    assert_array_equal(result.observed, count_features(X, y, result.thresholds))
    expected = {count_features(X, labels, result.thresholds).tobytes() for labels in set(permutations(y))}
    assert {counts.tobytes() for counts in result.permuted} == expected
    assert (result.permuted > result.chance(0.3)).mean(axis=0).max() <= 0.3
    assert (result.permuted >= result.chance(0.3)).mean(axis=0).min() >= 0.3


def test_result_depends_on_the_seed_but_not_on_threads_storage_or_constant_features():
    X = np.random.default_rng(0).exponential(size=(30, 3000))
    X[X < 0.5] = 0
    y = np.arange(30) % 3
    expected = neighborhood_analysis(X, y, n_permutations=70, n_jobs=1).permuted
    padded = np.c_[X, np.full(30, 0.1), np.zeros(30)]
    for matrix in padded, sparse.csr_array(padded):
        assert_array_equal(neighborhood_analysis(matrix, y, n_permutations=70, n_jobs=2).permuted, expected)
    assert (neighborhood_analysis(X, y, n_permutations=70, random_state=1).permuted != expected).any()


def test_false_positive_rate_on_noise_matches_the_level():
    rng = np.random.default_rng(0)
    y = np.arange(24) % 2
    results = [neighborhood_analysis(rng.normal(size=(24, 100)), y, n_permutations=99) for _ in range(100)]
    assert 0.04 <= np.mean([result.p_values <= 0.1 for result in results]) <= 0.16
    assert np.mean([result.beyond_chance(0.05) > 0 for result in results]) <= 0.09


def test_simulated_markers_are_significant_for_their_class_only():
    y = np.arange(24) % 2
    X = np.random.default_rng(0).normal(size=(24, 500))
    X[:, :30] += 2 * y[:, None]
    counts = neighborhood_analysis(X, y).beyond_chance()
    assert counts[0] == 0
    assert counts[1] >= 30


def test_too_few_permutations_are_rejected():
    with pytest.raises(InputError, match="n_permutations must be"):
        neighborhood_analysis(np.eye(4), [0, 0, 1, 1], n_permutations=0)
    with pytest.raises(InputError, match="needs n_permutations=100"):
        neighborhood_analysis(np.eye(4), [0, 0, 1, 1], n_permutations=20).chance(0.01)
