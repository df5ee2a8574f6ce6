"""Simulated data and reference implementations for the filter tests."""

import tracemalloc

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_allclose

SEEDS = st.integers(0, 10**6)


def simulate_study(seed, class_count=2, sample_count=45, feature_count=14):
    """Return X and y with classes of unequal size, and features on different scales that share some noise."""
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(sample_count - 9) % class_count, [0] * 9)
    means = rng.normal(size=(class_count, feature_count)) * rng.random(feature_count)
    X = means[y] + rng.normal(size=(sample_count, feature_count)) + 0.6 * rng.normal(size=(sample_count, 1))
    return X * rng.uniform(0.1, 10, feature_count), y


def assert_greedy_order(selector, compute_score):
    """Assert that each step chose the maximum of ``compute_score(feature, chosen)``, and recorded that score."""
    chosen = []
    for feature in selector.order_:
        candidates = set(range(selector.n_features_in_)) - set(chosen)
        scores = {candidate: compute_score(candidate, chosen) for candidate in candidates}
        assert_allclose(scores[feature], max(scores.values()), rtol=1e-7, atol=1e-11)
        assert_allclose(selector.scores_[feature], scores[feature], rtol=1e-7, atol=1e-11)
        chosen.append(feature)


def compute_signal_to_noise(X, y):
    """Return Golub's ratio of each class against the rest, of shape (n_classes, n_features)."""
    pairs = [(X[y == label], X[y != label]) for label in np.unique(y)]
    return np.array([(a.mean(0) - b.mean(0)) / (a.std(0, ddof=1) + b.std(0, ddof=1)) for a, b in pairs])


def measure_peak_bytes(selector, X, y, warmup_feature_count):
    """Return the peak memory of a fit. A fit on the first columns loads and compiles the code beforehand."""
    selector.fit(X[:, :warmup_feature_count].copy(), y)
    tracemalloc.start()
    try:
        selector.fit(X, y)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
