"""`evaluate`, against scikit-learn pipelines on the same folds."""

import json
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import clone, config_context, metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest, VarianceThreshold, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import LinearSVC

import probfs
from probfs.resampling import intervals
from tests.evaluation.studies import evaluate_small, simulate_intensities, simulate_markers


def create_pipeline(k, classifier=None):
    logistic = LogisticRegression(class_weight="balanced", solver="newton-cholesky", tol=1e-10)
    return make_pipeline(SelectKBest(k=k), StandardScaler(), logistic if classifier is None else classifier)


@pytest.mark.parametrize("class_count", [2, 3])
def test_a_fixed_size_equals_a_pipeline_on_the_same_folds(class_count):
    X, y = simulate_markers(61, effect=1, class_count=class_count)
    classifier = make_pipeline(StandardScaler(), probfs.LogisticClassifier(class_weight="balanced"))
    result = evaluate_small(
        X, y, size=5, n_repeats=2, classifier=classifier, prevalence=dict.fromkeys(y, 1 / class_count)
    )
    assert evaluate_small(X, y, size=5, n_repeats=2).confusion.equals(result.confusion)
    repeats = result.folds[:3], result.folds[3:]
    probabilities = np.array(
        [cross_val_predict(create_pipeline(5), X, y, cv=cv, method="predict_proba") for cv in repeats]
    )
    actual = np.tile(y, 2)
    predicted = probabilities.argmax(axis=2).ravel()
    assert_allclose(result.predictions.filter(like="p_"), probabilities.mean(axis=0), atol=1e-4)
    assert result.balanced_error == pytest.approx(1 - metrics.balanced_accuracy_score(actual, predicted))
    assert result.error == pytest.approx((actual != predicted).mean())
    assert_array_equal(result.confusion, metrics.confusion_matrix(actual, predicted) / 2)
    log_loss = metrics.log_loss(
        actual, np.concatenate(probabilities), sample_weight=1 / np.bincount(y)[actual]
    )
    assert_allclose([result.log_loss, result.curve.loc[5, "log_loss"]], log_loss, rtol=1e-4)

    fold_scores = [
        (y[fold.test] == np.arange(class_count)[:, None], probabilities[fold.repeat, fold.test].T)
        for fold in result.folds
    ]
    aucs = [list(map(metrics.roc_auc_score, is_member, scores)) for is_member, scores in fold_scores]
    pair_counts = [is_member.sum(axis=1) * (~is_member).sum(axis=1) for is_member, _ in fold_scores]
    assert result.auc == pytest.approx(np.average(aucs, axis=0, weights=pair_counts).mean())

    masks = np.array([SelectKBest(k=5).fit(X[train], y[train]).get_support() for train, _ in result.folds])
    assert_allclose(result.frequency, masks.mean(axis=0))
    # For panels of one size, Nogueira's index is Kuncheva's.
    overlap = (masks @ masks.T.astype(int))[np.triu_indices(6, 1)].mean()
    assert result.stability == pytest.approx((overlap - 25 / 30) / (5 - 25 / 30))
    assert_allclose(result.panel.predict_proba(X), create_pipeline(5).fit(X, y).predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("has_probabilities", [True, False])
def test_the_size_is_the_smallest_within_one_standard_error(seed, has_probabilities):
    X, y = simulate_markers(effect=1.3, seed=seed)
    sizes = np.array([1, 2, 3, 4, 6, 8])
    inner_cv = StratifiedKFold(5, shuffle=True, random_state=0)
    model = None if has_probabilities else RidgeClassifier()
    method = "predict_proba" if has_probabilities else "predict"
    predicted = np.array(
        [cross_val_predict(create_pipeline(k, model), X, y, cv=inner_cv, method=method) for k in sizes]
    )
    losses = -np.log(predicted[:, np.arange(40), y]) if has_probabilities else 1.0 * (predicted != y)
    means = losses.mean(axis=1)
    expected = sizes[means <= means.min() + stats.sem(losses[means.argmin()])][0]
    classifier = None if has_probabilities else make_pipeline(StandardScaler(), model)
    result = evaluate_small(
        X, y, selector=probfs.AnovaFilter(n_features=8), classifier=classifier, n_folds=2, size="one-se"
    )
    assert len(result.panel) == expected
    assert_array_equal(result.curve.index, sizes)
    assert (result.auc is not None) == (result.log_loss is not None) == has_probabilities


@pytest.mark.parametrize("seed", range(3))
def test_the_leave_one_out_size_is_the_smallest_with_the_minimum_error(seed):
    X, y = simulate_markers(16, 10, effect=1.5, seed=seed)
    error_counts = [
        (cross_val_predict(create_pipeline(k), X, y, cv=LeaveOneOut()) != y).sum() for k in (1, 2, 3, 4)
    ]
    assert len(evaluate_small(X, y, size="loo").panel) == 1 + np.argmin(error_counts)


def test_classifier_settings_are_chosen_on_the_inner_folds():
    result = evaluate_small(*simulate_markers(), size=4, classifier_grid={"C": [1e-6, 1]})
    assert [fold.settings for fold in result.folds] == [{"C": 1}] * 3


@pytest.mark.parametrize(
    "methods",
    [
        {"selector": probfs.ThreeStageFilter(n_features=3, n_gain=8), "n_permutations": 2},
        {
            "selector": SelectFromModel(LinearSVC(dual=True, tol=0.5)),
            "classifier": LogisticRegression(),
            "size": 9,
        },
        {"classifier": RandomForestClassifier(3), "size": 2},
    ],
    ids=["probfs", "liblinear", "forest"],
)
def test_a_seed_gives_the_same_result_at_any_n_jobs(methods):
    X, y = simulate_markers(feature_count=300, effect=1)
    serial, parallel = (evaluate_small(X, y, n_repeats=3, n_jobs=n_jobs, **methods) for n_jobs in (1, 2))
    assert serial.to_dict() == parallel.to_dict()
    assert serial.predictions.equals(parallel.predictions)
    assert_array_equal(serial.permuted, parallel.permuted)
    assert_array_equal(serial.panel.predict_proba(X), parallel.panel.predict_proba(X))


def test_processes_give_the_same_result_and_another_seed_does_not():
    X, y = simulate_markers(effect=1)
    with joblib.parallel_config("loky"):
        actual = evaluate_small(X, y, n_jobs=2).to_dict()
    assert evaluate_small(X, y).to_dict() == actual != evaluate_small(X, y, random_state=1).to_dict()


@pytest.mark.parametrize(
    "selector", [probfs.ThreeStageFilter(n_features=5, n_gain=6), SelectKBest(k=5)], ids=str
)
@pytest.mark.parametrize(
    "transformer", [None, probfs.LogCPM(), VarianceThreshold(1), probfs.DudoitPreprocessor()], ids=str
)
def test_kept_features_pass_every_filter_and_excluded_ones_are_never_read(selector, transformer):
    X, y = simulate_intensities()
    X["gène 9"] /= 1e9
    X["gène 0"] = np.nan
    result = evaluate_small(
        X, y, selector=selector, preprocessing=transformer, keep=["gène 9", 7], exclude="gène 0"
    )
    for panel in [result.panel.features, *(fold.panel for fold in result.folds)]:
        assert panel[:2] == ["gène 9", "gène 7"]
        assert len(panel) > 2
    assert "gène 0" not in {*result.panel.inputs, *result.ranking["name"]}


def test_the_ranking_names_features_as_the_selector_would():
    X, y = simulate_intensities()
    selector = probfs.ThreeStageFilter(n_features=3, n_gain=8, keep=["gène 5"])
    ranking = evaluate_small(X, y, selector=selector, size=3, exclude=[0]).ranking.drop(columns="frequency")
    expected = selector.fit(X.iloc[:, 1:], y).summary()
    pd.testing.assert_frame_equal(ranking, expected.set_axis(expected.index + 1))


def test_a_continuous_outcome_equals_a_pipeline():
    X, _ = simulate_markers(effect=0)
    y = 3 * X[:, 5] - 2 * X[:, 6] + X[:, 7]
    result = evaluate_small(X, y, selector=probfs.CorrelationFilter(), classifier=Ridge(), size=2)
    predicted = cross_val_predict(
        make_pipeline(SelectKBest(f_regression, k=2), Ridge()), X, y, cv=result.folds
    )
    assert_allclose(result.predictions["predicted"], predicted)
    assert_allclose(
        [result.rmse, result.r2],
        [metrics.root_mean_squared_error(y, predicted), metrics.r2_score(y, predicted)],
    )
    assert result.interval[0] < result.rmse < result.interval[1]
    dose_result = evaluate_small(
        X, y.round(), selector=None, outcome="continuous", groups=np.arange(40) // 2, n_permutations=1
    )
    assert dose_result.panel.features[:3] == ["x5", "x6", "x7"]
    assert dose_result.beats_chance
    assert "R²" in repr(dose_result)


@pytest.mark.parametrize("size", ["one-se", "loo"])
@pytest.mark.parametrize("selector", [None, probfs.LassoSelector(n_features=3), SelectKBest(k=3)], ids=str)
@pytest.mark.filterwarnings("ignore:n_features=")
def test_folds_adapt_to_a_class_of_three(selector, size):
    X, _ = simulate_markers(12, 8)
    y = np.array(["rare"] * 3 + ["common"] * 9)
    result = evaluate_small(X, y, selector=selector, size=size, n_folds=5)
    assert [(y[fold.test] == "rare").sum() for fold in result.folds] == [1, 1, 1]
    assert np.isfinite(result.log_loss)


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize("preprocessing", [None, "log-cp10k", "log1p"])
def test_sparse_input_equals_dense(layout, preprocessing):
    X, y = simulate_markers()
    X = np.random.default_rng(0).poisson(np.exp(X))
    actual, expected = (evaluate_small(values, y, preprocessing=preprocessing) for values in (layout(X), X))
    pd.testing.assert_frame_equal(actual.predictions, expected.predictions)
    assert_allclose(actual.panel.predict_proba(layout(X)), expected.panel.predict_proba(X))


def test_methods_that_work_in_place_do_not_modify_the_input():
    X, y = simulate_markers()
    steps = [(StandardScaler(copy=copy), SimpleImputer(), LogisticRegression()) for copy in (True, False)]
    copied, in_place = (
        evaluate_small(X, y, classifier=make_pipeline(*pipeline_steps)).to_dict() for pipeline_steps in steps
    )
    assert copied == in_place
    assert_array_equal(X, simulate_markers()[0])


def test_memory_does_not_grow_with_the_folds():
    X, y = simulate_markers(feature_count=10_000)
    peaks = []
    for n_repeats in 1, 1, 10:
        tracemalloc.start()
        evaluate_small(X, y, size=2, n_repeats=n_repeats, n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_without_inflation_the_interval_equals_wilsons(monkeypatch):
    monkeypatch.setattr(intervals, "ERROR_INFLATION", (1, 1))
    for error_count, tolerance in (0, 1e-9), (12, 0.003), (50, 1e-9):
        actual = intervals.compute_error_interval(
            1.0 * (np.arange(50) < error_count), np.arange(50) % 2, None, 0
        )
        assert_allclose(
            actual, stats.binomtest(error_count, 50).proportion_ci(method="wilson"), atol=tolerance
        )


def test_result_has_a_repr_and_is_json_serializable():
    X, y = simulate_intensities()
    X.index = pd.MultiIndex.from_product([range(18), ["a", "b"]])
    result = evaluate_small(X.add_prefix("<b>"), y, preprocessing="auto")
    assert "That is better than chance" in repr(result)
    assert result.panel.features[0] in repr(result)
    assert "<b>" not in result._repr_html_()
    assert list(result.predictions.index) == list(X.index)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["panel"] == result.panel.features
    assert "no better than chance" in evaluate_small(*simulate_markers(effect=0)).verdict()


def simulate_missing_values():
    X = simulate_markers()[0]
    X[7, 2] = np.nan
    X[:, 9] = np.nan
    return X


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"X": simulate_missing_values(), "exclude": [9]},
            "NaN at sample 7, feature 'x2'. preprocessing='auto'",
        ),
        (
            {"X": sparse.csr_array(simulate_missing_values()), "exclude": [9], "preprocessing": []},
            "NaN at sample 7",
        ),
        (
            {"X": simulate_missing_values(), "preprocessing": probfs.LogIntensity()},
            "End it with probfs.Imputer",
        ),
        (
            {"X": simulate_missing_values(), "preprocessing": SimpleImputer(), "keep": [9]},
            "dropped a feature that must be kept",
        ),
        ({"X": np.ones((40, 3))}, "Every feature is constant"),
        ({"y": ["typo"] * 2 + ["a", "b"] * 19}, "3 or more samples in every class.*'typo'"),
        ({"y": np.linspace(0, 1, 40), "classifier": LogisticRegression()}, "needs a regressor"),
        ({"groups": np.arange(40) % 4}, "3 or more groups"),
        ({"keep": [1], "exclude": ["x1"]}, "both kept and excluded"),
        ({"keep": ["TP53"]}, "'TP53', which is not a feature of X"),
        ({"keep": [1, 2], "size": 1}, "keep has 2 features"),
        ({"exclude": range(30)}, "Every feature is excluded"),
        ({"size": "best"}, "'one-se', 'loo'"),
        ({"classifier_grid": {"C": 1}}, "classifier_grid takes lists"),
        ({"classifier_grid": {"depth": [1]}}, "cannot set 'depth'"),
        ({"preprocessing": probfs.Imputer}, "preprocessing takes transformers"),
        ({"feature_names": ["a"] * 30}, "duplicates: 'a'"),
        ({"sample_ids": "abc"}, "sample_ids has 3 values"),
    ],
)
@pytest.mark.filterwarnings("ignore:Skipping features")
def test_invalid_input_raises_an_error_that_names_the_cause(settings, message):
    with pytest.raises(probfs.InputError, match=message):
        evaluate_small(**dict(zip("Xy", simulate_markers(), strict=True)) | settings)


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("last_step", [SelectKBest(k=3), probfs.AnovaFilter(n_features=3)], ids=str)
def test_set_output_changes_no_result(output, last_step):
    X, y = simulate_markers()
    selector = make_pipeline(VarianceThreshold(0.9), StandardScaler(), last_step)
    settings = {"preprocessing": MinMaxScaler((0, 9)), "size": 2}
    expected = evaluate_small(X, y, selector=selector, **settings).to_dict()
    assert (
        evaluate_small(X, y, selector=clone(selector).set_output(transform=output), **settings).to_dict()
        == expected
    )
    with config_context(transform_output=output):
        assert evaluate_small(X, y, selector=selector, n_jobs=2, **settings).to_dict() == expected
