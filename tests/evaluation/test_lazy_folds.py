"""The folds of a large study are lazy views, and give the same results as copies."""

import tracemalloc
from typing import ClassVar

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_selection import SelectKBest, VarianceThreshold

import probfs
from probfs.matrix import view


def simulate_counts(sample_count=60, feature_count=300):
    rng = np.random.default_rng(0)
    y = np.arange(sample_count) % 3
    rates = rng.lognormal(0, 1, feature_count) * np.ones((sample_count, 1))
    rates[:, :9] *= 1 + 3 * (y[:, None] == np.arange(9) % 3)
    return rng.poisson(rates).astype(np.float32), y


def assert_views_match_copies(monkeypatch, X, y, convert, **settings):
    copied = probfs.evaluate(X, y, n_repeats=1, n_folds=3, **settings)
    monkeypatch.setattr(view, "MIN_VIEW_SIZE", 0)
    lazy = probfs.evaluate(convert(X), y, n_repeats=1, n_folds=3, **settings)
    assert lazy.panel.features == copied.panel.features
    assert np.allclose(lazy.curve, copied.curve, atol=1e-5)
    assert lazy.frequency.equals(copied.frequency)
    columns = ["predicted", "status"]
    assert lazy.panel.predict_table(X)[columns].equals(copied.panel.predict_table(X)[columns])


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize(
    "selector",
    [
        probfs.PanelFilter(n_features=4, n_candidates=50),
        probfs.MRMRFilter(n_features=4),
        probfs.CMIMFilter(n_features=3),
        probfs.ThreeStageFilter(n_features=4, n_gain=12, n_overlap=250),
        probfs.LassoSelector(n_features=4),
        probfs.StabilitySelection(n_features=4, selector=probfs.AnovaFilter(n_features=6), n_subsamples=4),
        probfs.SVMWeightSelector(n_features=4),
        probfs.HSICLasso(n_features=4),
        SelectKBest(k=4),
    ],
    ids=lambda selector: type(selector).__name__,
)
@pytest.mark.filterwarnings("ignore")
def test_selectors_give_the_same_result_on_views(monkeypatch, selector, convert):
    assert_views_match_copies(
        monkeypatch,
        *simulate_counts(),
        convert,
        selector=selector,
        size=selector.get_params().get("n_features", 4),
    )


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("has_missing", [False, True])
@pytest.mark.parametrize("recipe", ["none", "auto", "log", "log1p", "log-cp10k", "dudoit"])
@pytest.mark.filterwarnings("ignore:No gene passes")
def test_recipes_give_the_same_result_on_views(monkeypatch, recipe, has_missing, convert):
    X, y = simulate_counts()
    X *= 100 if recipe == "dudoit" else 1
    if has_missing:
        X[np.random.default_rng(1).random(X.shape) < 0.03] = np.nan
    settings = {"selector": probfs.AnovaFilter(n_features=4), "keep": [20], "exclude": [0, 5]}
    assert_views_match_copies(monkeypatch, X, y, convert, preprocessing=recipe, **settings)


def test_user_defined_hooks_receive_arrays(monkeypatch):
    class RecordingFilter(probfs.AnovaFilter):
        input_types: ClassVar = set()

        def score_features(self, X, y):
            self.input_types.add(type(X))
            return super().score_features(X, y)

        def rank_features(self, data):
            self.input_types.add(type(data.X))
            return super().rank_features(data)

    steps = [probfs.Standardizer(), VarianceThreshold()]
    assert_views_match_copies(
        monkeypatch,
        *simulate_counts(),
        np.asarray,
        selector=RecordingFilter(n_features=4),
        preprocessing=steps,
    )
    assert RecordingFilter.input_types == {np.ndarray}


@pytest.mark.parametrize("recipe", [None, [probfs.LogIntensity(floor=0, offset=1), probfs.Imputer()]])
def test_a_memory_map_is_never_copied(tmp_path, recipe):
    X, y = simulate_counts(600, 20_000)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    settings = {"size": 4, "n_folds": 2, "n_jobs": 1}
    selector = probfs.PanelFilter(n_candidates=100)
    probfs.evaluate(mapped[:, :4000], y, selector=selector, preprocessing=recipe, **settings)  # JIT warm-up.
    tracemalloc.start()
    result = probfs.evaluate(mapped, y, selector=selector, preprocessing=recipe, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.beats_chance
    assert peak < 0.4 * X.nbytes
