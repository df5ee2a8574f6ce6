"""Simulated data for the tests of the selectors that use a kernel between features."""

import numpy as np

from probfs import TrainingSet


def simulate_study(sample_count=27, feature_count=300, seed=0):
    """Return X, labels of three classes and a continuous outcome. Both depend on the first three features."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(sample_count, feature_count))
    labels = np.arange(sample_count) % 3
    X[:, :3] += 3 * np.eye(3)[labels]
    return X, labels, X[:, :3] @ [3, -2, 1] + rng.normal(size=sample_count)


def create_training_set(X, y):
    return TrainingSet(X, y, None if y.dtype.kind == "f" else np.unique(y))
