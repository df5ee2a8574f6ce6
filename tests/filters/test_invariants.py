"""Properties of every public filter beyond the laws in probfs.testing. New filters are discovered automatically."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import probfs
from tests.filters.helpers import measure_peak_bytes, simulate_study

FILTERS = [
    cls
    for cls in (getattr(probfs, name) for name in probfs.__all__)
    if inspect.isclass(cls) and issubclass(cls, probfs.Filter) and not inspect.isabstract(cls)
]

pytestmark = pytest.mark.parametrize("cls", FILTERS)


def test_result_is_independent_of_the_thread_count(cls, monkeypatch):
    monkeypatch.setattr("probfs.runtime.threads._count_cores", lambda: 3)
    monkeypatch.setattr("probfs.matrix.moments.STREAM_BLOCK_SIZE", 2**15)
    X, y = simulate_study(0, class_count=3, sample_count=500, feature_count=300)
    serial = cls(n_jobs=1).fit(X, y)
    threaded = cls(n_jobs=3).fit(X, y)
    assert_array_equal(threaded.order_, serial.order_)
    assert_array_equal(threaded.scores_, serial.scores_)


def test_n_features_above_the_feature_count_warns_once(cls):
    X, y = simulate_study(0, class_count=3, feature_count=4)
    with pytest.warns(UserWarning, match="n_features=5, but X has only 4") as warnings:
        assert_array_equal(cls(n_features=5).fit_transform(X, y), X)
    assert len(warnings) == 1


def test_n_features_must_be_a_positive_integer(cls):
    X, y = simulate_study(0)
    for n_features in 0, -1, 0.5, "all":
        with pytest.raises(probfs.InputError, match=r"n_features must be .* at least 1"):
            cls(n_features=n_features).fit(X, y)


@pytest.mark.parametrize("storage", ["float32", "sparse"])
def test_peak_memory_is_at_most_twice_the_input_plus_a_constant(cls, storage):
    feature_count = 500 if cls is probfs.MarkovBlanketFilter else 8000
    sample_count = 4_000_000 // feature_count
    rng = np.random.default_rng(0)
    X = rng.integers(8, size=(sample_count, feature_count), dtype=np.uint8).astype(np.float32)
    input_bytes = X.nbytes
    if storage == "sparse":
        X = sparse.csr_array(X * (X == 7))
        input_bytes = X.data.nbytes + X.indices.nbytes
    peak_bytes = measure_peak_bytes(cls(n_jobs=1), X, np.arange(sample_count) % 2, warmup_feature_count=5)
    assert peak_bytes < 2 * input_bytes + 20 * 2**20
