import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from probfs.runtime.threads import limit_threads
from probfs.solvers.gram import compute_blocked_gram


def test_gram_matrix_is_independent_of_thread_count(monkeypatch):
    monkeypatch.setattr("probfs.solvers.gram.STREAM_BLOCK_SIZE", 1)
    monkeypatch.setattr("probfs.solvers.gram.BLOCK_SIZE", 1)
    matrix = np.random.default_rng(0).normal(size=(5, 333))
    gram = compute_blocked_gram(lambda columns: matrix[:, columns], *matrix.shape)
    assert_allclose(gram, matrix @ matrix.T)
    with limit_threads(1):
        assert_array_equal(compute_blocked_gram(lambda columns: matrix[:, columns], *matrix.shape), gram)
