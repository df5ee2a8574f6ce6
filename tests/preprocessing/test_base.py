from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import probfs
from probfs import (
    DudoitPreprocessor,
    GeneralizedLog,
    Imputer,
    InputError,
    LogCPM,
    LogIntensity,
    MissingRateFilter,
    NonDetectImputer,
    Standardizer,
    Step,
)
from tests.preprocessing.matrices import simulate_counts


class NegateStep(Step):
    def apply(self, X):
        return -X


class Negator(probfs.Preprocessor):
    def learners(self):
        return [lambda X: NegateStep()]


class RoundingImputer(Imputer):
    def transform(self, X):
        return super().transform(X).round()


BUILT_IN_TYPES = [
    DudoitPreprocessor,
    GeneralizedLog,
    Imputer,
    LogCPM,
    LogIntensity,
    MissingRateFilter,
    NonDetectImputer,
    Standardizer,
]


@pytest.mark.parametrize("preprocessor_type", [*BUILT_IN_TYPES, Negator])
def test_exported_steps_reproduce_transform(preprocessor_type):
    fitted = preprocessor_type().fit(simulate_counts(0, missing_rate=0.1))
    X = simulate_counts(1, missing_rate=0.1)
    expected = fitted.transform(X)
    for step in fitted.export_steps():
        X = step.apply(X)
    assert_array_equal(X, expected)


def test_export_steps_requires_fit():
    with pytest.raises(NotFittedError):
        Imputer().export_steps()


def test_export_steps_rejects_overridden_transform():
    with pytest.raises(InputError, match="RoundingImputer overrides fit or transform"):
        RoundingImputer().fit(simulate_counts(0)).export_steps()


@pytest.mark.parametrize(
    ("preprocessing", "expected"),
    [
        *((preprocessor_type(), True) for preprocessor_type in BUILT_IN_TYPES),
        (make_pipeline(VarianceThreshold(), StandardScaler()), True),
        ([Imputer(), MinMaxScaler()], False),
        (Negator(), False),
        (RoundingImputer(), False),
    ],
    ids=str,
)
def test_panel_is_serializable_only_with_built_in_steps(preprocessing, expected):
    X = simulate_counts(0)[:, -10:]
    selector = probfs.AnovaFilter()
    classifier = probfs.GaussianClassifier()
    panel = probfs.fit_panel(
        X, np.arange(21) % 2, selector=selector, classifier=classifier, size=2, preprocessing=preprocessing
    )
    with nullcontext() if expected else pytest.raises(InputError, match="cannot be saved"):
        panel.to_json()
