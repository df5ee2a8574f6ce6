import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.neighbors import KNeighborsClassifier

from probfs import NearestNeighborsClassifier


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
@pytest.mark.parametrize("k", [1, 3, 8])
def test_votes_equal_scikit_learn_plus_class_frequencies(metric, k, make_samples, monkeypatch):
    monkeypatch.setattr("probfs.models.neighbors._MAX_BLOCK_ROW_COUNT", 7)
    monkeypatch.setattr("probfs.models.neighbors._MAX_BLOCK_COLUMN_COUNT", 4)
    X, y, X_test = make_samples(n_features=6, n_classes=3)
    votes = k * KNeighborsClassifier(k, metric=metric, algorithm="brute").fit(X, y).predict_proba(X_test)
    expected = (votes + np.bincount(y) / len(y)) / (k + 1)
    model = NearestNeighborsClassifier(n_neighbors=k, metric=metric)
    assert_allclose(model.fit(X + 1e9, y).predict_proba(X_test + 1e9), expected)
    weighted = expected * [1, 4, 1]
    model.set_params(class_weight={1: 4}).fit(X, y)
    assert_allclose(model.predict_proba(X_test), weighted / weighted.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_sparse_samples_vote_as_dense_ones_at_any_column_density(metric, monkeypatch):
    monkeypatch.setattr("probfs.models.neighbors._MAX_BLOCK_ROW_COUNT", 40)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 30)) * (rng.random((150, 30)) < np.geomspace(0.01, 1, 30))
    y = np.arange(100) % 3
    model = NearestNeighborsClassifier(metric=metric)
    expected = model.fit(X[:100], y).predict_proba(X[100:])
    assert_allclose(model.fit(csr_array(X[:100]), y).predict_proba(csr_array(X[100:])), expected)


def test_samples_tied_with_the_kth_neighbor_share_its_vote():
    X = np.array([[0.4], [0.1], [0.7], [0.7], [0.9], [2.0]])
    y = np.array([0, 0, 1, 1, 0, 1])
    for shift in range(6):
        model = NearestNeighborsClassifier(n_neighbors=2).fit(np.roll(X, shift), np.roll(y, shift))
        assert_allclose(model.predict_proba([[0.4]]), [[(4 / 3 + 0.5) / 3, (2 / 3 + 0.5) / 3]])


@pytest.mark.parametrize("convert", [np.asarray, csr_array])
def test_too_few_samples_or_a_constant_sample_give_the_class_frequencies(convert, make_samples):
    X, y, X_test = make_samples(6)
    assert_allclose(
        NearestNeighborsClassifier(n_neighbors=9).fit(X, y).predict_proba(X_test[:1]), [[2 / 3, 1 / 3]]
    )
    model = NearestNeighborsClassifier(metric="correlation").fit(convert(X), y)
    assert_allclose(model.predict_proba(np.full((1, 4), 0.1)), [[2 / 3, 1 / 3]])


def test_fit_copies_the_training_array(make_samples):
    X, y, X_test = make_samples()
    model = NearestNeighborsClassifier().fit(X, y)
    expected = model.predict_proba(X_test)
    X[:] = 0
    assert_array_equal(model.predict_proba(X_test), expected)


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_only_a_read_only_memory_map_is_referenced_without_a_copy(mode, make_samples, tmp_path):
    X, y, X_test = make_samples()
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode=mode)[2:]
    model = NearestNeighborsClassifier().fit(mapped, y[2:])
    assert np.shares_memory(model.rule_.samples, mapped) == (mode == "r")
    assert_array_equal(model.predict(X_test), NearestNeighborsClassifier().fit(X[2:], y[2:]).predict(X_test))


@pytest.mark.parametrize("convert", [np.asarray, csr_array])
@pytest.mark.parametrize("k", [1, 4, 70])
def test_ties_are_counted_across_blocks(k, convert, monkeypatch):
    monkeypatch.setattr("probfs.models.neighbors._MAX_BLOCK_ROW_COUNT", 40)
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(200, 3))
    y = rng.integers(3, size=200)
    X_test = rng.integers(5, size=(50, 3))
    distances = ((X_test[:, None] - X) ** 2).sum(axis=2)
    class_indicators = np.eye(3)[y]
    kth_distances = np.sort(distances)[:, [k - 1]]
    closer = (distances < kth_distances) @ class_indicators
    tied = (distances == kth_distances) @ class_indicators
    votes = closer + tied * (k - closer.sum(1, keepdims=True)) / tied.sum(1, keepdims=True)
    model = NearestNeighborsClassifier(n_neighbors=k).fit(convert(X / 10), y)
    assert_allclose(model.predict_proba(X_test / 10), (votes + class_indicators.mean(axis=0)) / (k + 1))
