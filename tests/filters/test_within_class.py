"""The detection of copies, through the two filters that use it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probfs import CMIMFilter, PanelFilter
from tests.filters.helpers import SEEDS


@pytest.mark.parametrize("cls", [PanelFilter, CMIMFilter])
@given(seed=SEEDS, noise=st.sampled_from([0, 1e-6, 0.01, 0.2]), effect=st.sampled_from([2, 5, 100]))
def test_copy_ranks_after_an_independent_weak_feature(cls, seed, noise, effect):
    rng = np.random.default_rng(seed)
    y = np.arange(60) % 2
    strong, weak = rng.normal(size=(2, 60)) + np.outer([effect, 0.8], y)
    copies = np.outer(strong, [1, -3, 1.5]) + noise * rng.normal(size=(60, 3)) + 7
    assert 3 in cls(n_features=4).fit(np.column_stack([copies, weak]), y).order_[:2]


def test_feature_that_cancels_noise_is_not_a_copy():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    shared_noise = rng.normal(size=600)
    X = rng.normal(size=(600, 30))
    X[:, 0] = shared_noise + 1.5 * y
    X[:, 1] = shared_noise + 0.1 * X[:, 1]
    assert PanelFilter(n_features=2).fit(X, y).order_.tolist() == [0, 1]


@pytest.mark.parametrize(
    "artifact", ["outlier sample", "outlier in markers", "sample offsets", "large offset"]
)
def test_shared_noise_creates_no_copies(artifact):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = rng.normal(size=(60, 500))
    X[:, :3] += np.outer(y, [3, 2.5, 2])
    if artifact == "outlier sample":
        X[0] += 20
    elif artifact == "outlier in markers":
        X[0, :3] += 20
    elif artifact == "sample offsets":
        X += 3 * rng.normal(size=(60, 1))
    else:
        X += 1e9
    is_copy = np.isinf(PanelFilter(n_features=20).fit(X, y).scores_)
    assert is_copy.mean() < 0.01
    assert not is_copy[:3].any()


@pytest.mark.parametrize("cls", [PanelFilter, CMIMFilter])
def test_strong_independent_markers_are_not_copies(cls):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 20)) + 25 * np.outer(y, np.arange(20) < 3)
    assert sorted(cls(n_features=3).fit(X, y).order_) == [0, 1, 2]
