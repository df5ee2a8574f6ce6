"""A feature with a very large scale or offset must not change the fit of the others, in any solver."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import probfs


def generate_samples(n_samples, n_features):
    y = np.arange(n_samples) % 2
    X = np.random.default_rng(0).normal(size=(n_samples, n_features))
    X[:, :8] += y[:, None]
    return X, y


@pytest.mark.parametrize("shape", [(400, 1000), (320, 330), (2100, 2200)])
def test_logistic_gradient_is_zero(shape):
    X, y = generate_samples(*shape)
    X[:, 16] *= 1e6
    model = probfs.LogisticClassifier().fit(X, y)
    likelihood_gradient = (y - model.predict_proba(X)[:, 1]) @ X
    assert np.allclose(np.delete(likelihood_gradient, 16), np.delete(model.coef_[0], 16), atol=2e-3)


def test_sparse_ridge_equals_dense():
    X = np.random.default_rng(0).poisson(0.05, (2100, 2200)).astype(float)
    y = X[:, :5].sum(axis=1)
    X[:, 3] *= 1e9
    model = probfs.LinearBasisModel(penalty=probfs.RidgePenalty())
    expected = model.fit(X, y).predict(X)
    assert np.allclose(model.fit(csr_array(X), y).predict(csr_array(X)), expected, atol=1e-4)


def test_sparse_neighbors_are_shift_invariant():
    X, y = generate_samples(400, 10)
    shifted = csr_array(X + 1e9 * (np.arange(10) == 9))
    model = probfs.NearestNeighborsClassifier()
    assert np.array_equal(model.fit(shifted, y).predict(shifted), model.fit(X, y).predict(X))
