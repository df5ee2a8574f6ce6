"""scikit-learn conformance of every public estimator. A new one is discovered automatically."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks, get_tags

import probfs

PUBLIC_OBJECTS = [getattr(probfs, name) for name in probfs.__all__]
ESTIMATORS = [
    cls
    for cls in PUBLIC_OBJECTS
    if inspect.isclass(cls) and issubclass(cls, BaseEstimator) and not inspect.isabstract(cls)
]

# scikit-learn's checks use fewer features than a default panel has.
pytestmark = pytest.mark.filterwarnings("ignore:n_features=")


@pytest.fixture(params=ESTIMATORS, ids=lambda cls: cls.__name__)
def model(request):
    return request.param()


@pytest.fixture
def study(model):
    y = np.arange(45) % 3
    X = np.random.default_rng(0).normal(size=(45, 50))
    X[:, :6] += 6 * (y[:, None] == np.arange(6) % 3)
    X = abs(X) if get_tags(model).input_tags.positive_only else X
    return pd.DataFrame(X).add_prefix("gene"), y


def compute_output(model, X):
    return next(
        getattr(model, name) for name in ("predict_proba", "predict", "transform") if hasattr(model, name)
    )(X)


def test_selectors_and_classifiers_are_found():
    assert {probfs.ThreeStageFilter, probfs.FilterChain, probfs.LogisticClassifier} <= set(ESTIMATORS)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks(model):
    results = estimator_checks.check_estimator(model, on_fail=None)
    assert not {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    }
    estimator_checks.check_dataframe_column_names_consistency(type(model).__name__, model)


def test_pickling_keeps_the_fit_and_cloning_repeats_it(model, study):
    X, y = study
    expected = compute_output(model.fit(X, y), X)
    assert_array_equal(compute_output(pickle.loads(pickle.dumps(model)), X), expected)
    assert_array_equal(compute_output(clone(model).fit(X, y), X), expected)


def test_a_pipeline_equals_its_steps(model, study):
    X, y = study
    scaler = StandardScaler(with_mean=not get_tags(model).input_tags.positive_only)
    scaled = scaler.fit_transform(X)
    expected = compute_output(clone(model).fit(scaled, y), scaled)
    pipeline = make_pipeline(scaler, model).fit(X, y)
    assert_array_equal(compute_output(pipeline, X), expected)
    if isinstance(model, probfs.Selector):
        pipeline = make_pipeline(model, probfs.LogisticClassifier()).set_output(transform="pandas").fit(X, y)
        assert_array_equal(pipeline[-1].feature_names_in_, X.columns[model.get_support()])
    if is_classifier(pipeline):
        assert pipeline.score(X, y) > 0.9


def test_invalid_input_raises_an_error_with_its_location(model, study):
    X, y = study
    tags = get_tags(model)
    for value, pattern in [(np.inf, "inf")] + [(np.nan, "NaN")] * (not tags.input_tags.allow_nan):
        invalid = X.copy()
        invalid.iloc[4, 2] = value
        with pytest.raises(probfs.InputError, match=f"{pattern} at sample 4, feature 'gene2'"):
            model.fit(invalid, y)
        with pytest.raises(probfs.InputError, match=f"{pattern} at sample 4, feature 'gene2'"):
            compute_output(model.fit(X, y), invalid)
    if tags.target_tags.required:
        with pytest.raises(probfs.InputError, match=r"45 samples \(rows\) but y has 44"):
            model.fit(X, y[1:])
        with pytest.raises(probfs.InputError, match=r"y\.loc\[X\.index\]"):
            model.fit(X, pd.Series(y)[::-1])
    if is_classifier(model) or isinstance(model, probfs.Selector):
        with pytest.raises(probfs.InputError, match="only one class, 'ALL'"):
            model.fit(X, ["ALL"] * 45)
        if not getattr(model, "supports_continuous", False):
            with pytest.raises(
                probfs.InputError, match=f"{type(model).__name__} needs classes, but y is cont"
            ):
                model.fit(X, y + 0.5)
