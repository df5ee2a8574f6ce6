import numpy as np
import pytest
from numpy.testing import assert_allclose

from probfs import NonDetectImputer


@pytest.mark.parametrize(
    ("mechanism", "statistic"), [("low", np.nanmin), ("high", np.nanmax), ("random", np.nanmedian)]
)
def test_fill_value_depends_on_missingness_mechanism(mechanism, statistic):
    rng = np.random.default_rng(0)
    X = rng.uniform(22, 30, 200) + rng.normal(size=(60, 200))
    is_missing = {"low": X < 22, "high": X > 30, "random": rng.random(X.shape) < 0.1}[mechanism]
    X[is_missing] = np.nan
    assert_allclose(NonDetectImputer().fit_transform(X), np.where(is_missing, statistic(X, axis=0), X))


@pytest.mark.parametrize(("sample_count", "case_count"), [(8, 4), (40, 20), (100, 10)])
def test_feature_detected_in_one_class_is_retained_and_separates_classes(sample_count, case_count):
    X = np.random.default_rng(0).normal(size=(sample_count, 30))
    is_case = np.arange(sample_count) < case_count
    X[~is_case, 0] = np.nan
    X[2:, 1] = np.nan
    imputer = NonDetectImputer().fit(X, is_case)
    imputed = imputer.transform(X)
    assert imputer.get_feature_names_out()[:2].tolist() == ["x0", "x2"]
    assert imputed[~is_case, 0].max() < imputed[is_case, 0].min() - imputed[is_case, 0].std()


def test_rarely_detected_feature_is_retained_only_if_associated_with_outcome():
    X = np.random.default_rng(0).normal(size=(100, 30))
    X[20:, 0] = np.nan
    assert "x0" in NonDetectImputer().fit(X, np.arange(100) < 50).get_feature_names_out()
    assert "x0" not in NonDetectImputer().fit(X, np.arange(100) % 2).get_feature_names_out()
