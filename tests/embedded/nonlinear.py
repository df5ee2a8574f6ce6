"""A simulated study with nonlinear effects."""

import numpy as np


def simulate_nonlinear_study(seed):
    """Return X and y of the test of Li, Yang and Xing (2005). y depends on the first three features only."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(500, 100))
    X[:, 1] = 2 * X[:, 1] - 1
    f1, f2, f3 = X.T[:3]
    X[:, 3:33] = 3 * f1[:, None] + rng.normal(size=(500, 30))
    X[:, 33:72] = np.sin(10 * f2[:, None]) + rng.normal(size=(500, 39))
    y = np.sin(10 * f1 - 5) + 4 * np.sqrt(1 - f2**2) - 3 * f3 + rng.normal(0, 0.3, 500)
    return X, y
