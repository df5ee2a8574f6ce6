import numpy as np
import pytest
from scipy import sparse

import probfs
from probfs.resampling.duplicates import find_duplicates, merge_groups


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(40, 300)) * np.geomspace(1, 1e6, 300) + 1e7


def list_groups(codes):
    """Return the row indices of each code that occurs more than once."""
    return sorted(np.flatnonzero(codes == code).tolist() for code in np.flatnonzero(np.bincount(codes) > 1))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array, sparse.csc_array])
def test_finds_duplicates_despite_rounding_and_nan_but_not_replicates(X, layout):
    X[3, :9] = np.nan
    X[7] = X[3]
    X[20] = X[3].round(3)
    X[21] = X[5] + 0.02 * X[8:].std(axis=0)
    assert list_groups(find_duplicates(layout(X))) == [[3, 7, 20]]
    assert list_groups(find_duplicates(layout(X[:20]), layout(X[20:]))) == [[3, 7, 20]]


def test_equal_rows_with_few_features_are_not_duplicates(X):
    assert not list_groups(find_duplicates(np.tile(X[:, :5], (2, 1))))


def test_empty_samples_are_not_duplicates(X):
    X[:15] = 0
    assert not list_groups(find_duplicates(X))


def test_overlapping_groups_are_merged():
    assert list_groups(merge_groups(np.array([0, 0, 1, 2, 3]), np.array([0, 1, 1, 2, 3]))) == [[0, 1, 2]]


def test_duplicated_noise_does_not_beat_chance(X):
    y = np.tile(np.arange(40) % 2, 2)
    with pytest.warns(UserWarning, match="same sample"):
        result = probfs.evaluate(np.tile(X, (2, 1)), y, size=16)
    assert not result.beats_chance
    assert not any(np.isin(fold.test % 40, fold.train % 40).any() for fold in result.folds)
