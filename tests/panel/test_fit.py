"""`fit_panel`, its size rule and its calibration."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectFpr
from sklearn.linear_model import LogisticRegression

import probfs
from tests.evaluation.studies import evaluate_small, simulate_intensities, simulate_markers


def simulate_rare_cases(sample_count, effect, seed):
    X = np.random.default_rng(seed).normal(size=(sample_count, 200))
    is_case = np.arange(sample_count) % 10 == 0
    X[:, :4] += effect * is_case[:, None]
    return X, np.where(is_case, "case", "control")


@pytest.mark.parametrize("size", ["auto", "one-se", 3])
def test_evaluate_resamples_fit_panel(size):
    X, y = simulate_markers(45, effect=1.2)
    result = probfs.evaluate(X, y, size=size, n_folds=3, n_repeats=1)
    assert_array_equal(probfs.fit_panel(X, y, size=size).predict_proba(X), result.panel.predict_proba(X))
    for fold in result.folds:
        panel = probfs.fit_panel(X[fold.train], y[fold.train], size=size)
        assert panel.features == fold.panel
        assert_allclose(
            panel.predict_proba(X[fold.test]), result.predictions.filter(like="p_").iloc[fold.test]
        )


@pytest.mark.parametrize(
    ("marker_count", "effect", "min_size", "max_size"), [(1, 2.5, 1, 3), (3, 6, 1, 4), (100, 0.3, 12, 48)]
)
def test_the_size_follows_the_signal_at_any_seed(marker_count, effect, min_size, max_size):
    y = np.arange(80) % 2
    X = np.random.default_rng(0).normal(size=(80, 500))
    X[:, :marker_count] += effect * y[:, None]
    sizes = [len(probfs.fit_panel(X, y, random_state=seed)) for seed in range(5)]
    assert min_size <= min(sizes) <= max(sizes) <= max_size
    assert max(sizes) <= 2 * min(sizes) + 1


def test_a_weak_penalty_is_chosen_where_shared_noise_must_cancel():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    X = 0.05 * rng.normal(size=(100, 2)) + rng.normal(size=(100, 1))
    X[:, 0] += 0.3 * y
    assert "C=2.0" in probfs.fit_panel(X, y).source["classifier"]


@pytest.mark.parametrize("size", ["auto", 8])
@pytest.mark.parametrize("effect", [0, 1, 2])
def test_probabilities_are_risks(effect, size):
    X_new, labels = simulate_rare_cases(5000, effect, 100)
    panels = [probfs.fit_panel(*simulate_rare_cases(200, effect, seed), size=size) for seed in range(4)]
    risks = np.array([panel.predict_proba(X_new, quality_control=False)[:, 0] for panel in panels])
    assert risks.mean() == pytest.approx(0.1, abs=0.03)
    is_high = risks > 0.1
    assert np.tile(labels == "case", (4, 1))[is_high].mean() == pytest.approx(risks[is_high].mean(), abs=0.07)


@pytest.mark.parametrize("prevalence", [0.01, {"case": 0.01}, {"control": 0.99, "case": 0.01}], ids=str)
@pytest.mark.parametrize(
    "classifier", [None, LogisticRegression(), LogisticRegression(class_weight="balanced")], ids=str
)
def test_prevalence_follows_bayes_rule_and_changes_no_call(prevalence, classifier):
    X, y = simulate_rare_cases(100, 1.5, 0)
    default_panel, rare_panel = (
        probfs.fit_panel(X, y, size=4, classifier=classifier, prevalence=value)
        for value in (None, prevalence)
    )
    odds = [np.divide(*panel.predict_proba(X).T) for panel in (default_panel, rare_panel)]
    assert_allclose(odds[1] / odds[0], (1 / 99) / (1 / 9))
    for panel in default_panel, rare_panel:
        assert_array_equal(panel.predict(X) == "case", panel.predict_proba(X)[:, 0] > panel.threshold)
    assert_array_equal(default_panel.predict(X), rare_panel.predict(X))
    assert probfs.fit_panel(X, y, prevalence=prevalence).threshold == pytest.approx(0.01)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["case", "control"], "case"),
        ([0, 1], 1),
        (["Liver Non-Tumor", "Liver Tumor"], "Liver Tumor"),
        (["ER+", "ER-"], "ER+"),
    ],
)
def test_the_positive_class_is_not_the_control(labels, expected):
    X, y = simulate_markers()
    assert probfs.fit_panel(X, np.array(labels)[y], size=1, prevalence=0.2).prevalence[expected] == 0.2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prevalence": 0.2}, "is ambiguous for the classes"),
        ({"prevalence": 20, "positive": "AML"}, "at most 1"),
        ({"prevalence": {"ALL": 0.5, "AML": 0.7}}, "sum to 1"),
        ({"positive": "CLL"}, "classes are 'ALL', 'AML'"),
    ],
)
def test_an_invalid_prevalence_is_rejected(settings, message):
    with pytest.raises(probfs.InputError, match=message):
        probfs.fit_panel(*simulate_intensities(), **settings)


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("is_continuous", [False, True])
def test_an_empty_selection_gives_an_intercept_at_chance(is_continuous, tmp_path):
    X, y = simulate_rare_cases(60, 0, 0)
    y = np.linspace(0, 1, 60) if is_continuous else y
    selector = (
        probfs.StabilitySelection(threshold=1, n_subsamples=20) if is_continuous else SelectFpr(alpha=1e-9)
    )
    result = evaluate_small(X, y, selector=selector)
    assert result.panel.features == []
    assert not result.beats_chance
    result.panel.save(tmp_path / "panel.json")
    panel = probfs.load_panel(tmp_path / "panel.json")
    if is_continuous:
        assert_allclose(panel.predict(X), 0.5)
    else:
        assert result.balanced_error == pytest.approx(0.5)
        assert_allclose(panel.predict_proba(pd.DataFrame(X))[:, 0], 0.1)
    probfs.write_report(result, tmp_path / "report.html", X)
    assert "found no feature" in (tmp_path / "report.html").read_text("utf-8")


def test_ordered_labels_keep_their_order():
    X, codes = simulate_markers(45, class_count=3, effect=4)
    y = pd.Categorical.from_codes(codes, ["low", "medium", "high"], ordered=True)
    for classifier in None, LogisticRegression():
        panel = probfs.fit_panel(X, y, size=4, classifier=classifier)
        assert panel.classes.tolist() == ["low", "medium", "high"]
        assert_array_equal(panel.predict_proba(X).argmax(axis=1), codes)


def test_a_polars_frame_names_the_features():
    X, y = simulate_intensities()
    expected = probfs.fit_panel(X, y, size=3).features
    assert probfs.fit_panel(pl.DataFrame(X.to_dict("list")), pl.Series(y), size=3).features == expected


def test_many_integers_are_rejected_as_ambiguous():
    X, _ = simulate_markers(60)
    for doses in np.arange(60) % 12, 2 ** (np.arange(60) % 6):
        with pytest.raises(probfs.InputError, match=r'outcome="continuous".*outcome="classes"'):
            probfs.fit_panel(X, doses)
        assert probfs.fit_panel(X, doses, outcome="continuous", size=1).classes is None
