import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import pearsonr

from probfs import CorrelationFilter, InputError


def test_class_score_is_the_maximum_correlation_with_a_class_indicator(study):
    X, y = study
    correlations = [pearsonr(X.T, 1.0 * (y == label)[None], axis=1).statistic for label in set(y)]
    assert_allclose(CorrelationFilter().fit(X, y).scores_, np.abs(correlations).max(axis=0))


def test_continuous_score_is_the_absolute_pearson_correlation(study):
    X, _ = study
    doses = np.arange(41) % 7
    expected = np.abs(pearsonr(X.T, doses[None], axis=1).statistic)
    assert_allclose(CorrelationFilter().fit(X, doses / 2).scores_, expected)
    assert_allclose(CorrelationFilter(outcome="continuous").fit(X, doses).scores_, expected)


def test_outcome_classes_treats_floats_as_labels(study):
    X, _ = study
    codes = np.arange(41) % 7
    expected = CorrelationFilter().fit(X, codes).scores_
    assert_allclose(CorrelationFilter(outcome="classes").fit(X, codes / 2).scores_, expected)


def test_constant_outcome_is_rejected(study):
    X, _ = study
    with pytest.raises(InputError, match=r"y is 0\.5 in all 41"):
        CorrelationFilter().fit(X, np.full(41, 0.5))
