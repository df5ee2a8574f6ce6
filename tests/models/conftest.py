import numpy as np
import pytest


@pytest.fixture
def make_samples():
    """Return a factory of ``X``, ``y`` and 20 test samples, with correlated features and unequal class sizes."""

    def generate_samples(n_samples=60, n_features=4, n_classes=2, effect=1.0):
        rng = np.random.default_rng(0)
        y = np.arange(n_samples + 20) % (n_classes + 1) % n_classes
        X = rng.normal(size=(len(y), n_features)) + rng.normal(size=(len(y), 1)) * (1 + y[:, None]) / 2
        X += effect * rng.normal(size=(n_classes, n_features))[y]
        return X[:n_samples], y[:n_samples], X[n_samples:]

    return generate_samples
