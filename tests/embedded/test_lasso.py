import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import lars_path
from sklearn.preprocessing import scale

from probfs import LassoSelector, logistic_path


def find_entries(coefs):
    """Return the features in order of entry, and each one's first non-zero row of ``coefs``."""
    is_nonzero = coefs != 0
    entry_rows = np.where(is_nonzero.any(axis=0), is_nonzero.argmax(axis=0), len(coefs))
    return np.argsort(entry_rows, kind="stable"), entry_rows


@pytest.mark.parametrize("seed", range(30))
def test_continuous_outcome_order_matches_lars(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 300)) * rng.uniform(0.1, 100, 300) + 50
    y = scale(X)[:, :3] @ [3, -2, 1] + rng.normal(size=40)
    knots = lars_path(scale(X), y - y.mean(), method="lasso")[2].T
    assert LassoSelector(n_features=12).fit(X, y).order_[:12].tolist() == find_entries(knots)[0][:12].tolist()


@given(seed=st.integers(0, 10**6), n_classes=st.integers(2, 3))
def test_class_outcome_order_matches_logistic_path(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = np.arange(45) % n_classes
    X = rng.normal(size=(45, 60)) + np.outer(y, np.linspace(1, 0, 60) ** 8)
    coefs = abs(logistic_path(scale(X), y, 300, eps=0.05).coefs).reshape(300, -1, 60).max(axis=1)
    entry_rows = find_entries(coefs)[1]
    assert entry_rows[LassoSelector(n_features=6).fit(X, y).order_[:6]].tolist() == sorted(entry_rows)[:6]


def test_features_that_never_enter_are_ranked():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10, 50))
    y = np.arange(10) % 2
    X[:, 0] = 1
    X[:, 7] += 5 * y
    order = LassoSelector(n_features=40).fit(X, y).order_
    assert sorted(order) == list(range(50))
    assert (order[0], order[-1]) == (7, 0)


def test_near_simultaneous_entries_are_ordered_in_any_storage():
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 3
    X = rng.poisson(0.1 + (y[:, None] == np.arange(200) % 3) * (np.arange(200) < 30)).astype(np.float32)
    coefs = abs(logistic_path(scale(X.astype(float)), y, 400, eps=0.8).coefs).max(axis=1)
    entry_rows = find_entries(coefs)[1]
    for matrix in X, sparse.csr_array(X), sparse.csc_array(X):
        assert (
            entry_rows[LassoSelector(n_features=8).fit(matrix, y).order_[:8]].tolist()
            == sorted(entry_rows)[:8]
        )


@pytest.mark.parametrize("seed", range(5))
def test_only_features_on_lars_path_are_selected(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(12, 100))
    y = 3 * X[:, 0] + rng.normal(size=12)
    alphas, _, coefs = lars_path(scale(X), y - y.mean(), method="lasso")
    is_on_path = (coefs != 0).any(axis=1)
    enters_early = (coefs[:, alphas > 0.01 * alphas[0]] != 0).any(axis=1)
    support = LassoSelector(n_features=40).fit(X, y).get_support()
    assert is_on_path[support].all()
    assert support[enters_early].all()
