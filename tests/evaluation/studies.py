"""Simulated studies, and an evaluation with few folds."""

import numpy as np
import pandas as pd

import probfs


def simulate_markers(sample_count=40, feature_count=30, effect=2.0, class_count=2, seed=0):
    """Return Gaussian noise in which each of the first four features is higher in one class."""
    y = np.arange(sample_count) % class_count
    X = np.random.default_rng(seed).normal(size=(sample_count, feature_count))
    X[:, :4] += effect * (y[:, None] == np.arange(4) % class_count)
    return X, y


def simulate_intensities(sample_count=36, class_count=2, seed=0, effect=2.5):
    """Return a table of raw intensities, whose genes have the same mean levels at any seed."""
    X, y = simulate_markers(sample_count, 12, effect, class_count, seed)
    table = pd.DataFrame(2 ** (X + np.linspace(8, 11, 12))).round(1).add_prefix("gène ")
    return table, np.array(["ALL", "AML", "007"])[y]


def evaluate_small(X, y, **settings):
    """Evaluate a four-feature ANOVA filter on three folds, unless ``settings`` override that."""
    defaults = {"selector": probfs.AnovaFilter(n_features=4), "n_folds": 3, "n_repeats": 1}
    return probfs.evaluate(X, y, **defaults | settings)
