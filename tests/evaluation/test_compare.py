"""`compare` and `Comparison`."""

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import probfs
from probfs import AnovaFilter, Comparison, compare


class ReversedAnova(probfs.ScoreFilter):
    def score_features(self, X, y):
        return -AnovaFilter().score_features(X, y)


@pytest.fixture(scope="module")
def data():
    return probfs.simulate(60, 100)


def test_errors_are_those_of_a_pipeline_on_the_folds_of_evaluate(data):
    settings = {"classifier": LogisticRegression(max_iter=1000), "n_repeats": 1}
    comparison = compare(
        data.X, data.y, [AnovaFilter(), SelectKBest(), ReversedAnova()], sizes=[5, 2], **settings
    )
    folds = probfs.evaluate(data.X, data.y, selector=AnovaFilter(), size=2, **settings).folds
    for size in (2, 5):
        predicted = cross_val_predict(
            make_pipeline(SelectKBest(k=size), settings["classifier"]), data.X, data.y, cv=folds
        )
        assert comparison.errors.loc[size, "AnovaFilter"] == pytest.approx(np.mean(predicted != data.y))
    assert not comparison.table.loc["SelectKBest", ["difference", "standard_error"]].any(axis=None)
    differences = comparison.errors["ReversedAnova"] - comparison.errors["AnovaFilter"]
    assert comparison.table.loc[("ReversedAnova", "mean"), "difference"] == pytest.approx(differences.mean())
    assert comparison.verdict().endswith("is ahead of ReversedAnova; cannot be told apart from SelectKBest.")


def test_a_single_selector_is_compared_with_the_baselines_at_any_n_jobs(data):
    serial, parallel = (
        compare(data.X, data.y, {"<b>": ReversedAnova()}, sizes=[3], n_repeats=1, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    assert list(serial.errors)[:2] == ["<b>", "panel"]
    assert serial.table.drop(columns="seconds").equals(parallel.table.drop(columns="seconds"))
    assert "<b>" not in serial._repr_html_()
    assert "is behind panel" in repr(serial)


def test_pooling_averages_errors_and_narrows_their_differences(data):
    comparison = compare(data.X, data.y, [AnovaFilter(), ReversedAnova()], sizes=[2])
    pooled = Comparison.pool([comparison] * 4)
    np.testing.assert_allclose(
        pooled.table[["error", "standard_error"]], comparison.table[["error", "standard_error"]] / [1, 2]
    )
    with pytest.raises(probfs.InputError, match="pooled"):
        Comparison.pool([comparison, compare(data.X, data.X[:, 0], sizes=[2], n_repeats=1)])
