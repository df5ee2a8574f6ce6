from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probfs import MultivariateGaussian, PanelFilter
from tests.filters.helpers import SEEDS, assert_greedy_order, simulate_study


def fit_class_gaussians(X, y, shrinkage):
    classes = [X[y == label] for label in np.unique(y)]
    pooled = np.atleast_2d(np.mean([np.cov(rows.T, bias=True) for rows in classes], axis=0))
    pooled *= len(y) / (len(y) - len(classes))
    covariance = (1 - shrinkage) * pooled + shrinkage * np.diag(np.diag(pooled))
    return [MultivariateGaussian(rows.mean(axis=0), covariance) for rows in classes]


@given(seed=SEEDS, class_count=st.integers(2, 4), shrinkage=st.sampled_from([0.0, 0.3, 0.8, 1.0]))
def test_score_is_the_reduction_in_confusion_of_gaussian_classes(seed, class_count, shrinkage):
    X, y = simulate_study(seed, class_count, feature_count=8)

    def compute_confusion(panel):
        if not panel:
            return 1
        pairs = combinations(fit_class_gaussians(X[:, panel], y, shrinkage), 2)
        return np.mean([(1 + first.squared_distance(second.mean) / 12) ** -3 for first, second in pairs])

    def compute_score(feature, chosen):
        return compute_confusion(chosen) - compute_confusion([*chosen, feature])

    assert_greedy_order(PanelFilter(n_features=4, shrinkage=shrinkage).fit(X, y), compute_score)


@pytest.mark.parametrize("seed", range(3))
def test_features_beyond_the_model_size_are_those_most_correlated_with_the_discriminant(seed):
    X, y = simulate_study(seed, sample_count=80, feature_count=90)
    order = PanelFilter(n_features=40, shrinkage=0.8).fit(X, y).order_
    panel = order[:32]
    first, second = fit_class_gaussians(X[:, panel], y, 0.8)
    discriminant = X[:, panel] @ np.linalg.solve(np.asarray(first.covariance), first.mean - second.mean)
    ranking = np.argsort(-np.abs(np.corrcoef(discriminant, X.T)[0, 1:]))
    assert order[32:].tolist() == [feature for feature in ranking if feature not in panel][:8]


def test_selection_conditions_on_keep_and_summary_lists_substitutes():
    y = np.array(["a", "b", "c"])[np.arange(90) % 3]
    X = pd.DataFrame(np.random.default_rng(1).normal(size=(90, 3000))).add_prefix("g")
    X["g0"] += 6 * (y == "a")
    X["g1"] += 3 * (y == "a")
    X["g2"] += 2.5 * (y == "b")
    X["g3"] = 0.5 * X["g3"] - X["g2"] + 0.5 * (y == "b")
    assert PanelFilter(n_features=1).fit(X, y).order_[0] == 0
    summary = PanelFilter(n_features=2, keep=["g1"]).fit(X, y).summary()
    assert summary["name"].tolist() == ["g1", "g2"]
    assert summary["adds"].iloc[1] == "tells b from c"
    assert summary["stand_ins"].iloc[1] == f"g3 (r={X['g2'].corr(X['g3']):.2f})"
